"""An OpenAI-style embeddings endpoint."""

import http.client
import json
import urllib.request
from collections.abc import Sequence

import msgspec

from claude_mem.core.errors import ModelError
from claude_mem.embedding.encoder import Encoder, Role, Vectors, unit_rows
from claude_mem.privacy.redaction import redact

TIMEOUT_SECONDS = 60
TEXTS_PER_REQUEST = 32


class _Embedding(msgspec.Struct):
    """One vector of an answer."""

    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    """The server's answer."""

    data: list[_Embedding]


class UrlEncoder(Encoder):
    """Asks a server of the OpenAI embeddings API."""

    def __init__(self, url: str, model: str, key: str) -> None:
        self._url = (
            url if url.rstrip("/").endswith("embeddings") else f"{url.rstrip('/')}/embeddings"
        )
        self._model = model
        self._key = key
        self._width = sum(map(len, self._request(["width"])))
        self.identity = f"{model} at {url}, {self._width} wide"

    def encode(self, texts: Sequence[str], role: Role) -> Vectors:
        rows = [
            row
            for start in range(0, len(texts), TEXTS_PER_REQUEST)
            for row in self._request(list(texts[start : start + TEXTS_PER_REQUEST]))
        ]
        if len(rows) != len(texts) or any(not row or len(row) != self._width for row in rows):
            raise ModelError(f"{self._url} did not return one vector of one width for each text")
        return unit_rows(rows)

    def close(self) -> None:
        """Each request closes its own connection."""

    def _request(self, texts: list[str]) -> list[list[float]]:
        request = urllib.request.Request(
            self._url,
            data=json.dumps({"model": self._model, "input": list(map(redact, texts))}).encode(),
            headers={"Content-Type": "application/json"},
        )
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key}")
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                answer = msgspec.json.decode(response.read(), type=_Answer)
        except (OSError, http.client.HTTPException, msgspec.DecodeError) as error:
            if isinstance(error, urllib.error.HTTPError):
                error.close()
            raise ModelError(f"{self._url} gave no embeddings: {error}") from error
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]
