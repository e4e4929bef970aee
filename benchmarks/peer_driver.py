"""Runs inside a peer's own environment. Reads one job as JSON, and prints its answer.

python peer_driver.py PEER
"""

import json
import sys
import time
from pathlib import Path

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 100


class Mem0:
    def __init__(self, folder):
        from mem0 import Memory

        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "embedder": {"provider": "fastembed", "config": {"model": MODEL}},
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def add(self, texts):
        for key, text in texts.items():
            self._memory.add(text, user_id="bench", infer=False, metadata={"key": key})

    def search(self, query, limit):
        found = self._memory.search(query, filters={"user_id": "bench"}, top_k=limit)
        return [hit["metadata"]["key"] for hit in found["results"]]


class MemPalace:
    def __init__(self, folder):
        self._path = str(folder / "palace")

    def add(self, texts):
        from mempalace.palace import get_collection

        places = [{"wing": "bench", "room": "all", "source_file": key} for key in texts]
        collection = get_collection(self._path, create=True)
        collection.upsert(ids=list(texts), documents=list(texts.values()), metadatas=places)

    def search(self, query, limit):
        from mempalace.searcher import search_memories

        found = search_memories(query, self._path, n_results=limit)
        return [hit["source_file"] for hit in found["results"]]


def main():
    job = json.load(sys.stdin)
    answers, sys.stdout = sys.stdout, sys.stderr
    peer = {"mem0": Mem0, "mempalace": MemPalace}[sys.argv[1]](Path(job["folder"]))
    texts = list(job["texts"].items())
    for start in range(0, len(texts), BATCH):
        peer.add(dict(texts[start : start + BATCH]))
    rankings, seconds = [], []
    for query in job["queries"]:
        started = time.perf_counter()
        rankings.append(peer.search(query, job["limit"]))
        seconds.append(time.perf_counter() - started)
    json.dump({"rankings": rankings, "seconds": seconds}, answers)


if __name__ == "__main__":
    main()
