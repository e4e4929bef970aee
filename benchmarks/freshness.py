"""How soon a saved file can be recalled under the watcher: python -m benchmarks.freshness"""

import argparse
import json
import time
from pathlib import Path
from statistics import median

from benchmarks.stores import scratch_memory

SAVES = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000)
    count = parser.parse_args().entries
    entries = {
        f"n{n}": {"content": f"Service {n} listens on port {8000 + n}."} for n in range(count)
    }
    with scratch_memory(entries, watch=True) as memory:
        memory.reindex()
        file = Path(memory.get("n0").file or "")
        recalls, delays = [], []
        for save in range(SAVES):
            content = f"The build cache lives in bucket zebra{save}."
            time.sleep(0.3)
            started = time.perf_counter()
            file.write_text(json.dumps({"content": content}))
            while content not in memory.recall(f"build cache zebra{save}").text:
                time.sleep(0.005)
            seen = time.perf_counter()
            memory.recall(f"where is the build cache, take {save}")
            delays.append(seen - started)
            recalls.append(time.perf_counter() - seen)
    print(
        f"{count:,} entries, save to recall: median {median(delays) * 1000:.0f} ms, "
        f"worst {max(delays) * 1000:.0f} ms, {median(delays) / median(recalls):.1f} times a recall"
    )


if __name__ == "__main__":
    main()
