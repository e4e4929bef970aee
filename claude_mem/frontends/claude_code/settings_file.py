"""One of Claude Code's JSON files, changed in the style in which it was saved."""

import copy
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from claude_mem.core import durable, jsonfile
from claude_mem.core.errors import InputError, Problem, StoreError, failing_as
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Project

Result = TypeVar("Result")
Action: TypeAlias = Literal["created", "updated", "unchanged", "removed"]

LONGEST_FILE = 256 * 1024 * 1024
LONGEST_KEPT = 64 * 1024
BOM = b"\xef\xbb\xbf"
STRING = re.compile(rb'"(?:[^"\\]|\\.)*"')


class SettingsFile:
    """A file's `fields`, to change and then save."""

    def __init__(self, path: Path, project: Project | None) -> None:
        self.path = path
        self._target = project.follow(path) if project else path.resolve()
        self._is_private = project is None
        self.data = self._read()
        with self._naming_it():
            self._before = _parse(self.data or b"")
        self.fields = copy.deepcopy(self._before)

    def apply(self, job: Callable[[dict[str, Any]], Result]) -> Result:
        with self._naming_it():
            return job(self.fields)

    @property
    def is_changed(self) -> bool:
        return self.fields != self._before

    def save(self, exactly: bytes | None = None) -> Action:
        if not self.is_changed:
            return "unchanged"
        if self._read() != self.data:  # Claude Code writes these files too, and takes no lock.
            raise StoreError(f"{self.path} changed just now. Run this again.")
        if exactly is None and not self.fields and self._target == self.path:
            durable.remove_file(self.path)
            return "removed"
        data = self.encoded() if exactly is None else exactly
        durable.write_file(self._target, data, private=self._is_private)
        return "created" if self.data is None else "updated"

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

    def encoded(self) -> bytes:
        old = self.data if self.data and self._before else b'{\n  "": 0\n}\n'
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


class Backups:
    """Files as they were before install, so that uninstall gives back every space and bracket.

    A string may be a secret, so a backup holds only its number in the installed file.
    """

    def __init__(self, home: Path) -> None:
        self._folder = home / "before-install"

    def save(self, file: SettingsFile) -> Action:
        old = file.data
        if file.is_changed and old is not None and b"cmem" not in old and len(old) < LONGEST_KEPT:
            installed = file.encoded()
            numbers = {string: number for number, string in enumerate(STRING.findall(installed))}
            if numbers.keys() >= set(STRING.findall(old)):
                outline = STRING.sub(lambda string: b"\0%d\0" % numbers[string[0]], old)
                durable.write_file(self._copy(file, installed), outline, private=True)
        return file.save()

    def restore(self, file: SettingsFile) -> Action:
        """Only if nobody has changed it since."""
        installed = file.data or b""
        copy, old = self._copy(file, installed), None
        if copy.is_file():
            strings, parts = STRING.findall(installed), copy.read_bytes().split(b"\0")
            parts[1::2] = [strings[int(number)] for number in parts[1::2]]
            old = b"".join(parts)
        action = file.save(old)
        copy.unlink(missing_ok=True)
        return action

    def _copy(self, file: SettingsFile, installed: bytes) -> Path:
        return self._folder / digest_of(os.fsencode(file.path) + installed)


def _parse(data: bytes) -> dict[str, Any]:
    text = jsonfile.decode(data)
    fields = jsonfile.parse(text) if text.strip() else {}
    if not isinstance(fields, dict):
        raise InputError("must hold a JSON object")
    return fields
