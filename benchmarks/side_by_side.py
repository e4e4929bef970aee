"""Quality and speed beside the peers, in one run: make bench DATA=FOLDER

DATA holds coding/recall/*.json, and may hold locomo.json and prompts.jsonl.
"""

import argparse
import compileall
import os
import platform
from collections.abc import Iterator
from pathlib import Path

import claude_mem
from benchmarks import quality, speed
from benchmarks.peers import installed_peers
from benchmarks.stores import FIXTURES

PARTS = ("ranking", "gate", "speed")


def print_table(rows: Iterator[list[str]]) -> None:
    print()
    for at, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + f"\n{'|---' * len(row)}|" * (at == 0), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=FIXTURES)
    parser.add_argument("--only", choices=PARTS, action="append", help="Only these parts.")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-huge", action="store_true", help=f"Leave out {speed.HUGE:,} entries.")
    parser.add_argument(
        "--keep",
        type=Path,
        default=FIXTURES.with_name("build") / "bench",
        help="Where the peers and the large stores stay for the next run.",
    )
    options = parser.parse_args()
    if not (options.data / "coding" / "recall").is_dir():
        parser.error(f"{options.data} has no coding/recall folder")
    for name in [name for name in os.environ if name.startswith("CMEM_")]:
        del os.environ[name]
    # As pip does for an installed package, and has done for the peers.
    compileall.compile_dir(Path(claude_mem.__file__).parent, quiet=1)
    parts, keep = options.only or PARTS, options.keep.resolve()
    peers = [] if options.no_peers or parts == ["gate"] else installed_peers(keep)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    if "ranking" in parts:
        print_table(quality.ranking_rows(options.data, peers))
    if "gate" in parts:
        print_table(quality.gate_rows(options.data))
    if "speed" in parts:
        print_table(speed.rows(keep, peers, [speed.LARGE] + [speed.HUGE] * (not options.no_huge)))


if __name__ == "__main__":
    main()
