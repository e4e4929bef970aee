"""Makes docs/page.png from a scratch store: `python -m docs.screenshot`.

The memories are the model-written ones of an invented project in fixtures/coding/recall.
"""

import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from claude_mem import Memory
from tests.browser import chromium, running_ui
from tests.helpers import ROOT, new_repo, read_json, user, write_entry

PICTURE = ROOT / "docs" / "page.png"
FIXTURE = ROOT / "fixtures" / "coding" / "recall" / "tillwright.json"
NEWEST = datetime(2026, 12, 18, 15, tzinfo=UTC)
# Each day's memories, newest first, with their tags.
DAYS = [
    {"m01": "money database", "m31": "money fees"},
    {"m48": "stripe webhooks", "m15": "deploys", "m19": "tests"},
    {"m27": "celery payouts", "m56": "staging database"},
    {"m02": "migrations database", "m04": "api money", "m07": "tests stripe"},
    {"m03": "security", "m08": "webhooks security", "m09": "api", "m11": "migrations database"},
    {"m12": "celery", "m13": "refunds money", "m29": "api", "m34": "database", "m39": "api"},
    {"m40": "refunds money", "m42": "webhooks", "m46": "tests database", "m47": "money"},
    {"m49": "adyen", "m52": "payouts", "m55": "payouts", "m62": "adyen refunds"},
]
PERSONAL = {"m23": "global", "m24": "global", "m53": "private"}
INFERRED = ["We decided to use Kafka for audit events.", "We decided to drop the XML export."]


def fill(repo: Path) -> None:
    memories = {one["key"]: one for one in read_json(FIXTURE)["memories"]}
    for number, day in enumerate(DAYS):
        for place, (key, tags) in enumerate(day.items()):
            fields = {name: memories[key][name] for name in ("content", "type", "cues")}
            created = (NEWEST - timedelta(days=3 * number, minutes=place)).isoformat()
            is_pinned = key == "m01"
            write_entry(
                repo, key, **fields, tags=tags.split(), pinned=is_pinned, created_at=created
            )
    with Memory.open(repo) as memory:
        for key, scope in PERSONAL.items():
            added = memory.add(memories[key]["content"], type=memories[key]["type"], scope=scope)
            memory.edit(added.id, created_at=NEWEST - timedelta(days=30))
        memory.capture([user(text) for text in INFERRED])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            CMEM_HOME=str(Path(scratch, "home")), CMEM_MODEL="none", CMEM_EXTRACTOR="rules"
        )
        repo = new_repo(Path(scratch, "tillwright"))
        fill(repo)
        with running_ui(repo) as address, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1200, "height": 800},
                device_scale_factor=1.5,
                locale="en-GB",
                timezone_id="UTC",
            )
            page.goto(address)
            page.locator(".card").nth(1).hover()
            page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
