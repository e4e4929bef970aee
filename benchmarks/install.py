"""What a plain install takes, and what each dependency adds: python -m benchmarks.install

It installs this checkout with pip, which also compiles it, into a new environment.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = "claude-mem-store"


def megabytes(files: Iterable[Path]) -> float:
    """On disk, where a small file takes a whole block."""
    return sum(file.lstat().st_blocks for file in files) * 512 / 1024**2


def needs(package: Distribution, extras: Iterable[str] = ()) -> list[Requirement]:
    return [
        one
        for one in map(Requirement, package.requires or ())
        if not one.marker or any(one.marker.evaluate({"extra": e}) for e in ("", *extras))
    ]


def closure(roots: Iterable[Requirement], installed: dict[str, Distribution]) -> set[str]:
    found = set()
    for root in roots:
        name = canonicalize_name(root.name)
        found |= {name} | closure(needs(installed[name], root.extras), installed)
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = [Path(folder, "bin", "python"), "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, Path(__file__).parents[1]], check=True)
        places = list(map(str, Path(folder).glob("lib/*/site-packages")))
        installed = {canonicalize_name(one.name): one for one in distributions(path=places)}
        direct, sizes = needs(installed[PROJECT]), {}
        for one in direct:
            rest = closure((other for other in direct if other is not one), installed)
            own = closure([one], installed) - rest | {canonicalize_name(one.name)}
            sizes[one.name] = megabytes(f.locate() for name in own for f in installed[name].files)
        for name in sorted(sizes, key=sizes.get, reverse=True):
            print(f"{sizes[name]:6.1f} MB  {name}, with what only it needs")
        print(f"{megabytes(Path(folder).rglob('*')):6.1f} MB  in all, pip included")


if __name__ == "__main__":
    main()
