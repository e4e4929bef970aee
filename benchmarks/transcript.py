"""Capturing a 200 MB transcript against a 20 MB one: python -m benchmarks.transcript"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from benchmarks.stores import FIXTURES, read_json_lines


def write_transcript(file: Path, megabytes: int) -> None:
    """Like a real one, it is mostly the output of tools."""
    prompts = [case["text"] for case in read_json_lines(FIXTURES / "capture/fit-steering.jsonl")]
    result = [{"type": "tool_result", "content": "a line of output\n" * 300}]
    with file.open("w", encoding="utf-8") as stream:
        for number in count():
            rows = [("user", prompts[number % len(prompts)]), ("assistant", "On it. " * 150)]
            for at, (role, content) in enumerate([*rows, *[("user", result)] * 4]):
                row = {"type": role, "uuid": f"{number}-{at}", "sessionId": f"s{megabytes}"}
                print(
                    json.dumps(row | {"message": {"role": role, "content": content}}), file=stream
                )
            if stream.tell() > megabytes * 2**20:
                return


def capture(file: Path) -> float:
    started = time.perf_counter()
    environment = os.environ | {"CMEM_HOME": str(file.parent / "home"), "CMEM_MODEL": "none"}
    command = [sys.executable, "-m", "claude_mem", "capture", file.name]
    subprocess.run(command, cwd=file.parent, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".claude-mem").mkdir()
        for megabytes in (20, 200):
            write_transcript(file := Path(folder, f"{megabytes}.jsonl"), megabytes)
            first, again = capture(file), capture(file)
            peaks.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
            print(f"{megabytes} MB: {first:.1f} s, again {again:.1f} s, peak {peaks[-1]:.0f} MB")
    print(f"Ten times the file takes {peaks[1] / peaks[0]:.2f} times the memory.")


if __name__ == "__main__":
    main()
