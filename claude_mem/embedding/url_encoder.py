"""An OpenAI-style embeddings endpoint."""

import json
import re
from collections.abc import Sequence
from time import sleep
from urllib.parse import urlsplit

import httpx2
import msgspec

from claude_mem.core.errors import ModelError
from claude_mem.core.network import Transport
from claude_mem.core.text import both_ends, one_line, shorten
from claude_mem.embedding.encoder import Encoder, Role, Vectors, unit_rows
from claude_mem.privacy.redaction import redact

TIMEOUT_SECONDS = 60
TEXTS_PER_REQUEST = 32
SHORTEST_CUT = 64
FIRST_RETRY_SECONDS = 0.25
PATIENCE_SECONDS: dict[Role, float] = {"query": 3, "document": 60}
"""With a server that is busy. Someone is waiting for a query, and keywords can answer it."""
MAY_BE_TOO_MUCH = (400, 413, 422)
SAYS_TOO_MUCH = re.compile(r"too (large|long|many)|exceed|context length", re.IGNORECASE)
"""Some servers say so with the status 500."""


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
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise ModelError(f"it is no URL ({error})") from error
        path = parts.path.rstrip("/")
        path = parts.path if path.endswith("embeddings") else f"{path}/embeddings"
        self._url = parts._replace(path=path).geturl()
        self._model = model
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        # Azure takes an Entra token, which is a JWT, as a bearer token, and a key only thus.
        if key and "api-version=" in parts.query and key.count(".") != 2:
            self._headers["api-key"] = key
        self._client = httpx2.Client(transport=Transport(), timeout=TIMEOUT_SECONDS)
        self._width = sum(map(len, self._embed(["width"], "query")))
        self.identity = f"{model} at {url}, {self._width} wide"

    def encode(self, texts: Sequence[str], role: Role) -> Vectors:
        sent = list(map(redact, texts))
        rows = [
            row
            for start in range(0, len(sent), TEXTS_PER_REQUEST)
            for row in self._embed(sent[start : start + TEXTS_PER_REQUEST], role)
        ]
        if len(rows) != len(texts) or any(not row or len(row) != self._width for row in rows):
            raise ModelError("it did not return one vector of one width for each text")
        return unit_rows(rows)

    def close(self) -> None:
        """Each request closes its own connection."""

    def _embed(self, texts: list[str], role: Role) -> list[list[float]]:
        """No server tells its limits, so a batch that it refuses is halved, and then a text."""
        response = self._post(texts, role)
        if _may_be_too_much(response):
            if half := len(texts) // 2:
                return self._embed(texts[:half], role) + self._embed(texts[half:], role)
            if len(texts[0]) > SHORTEST_CUT:
                return self._embed([both_ends(texts[0], len(texts[0]) // 2)], role)
        if not response.is_success:
            said = shorten(one_line(redact(response.text[:2_000])), 200)
            raise ModelError(f"it answered {response.status_code} {said}".rstrip(". "))
        try:
            answer = msgspec.json.decode(response.content, type=_Answer)
        except msgspec.DecodeError as error:
            raise ModelError(f"it gave no embeddings: {error}") from error
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]

    def _post(self, texts: list[str], role: Role) -> httpx2.Response:
        body = json.dumps({"model": self._model, "input": texts})
        patience, delay = PATIENCE_SECONDS[role], FIRST_RETRY_SECONDS
        while True:
            try:
                response = self._client.post(self._url, content=body, headers=self._headers)
            except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
                raise ModelError(f"it gave no embeddings: {redact(str(error))}") from error
            asked = response.headers.get("Retry-After", "")
            is_busy = response.status_code == 429 or (asked and response.is_server_error)
            seconds = max(delay, int(asked) if asked.isdecimal() else 0)
            if not is_busy or seconds > patience:
                return response
            sleep(seconds)
            patience, delay = patience - seconds, 2 * delay


def _may_be_too_much(response: httpx2.Response) -> bool:
    status = response.status_code
    return status in MAY_BE_TOO_MUCH or (
        status == 500 and bool(SAYS_TOO_MUCH.search(response.text))
    )
