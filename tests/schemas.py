"""The JSON Schemas that editors check files against. `make generate` saves them."""

from typing import Any

import msgspec

from claude_mem.core.entry import Entry
from claude_mem.core.guard import Guard
from claude_mem.core.settings import FORMAT, REPO_RANGES, Settings

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
DATE_OR_TIME = r"^\d{4}-\d{2}-\d{2}([T ]\d{2}:\d{2}.*)?$"


def schemas() -> dict[str, dict[str, Any]]:
    entry, settings = _schema_of(Entry), _schema_of(Settings)
    fields = entry["properties"]
    del fields["unknown"]
    fields["guard"] = _schema_of(Guard)
    for name in ("created_at", "expires_at"):
        description = fields[name]["description"]
        fields[name] = {
            "description": description,
            "type": ["string", "null"],
            "pattern": DATE_OR_TIME,
        }
    frame = {"$schema": {"type": "string"}, "format": {"const": FORMAT}}
    bounded = {
        name: settings["properties"][name] | {"minimum": low, "maximum": high}
        for name, (low, high) in REPO_RANGES.items()
    }
    closed = DIALECT | {"type": "object", "additionalProperties": False}
    with_id = entry | {"properties": {"id": {"type": "string"}} | fields}
    return {
        "entry": DIALECT | entry,
        "global": DIALECT | {"title": "Global memory", "type": "array", "items": with_id},
        "settings": closed | {"title": "Settings", "properties": frame | settings["properties"]},
        "repo-settings": closed | {"title": "A repo's settings", "properties": frame | bounded},
    }


def _schema_of(struct: type) -> dict[str, Any]:
    schema: dict[str, Any] = msgspec.json.schema(struct)["$defs"][struct.__name__]
    return schema
