"""Writes what sentence-transformers makes of some texts: python -m tests.embedding.reference FILE

It needs the extra `models`. Each line of the file has a text, its tokens and its vector.
"""

import json
import sys
from pathlib import Path

TEXTS = [
    "",
    "ok",
    "Money is stored as integer cents, never as a float.",
    "why doesn't THE RETRY fire? I'd've thought it's on",
    "发布之前要先在预发环境验证数据库迁移。",
    "週五不要發佈，因為 on-call 的人休假了",
    "Перед релизом проверьте миграции. デプロイは火曜日です。 Größe: 3,14 m²",
    "def load(path: Path) -> dict:\n\treturn json.loads(path.read_text())  # 10.0.1.12:8080\r\n",
    "🎉 stop <|return|> here [MASK] and\x0cthere",
    # Longer than a local layer sees, and then as long as the model takes.
    "".join(f"Step {n} copies table t{n * 7} to the replica. " for n in range(14)),
    "".join(f"第{n}号仓库每天盘点{n * 3}次。Depot {n} closes at noon. " for n in range(25)),
]


def write(file: Path) -> None:
    from claude_mem.core.settings import DEFAULT_MODEL, DEFAULT_REVISION
    from claude_mem.embedding.conversion import load_original
    from claude_mem.embedding.worker import download

    model = load_original(download(DEFAULT_MODEL, DEFAULT_REVISION))
    with file.open("w", encoding="utf-8", newline="\n") as stream:
        for text in TEXTS:
            row = {"text": text, "tokens": model.tokenizer(text)["input_ids"]}
            row["vector"] = [round(number, 4) for number in model.encode(text).tolist()]
            print(json.dumps(row, ensure_ascii=False, separators=(",", ":")), file=stream)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
