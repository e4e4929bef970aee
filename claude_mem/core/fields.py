"""Reads an entry's fields as people type them, in files and in function arguments."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, tzinfo
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from claude_mem.core import jsonfile, limits
from claude_mem.core.caches import text_cache
from claude_mem.core.entry import KINDS, Entry
from claude_mem.core.errors import InputError
from claude_mem.core.patterns import regex
from claude_mem.core.text import as_given

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Choice = TypeVar("Choice", bound=str)

YEAR_FIRST_DATE = regex(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?")
FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True)
FLAGS |= dict.fromkeys(("false", "no", "off", "0"), False)
# In the expressions that pathspec makes: a * with the text up to the next * in that name, and a **.
STAR_TO_STAR = regex(r"\[\^/\]\*((?:\\.|\[\^?+\]?+[^\]]*+\]|[^\\/\[(])*?)(?=\[\^/\]\*)")
ANY_FOLDERS, ANY_FIRST_FOLDERS = "(?:/.+)?", "(?:.+/)?"


class FieldError(InputError):
    """One field of an entry cannot be read."""

    def __init__(self, field: str | None, message: str) -> None:
        super().__init__(message if field is None else f'"{field}" {message}')
        self.field = field


def read_entry(fields: object) -> Entry:
    if not isinstance(fields, Mapping):
        raise FieldError(None, 'is not an entry; write {"content": "..."}')
    known: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for key, value in fields.items():
        name = FIELD_BY_SPELLING.get(re.sub(r"[\s_-]", "", key).lower())
        try:
            if name is None or (name != key and name in fields):
                unknown.update(_json_value({key: value}, nesting=-1))
            elif value is not None and not (isinstance(value, str) and not value.strip()):
                known[name] = READERS[name](value)
        except ValueError as error:
            raise FieldError(key, str(error)) from error
    if "content" not in known:
        raise FieldError("content", "is missing or empty")
    return Entry(**known, unknown=unknown).without_task_expiry()


def in_local_time(fields: Mapping[str, Any]) -> dict[str, Any]:
    """For the fields that a caller gives, as against those of a file."""
    if not (given := fields.get("expires_at")) or not str(given).strip():
        return dict(fields)
    end = read_argument("expires_at", read_day_or_time, given)
    is_a_day = not isinstance(end, datetime)  # It holds for all of that.
    return {**fields, "expires_at": read_local_time(f"{end}T23:59:59") if is_a_day else end}


def read_changes(
    changes: Mapping[str, Any], vet: Callable[[Entry], Entry]
) -> Callable[[Entry], Entry]:
    """A function that makes these changes to an entry. None puts a field back to its default."""
    known = {name: value for name, value in changes.items() if name != "extra"}
    if strangers := known.keys() - READERS.keys():
        raise InputError(f'"{min(strangers)}" is not one of {", ".join(READERS)}.')
    given = in_local_time({"content": "unchanged"} | (changes.get("extra") or {}) | known)
    checked = vet(read_entry(given))
    names = ["unknown" if name == "extra" else name for name in changes]
    return lambda entry: entry.replace(**{name: getattr(checked, name) for name in names})


def read_choice(value: object, choices: Iterable[Choice]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value.strip().lower() == choice:
            return choice
    raise InputError(f"must be one of {', '.join(choices)}, not {as_given(value)}")


def read_time(value: object) -> datetime:
    """As a shared file has it: a date alone is midnight, and a time without a zone is in UTC."""
    return _moment(value, UTC)


def read_local_time(value: object) -> datetime:
    """As a person gives it: without a zone, it is in their own."""
    return _moment(value, None)


def read_day_or_time(value: object) -> date:
    has_time = isinstance(value, datetime) or re.search(r"\d:\d|\d[Tt]\d", str(value))
    return read_local_time(value) if has_time else read_time(value).date()


def _moment(value: object, zone: tzinfo | None) -> datetime:
    try:
        if isinstance(value, date):
            value = value.isoformat()
        text = str(value).strip().upper()
        if text.endswith(" UTC"):
            text, zone = text.removesuffix(" UTC"), UTC
        if day := YEAR_FIRST_DATE.match(text):
            text = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{text[day.end() :]}"
        moment = datetime.fromisoformat(text if isinstance(value, str) or len(text) == 8 else "")
        # The platform cannot place the years that people write for "never" in a zone.
        zone = zone if 1970 < moment.year < 3000 else UTC
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"must be a date such as 2026-12-01 or 2026-12-01T09:30:00Z, not {as_given(value)}"
        ) from error


def read_argument(name: str, reader: Callable[..., Any], *value: Any) -> Any:
    """Apply one of the readers above to a function's argument, naming it if it is refused."""
    try:
        return reader(*value)
    except InputError as error:
        raise FieldError(name, str(error)) from error


@text_cache(4_096)
def compile_patterns(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Gitignore patterns, ready to match. Raises InputError for the first that is not one."""
    from pathspec import GitIgnoreSpec, RegexPattern

    compiled = []
    for pattern in patterns:
        if len(re.findall(r"\*+", pattern)) > (most := limits.WILDCARDS_PER_PATTERN):
            raise InputError(f"may have {most} wildcards a pattern: {as_given(pattern)}")
        try:
            # Python warns of [[...slug]], which a later version may read as a nested set.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                compiled += [
                    RegexPattern(re.compile(_without_backtracking(one.regex.pattern)), one.include)
                    for one in GitIgnoreSpec.from_lines([pattern]).patterns
                    if one.regex
                ]
        except (ValueError, re.error) as error:
            raise InputError(f"must hold gitignore patterns, not {as_given(pattern)}") from error
    # Left to itself it would pick RE2, which has no atomic groups.
    return GitIgnoreSpec(compiled, backend="simple")  # type: ignore[arg-type]


def _without_backtracking(expression: str) -> str:
    """Each wildcard would multiply the time to fail by the path's length.

    As in fnmatch, what lies between two wildcards may as well take the first place where it fits.
    """
    *parts, last = STAR_TO_STAR.sub(r"(?>[^/]*?\1)", expression).split(ANY_FOLDERS)
    settled = (
        f"(?>{'(?:/.+?)??' * bool(at)}{part.replace(ANY_FIRST_FOLDERS, '(?:.+?/)??')}(?=/))"
        for at, part in enumerate(parts)
    )
    return "".join(settled) + ANY_FOLDERS * bool(parts) + last


def _text(value: object, most: int = limits.LABEL_CHARACTERS) -> str:
    if not isinstance(value, str):
        raise InputError(f"must be text, not {as_given(value)}")
    text = value.strip().replace("\r\n", "\n")
    if len(text) > most:
        raise InputError(f"has {len(text):,} characters; the limit is {most:,}")
    _json_value(text)
    return text


def _labels(value: object) -> tuple[str, ...]:
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    items = list(value) if is_many and isinstance(value, Iterable) else [value]
    if len(items) > limits.LABELS_PER_FIELD:
        raise InputError(f"has {len(items):,} items; the limit is {limits.LABELS_PER_FIELD:,}")
    texts = (_text(str(item) if type(item) is int else item) for item in items if item is not None)
    return tuple(dict.fromkeys(filter(None, texts)))


def _tags(value: object) -> tuple[str, ...]:
    return _labels(re.split("[,，、]", value) if isinstance(value, str) else value)


def _ids(value: object) -> tuple[str, ...]:
    return tuple(label.removesuffix(".json") for label in _labels(value))


def _patterns(value: object) -> tuple[str, ...]:
    # A backslash in front of a name is a Windows separator, not an escape.
    patterns = tuple(
        re.sub(r"^\./", "/", re.sub(r"\\(?![\[\]#! ])", "/", label)) for label in _labels(value)
    )
    if patterns:
        compile_patterns(patterns)
    return patterns


def _importance(value: object) -> float:
    try:
        number = msgspec.convert(str(value).strip().replace(",", "."), float, strict=False)
    except msgspec.ValidationError:
        number = -1
    if not 0 <= number <= 1:
        raise InputError(f"must be a number from 0 to 1, not {as_given(value)}")
    return number


def _flag(value: object) -> bool:
    flag = FLAGS.get(str(value).strip().lower())
    if flag is None:
        raise InputError(f"must be true or false, not {as_given(value)}")
    return flag


def _object(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"must be an object, not {as_given(value)}")
    return dict(_json_value(dict(value)))


def _objects(value: object) -> tuple[dict[str, Any], ...]:
    return tuple(map(_object, value if isinstance(value, list | tuple) else [value]))


def _json_value(value: object, nesting: int = 0) -> Any:
    """A copy that is sure to survive being written."""
    level = [value]
    # By identity, or a value that holds itself twice would double at every level.
    while level := list({id(v): v for v in level if isinstance(v, dict | list | tuple)}.values()):
        if (nesting := nesting + 1) > limits.NESTING:
            raise InputError(f"is nested deeper than {limits.NESTING} levels")
        level = [v for item in level for v in (item.values() if isinstance(item, dict) else item)]
    try:
        return json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    except UnicodeEncodeError as error:
        raise InputError("holds bytes or half characters that are not valid Unicode") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot be stored as JSON: {error}") from error


READERS: dict[str, Callable[[Any], Any]] = {
    "content": lambda value: _text(value, limits.CONTENT_CHARACTERS),
    "type": lambda value: read_choice(value, KINDS),
    "cues": _labels,
    "tags": _tags,
    "paths": _patterns,
    "importance": _importance,
    "pinned": _flag,
    "guard": lambda value: (
        _json_value(dict(value) if isinstance(value, Mapping) else value) or None
    ),
    "supersedes": _ids,
    "related": _ids,
    "created_at": read_time,
    "expires_at": read_time,
    "cites": _objects,
    "source": lambda value: _object({"note": value.strip()} if isinstance(value, str) else value),
    "metadata": _object,
}
FIELD_BY_SPELLING = {name.replace("_", ""): name for name in READERS}


def dump_entry(entry: Entry) -> bytes:
    """The bytes of its file."""
    data = jsonfile.dump(entry.to_fields())
    if len(data) > limits.ENTRY_BYTES:
        raise InputError(f"An entry may take {limits.ENTRY_BYTES // 1024} KB, and this is larger.")
    return data


def parse_entry(data: bytes) -> Entry:
    """From the bytes of its file. A fault is raised with its line."""
    text = jsonfile.decode(data)
    fields = jsonfile.parse(text)
    try:
        return read_entry(fields)
    except FieldError as error:
        raise jsonfile.BrokenFileError(
            str(error), jsonfile.key_lines(text)[0].get(error.field, 1)
        ) from error
