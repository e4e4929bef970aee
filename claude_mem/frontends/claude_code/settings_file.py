"""One of Claude Code's JSON files, changed in the style in which it was saved."""

import copy
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from claude_mem import jsonfile
from claude_mem.errors import InputError, Problem, StoreError, failing_as
from claude_mem.store import durable

Result = TypeVar("Result")
Action: TypeAlias = Literal["created", "updated", "unchanged", "removed"]

LONGEST_FILE = 256 * 1024 * 1024
BOM = b"\xef\xbb\xbf"


class SettingsFile:
    def __init__(self, path: Path, root: Path | None) -> None:
        """A file of the repo at `root` may be a link only to another of its files."""
        self.path = path
        self._target = path.resolve()
        self._is_private = root is None
        if root and not self._target.is_relative_to(root):
            raise InputError(f"{path} is a link out of the repo, so it was left as it is.")
        self._data = self._read()
        with self._naming_it():
            self._before = _parse(self._data or b"")
        self.fields = copy.deepcopy(self._before)

    def apply(self, job: Callable[[dict[str, Any]], Result]) -> Result:
        with self._naming_it():
            return job(self.fields)

    def save(self) -> Action:
        if self.fields == self._before:
            return "unchanged"
        if self._read() != self._data:  # Claude Code writes these files too, and takes no lock.
            raise StoreError(f"{self.path} changed just now. Run this again.")
        if not self.fields and self._target == self.path:
            durable.remove_file(self.path)
            return "removed"
        durable.write_file(self._target, self._encoded(), private=self._is_private)
        return "created" if self._data is None else "updated"

    def _read(self) -> bytes | None:
        with failing_as(f"read {self.path}"):
            return jsonfile.read_limited(self.path, LONGEST_FILE) if self.path.exists() else None

    @contextmanager
    def _naming_it(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problem = Problem(str(self.path), getattr(error, "line", None), str(error))
            raise InputError(f"{problem}. Nothing was changed.") from error

    def _encoded(self) -> bytes:
        old = self._data if self._data and self._before else b'{\n  "": 0\n}\n'
        indent = re.search(rb"\n([ \t]*)\"", old)
        text = json.dumps(
            self.fields,
            ensure_ascii=old.removeprefix(BOM).isascii() and b"\\u" in old,
            indent=indent[1].decode() if indent else None,
            separators=(",", ":") if not indent and b'": ' not in old else None,
        )
        lines = text.encode(errors="backslashreplace").split(b"\n")
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        return BOM * old.startswith(BOM) + newline.join(lines) + old[len(old.rstrip()) :]


def _parse(data: bytes) -> dict[str, Any]:
    text = jsonfile.decode(data)
    fields = jsonfile.parse(text) if text.strip() else {}
    if not isinstance(fields, dict):
        raise InputError("must hold a JSON object")
    return fields
