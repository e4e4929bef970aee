"""Tokenizes a few short texts without loading the whole tokenizer, which can take a second.

Byte-pair encoding only ever joins neighbours. So a tokenizer that knows just the tokens that
occur in a text, with their merges in the same order, splits that text as the whole one does.
"""

import json
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from claude_mem.embedding.manifest import TOKENIZER_FILE, VOCABULARY_FILE

QUICK_CHARACTERS = 20_000
"""In all. By then, loading the whole tokenizer would have been the quicker way."""
COST_OF_A_TEXT = 200
NOT_PLAIN = (
    "dropout",
    "unk_token",
    "continuing_subword_prefix",
    "end_of_word_suffix",
    "byte_fallback",
)


class Vocabulary:
    """A tokenizer's tokens in SQLite, so that a few texts need not load them all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._whole: Tokenizer | None = None
        self._loading = threading.Lock()
        self._allowance = QUICK_CHARACTERS if (folder / VOCABULARY_FILE).exists() else 0

    def ids_of(self, text: str) -> list[int]:
        self._allowance -= len(text) + COST_OF_A_TEXT
        is_quick = self._whole is None and self._allowance > 0
        tokenizer = (self._part_for(text) if is_quick else None) or self.whole()
        return list(tokenizer.encode(text).ids)

    def whole(self) -> Tokenizer:
        with self._loading:
            if self._whole is None:
                self._whole = _unlimited(Tokenizer.from_file(str(self._folder / TOKENIZER_FILE)))
            return self._whole

    def _part_for(self, text: str) -> Tokenizer | None:
        address = f"{(self._folder / VOCABULARY_FILE).as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as db:
            frame, added, longest = db.execute("SELECT * FROM frame").fetchone()
            if any(token in text for token in json.loads(added)):
                return None
            words = Tokenizer.from_str(frame).pre_tokenizer.pre_tokenize_str(text)
            pieces = {
                word[start:end]
                for word, _ in words
                for start in range(len(word))
                for end in range(start + 1, min(start + longest, len(word)) + 1)
            }
            known = "SELECT * FROM tokens WHERE token IN (SELECT value FROM json_each(?))"
            rows = db.execute(known, [json.dumps(list(pieces), ensure_ascii=False)]).fetchall()
        merges = sorted((rank, t[:cut], t[cut:]) for t, _, m in rows for rank, cut in json.loads(m))
        part = json.loads(frame)
        part["model"] |= {"vocab": {t: id for t, id, _ in rows}, "merges": [m[1:] for m in merges]}
        return _unlimited(Tokenizer.from_str(json.dumps(part)))


def write_vocabulary(folder: Path) -> None:
    """Only for a tokenizer of which the above is true."""
    frame: dict[str, Any] = json.loads((folder / TOKENIZER_FILE).read_bytes())
    model = frame["model"]
    is_plain = model["type"] == "BPE" and not any(map(model.get, NOT_PLAIN))
    if not is_plain or frame["normalizer"] or not frame["pre_tokenizer"]:
        return
    ids, merges = model["vocab"], defaultdict(list)
    for rank, (left, right) in enumerate(model["merges"]):
        merges[left + right].append((rank, len(left)))
    added = [token["content"] for token in frame["added_tokens"]]
    frame |= {"added_tokens": [], "model": model | {"vocab": {}, "merges": []}}
    with closing(sqlite3.connect(folder / VOCABULARY_FILE)) as db, db:
        db.execute("CREATE TABLE frame (frame TEXT, added TEXT, longest INTEGER)")
        db.execute("CREATE TABLE tokens (token TEXT PRIMARY KEY, id, merges) WITHOUT ROWID")
        row = json.dumps(frame), json.dumps(added), max(map(len, ids))
        db.execute("INSERT INTO frame VALUES (?, ?, ?)", row)
        rows = ((token, id, json.dumps(merges[token])) for token, id in sorted(ids.items()))
        db.executemany("INSERT INTO tokens VALUES (?, ?, ?)", rows)


def _unlimited(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
