"""A tiny deterministic encoder behind an OpenAI-style URL on loopback: a hashed bag of words."""

import json
import re
import threading
import zlib
from functools import cache, lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from claude_mem.embedding.calibration import PROBES, embed_landmarks
from claude_mem.embedding.encoder import Encoder, unit_rows
from claude_mem.embedding.loading import EncoderSource

# A probe shares no words with its answer, so the pair is given a topic in common.
TOPICS = {text: f"topic{at}" for at, pair in enumerate(PROBES) for text in pair}
SYNONYMS = {"amounts": "money", "cash": "money", "金额": "money"}


@lru_cache(maxsize=2_048)  # Every store begins by embedding the same landmarks.
def embed(text, width, salt=""):
    words = re.findall(r"[a-z0-9]{4,}", text.lower()) + re.findall(
        r"(?=([\u4e00-\u9fff]{2}))", text
    )
    words = [SYNONYMS.get(word, word) for word in words]
    if text in TOPICS:
        words = [TOPICS[text], f"{text} 1", f"{text} 2", f"{text} 3"]
    vector = [0] * width
    for word in words or [text]:
        code = zlib.crc32(f"{salt}{word}".encode())
        vector[code % width] += 1 if code & 1 << 20 else -1
    return vector


class StandIn(Encoder):
    """The same without the server, for a test that opens hundreds of stores."""

    identity = "stand-in"

    def encode(self, texts, role):
        return unit_rows([embed(text, 256) for text in texts])

    def landmarks(self):
        return _landmarks()

    def close(self):
        pass


@cache
def _landmarks():
    return embed_landmarks(StandIn().encode)


def use_stand_in(monkeypatch):
    monkeypatch.setenv("CMEM_MODEL", "http://127.0.0.1/never-asked")
    monkeypatch.setattr(EncoderSource, "_open", lambda source: StandIn())


class EmbeddingsServer:
    def __init__(self):
        self.width = 1024
        self.is_down = False
        self.fails_at = None
        self.refusal = lambda texts: None
        """May give a status, a body and headers to answer with."""
        self.asked = []
        """Each request's path and headers."""
        self.is_open = threading.Event()
        """Requests wait while it is cleared."""
        self.is_open.set()
        self.texts = []
        self.authorizations = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.is_open.wait()
                if outer.is_down or outer.fails_at in request["input"]:
                    self.send_error(503)
                    return
                outer.asked.append((self.path, self.headers))
                if refusal := outer.refusal(request["input"]):
                    self.answer(*refusal)
                    return
                outer.texts += request["input"]
                outer.authorizations.append(self.headers["Authorization"])
                data = [
                    {"index": at, "embedding": embed(text, outer.width, request["model"])}
                    for at, text in enumerate(request["input"])
                ]
                self.answer(200, msgspec.json.encode({"data": data[::-1]}))

            def answer(self, status, body=b"", headers=()):
                self.send_response(status)
                for name, value in [("Content-Length", str(len(body))), *headers]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.is_open.set()
        self._server.shutdown()
        self._server.server_close()
