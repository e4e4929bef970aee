"""Which of ast-grep's languages a file is in."""

from collections.abc import Sequence
from os.path import splitext

SUFFIXES = {
    "c": "c",
    "cpp": "cc cpp cxx h hh hpp hxx",  # Its grammar reads the headers of both.
    "csharp": "cs",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "java": "java",
    "javascript": "js jsx cjs mjs",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "python": "py pyi ipynb",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts cts mts",
    "bash": "sh bash zsh",
    "css": "css",
    "hcl": "hcl tf",
    "html": "html htm",
    "json": "json",
    "nix": "nix",
    "yaml": "yaml yml",
}
TAKE_ANYTHING = ("bash", "html", "json", "yaml")
"""Almost any text is valid in these, so that says nothing about a pattern."""
BY_SUFFIX = {f".{suffix}": name for name, some in SUFFIXES.items() for suffix in some.split()}


def language_of(path: str) -> str | None:
    return BY_SUFFIX.get(splitext(path)[1].lower())


def languages_for(paths: Sequence[str]) -> list[str]:
    """Those that files under these patterns can be in. A pattern with no suffix allows any."""
    suffixes = [splitext(path)[1].lower() for path in paths if not path.startswith("!")]
    if not suffixes or not all(suffix[1:].isalnum() for suffix in suffixes):
        return [language for language in SUFFIXES if language not in TAKE_ANYTHING]
    return list(dict.fromkeys(BY_SUFFIX[suffix] for suffix in suffixes if suffix in BY_SUFFIX))
