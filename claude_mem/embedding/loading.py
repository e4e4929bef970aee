"""Opens the encoder that the settings name, or does without it."""

import logging
import time
from contextlib import suppress

import msgspec

from claude_mem.core import durable
from claude_mem.core.errors import ModelError, StoreError
from claude_mem.core.settings import Settings
from claude_mem.core.workspace import Workspace
from claude_mem.embedding.encoder import Encoder
from claude_mem.embedding.prepared import PreparedModel
from claude_mem.embedding.shared import SharedEncoder

logger = logging.getLogger(__name__)

SLOW_FAILURE_SECONDS = 5
RETRY_SECONDS = 20
SLOW_RETRY_SECONDS = 600


class Failure(msgspec.Struct):
    """Why a model could not be opened, and when to try again."""

    model: str
    reason: str
    retry_at: float


def is_off(model: str) -> bool:
    return model.lower() == "none"


def is_url(model: str) -> bool:
    return model.startswith(("http://", "https://"))


class EncoderSource:
    """Opens the encoder on first use, and holds off for a while after a failure."""

    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings = settings
        self._home = workspace.base_home
        self._failure_file = workspace.cache_folder / "model-failure.json"
        self._encoder: Encoder | None = None
        self._failure: Failure | None = None

    @property
    def failure(self) -> str | None:
        return self._failure.reason if self._failure else None

    @property
    def is_off(self) -> bool:
        return is_off(self._settings.model)

    @property
    def is_at_hand(self) -> bool:
        """True if using the model would not mean downloading or building it first."""
        model = self._settings.model
        if self._encoder or is_off(model) or is_url(model):
            return not is_off(model)
        try:
            return PreparedModel.named(model).is_ready
        except ModelError:
            return False

    def is_on_its_way(self) -> bool:
        """True, with a notice, while another thread or process downloads or builds the model."""
        with suppress(ModelError):  # No model has that name, or it is a URL.
            if PreparedModel.named(self._settings.model).is_being_prepared:
                logger.info("using keywords only, until the model has been fetched")
                return True
        return False

    def get(self) -> Encoder | None:
        if self._encoder or is_off(self._settings.model):
            return self._encoder
        if self._failure and time.time() < self._failure.retry_at:
            return None
        started = time.monotonic()
        try:
            self._encoder, self._failure = self._open(), None
        except (ModelError, OSError) as error:
            self.fail(error, is_slow=time.monotonic() - started > SLOW_FAILURE_SECONDS)
        return self._encoder

    def fail(self, error: Exception, *, is_slow: bool = False) -> None:
        """A slow failure is noted in a file, so that the next commands need not sit through it."""
        if self._encoder:
            self._encoder.close()
        self._encoder = None
        retry_at = time.time() + (SLOW_RETRY_SECONDS if is_slow else RETRY_SECONDS)
        is_news = self.failure != str(error)
        self._failure = Failure(self._settings.model, str(error), retry_at)
        if is_slow:
            with suppress(StoreError):
                data = msgspec.json.encode(self._failure)
                durable.write_file(self._failure_file, data, private=True)
        if is_news:
            logger.warning(
                "using keywords only, because the model %s is not available: %s. "
                "CMEM_MODEL or `cmem config model NAME` picks another; `cmem reindex` tries again.",
                self._settings.model,
                error,
            )

    def retry_now(self) -> None:
        self._failure = None
        with suppress(OSError):
            self._failure_file.unlink()

    def examine(self) -> bool:
        """Read the whole of a prepared model. False if it has to be made, or made again."""
        model = self._settings.model
        with suppress(ModelError, OSError):  # Opening it says why.
            if not (is_off(model) or is_url(model) or PreparedModel.named(model).examine()):
                self._encoder = None
                return False
        return True

    def _open(self) -> Encoder:
        settings = self._settings
        if is_url(settings.model):
            from claude_mem.embedding.url_encoder import UrlEncoder

            self._repeat_slow_failure()
            return UrlEncoder(settings.model, settings.model_name, settings.model_key)
        model = PreparedModel.named(settings.model)
        if not model.is_ready:
            self._repeat_slow_failure()
        return SharedEncoder(settings.model, model, self._home)

    def _repeat_slow_failure(self) -> None:
        try:
            earlier = msgspec.json.decode(self._failure_file.read_bytes(), type=Failure)
        except (OSError, ValueError, msgspec.DecodeError):
            return
        is_recent = 0 < earlier.retry_at - time.time() <= SLOW_RETRY_SECONDS
        if earlier.model == self._settings.model and is_recent:
            raise ModelError(earlier.reason)
