"""The SDK's client for Anthropic's API, or for the cloud that Claude Code is set to use."""

import os
from functools import partial
from typing import Any, NamedTuple, cast

import anthropic

from claude_mem.core.fields import FLAGS
from claude_mem.core.network import Transport
from claude_mem.core.settings import Settings
from claude_mem.core.shell import to_install
from claude_mem.llm.call import NoReplyError


class _Cloud(NamedTuple):
    """Another company's way to Claude."""

    client: type[Any]
    extra: str
    """The SDK's, with the library that signs in there."""
    model_prefix: str = ""


CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": _Cloud(anthropic.AnthropicBedrock, "bedrock", "{area}.anthropic."),
    "CLAUDE_CODE_USE_MANTLE": _Cloud(anthropic.AnthropicBedrockMantle, "bedrock", "anthropic."),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": _Cloud(anthropic.AnthropicAWS, "aws"),
    "CLAUDE_CODE_USE_VERTEX": _Cloud(anthropic.AnthropicVertex, "vertex"),
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": _Cloud(
        anthropic.AnthropicGoogleCloud, "google-cloud"
    ),
    "CLAUDE_CODE_USE_FOUNDRY": _Cloud(anthropic.AnthropicFoundry, ""),
}
AREAS = {"us-gov-": "us-gov", "us-": "us", "eu-": "eu", "ap-": "apac"}
"""By how a region's name begins: the inference profile that keeps a request in its area."""


def new_client(settings: Settings) -> anthropic.Anthropic:
    """Our own settings come first. Otherwise a cloud's user sends nothing to Anthropic's API."""
    http_client = anthropic.DefaultHttpxClient(transport=Transport())
    chosen = [name for name in CLOUDS if FLAGS.get(os.environ.get(name, "").strip().lower())]
    if settings.claude_key or settings.claude_url or not chosen:
        key, url = settings.claude_key or None, settings.claude_url or None
        return anthropic.Anthropic(api_key=key, base_url=url, http_client=http_client)
    cloud = CLOUDS[chosen[0]]
    try:
        client = cloud.client(http_client=http_client)
    except Exception as error:  # Each cloud's library has errors of its own.
        raise _unusable(cloud, error) from error
    region = getattr(client, "aws_region", None) or ""
    area = next((area for start, area in AREAS.items() if region.startswith(start)), "global")
    send = partial(_send, cloud, cloud.model_prefix.format(area=area), settings.claude_model)
    return cast(anthropic.Anthropic, client.with_options(middleware=[send]))


def _send(
    cloud: _Cloud,
    prefix: str,
    chosen_model: str,
    request: anthropic.APIRequest,
    send: anthropic.CallNext,
) -> anthropic.APIResponse[Any]:
    """Under the name that the cloud has for the model."""
    body = cast("dict[str, Any]", request.json)
    if (model := body["model"]).startswith("claude-"):
        pinned = os.environ.get(f"ANTHROPIC_DEFAULT_{model.split('-')[1].upper()}_MODEL")
        model = pinned if pinned and model != chosen_model else prefix + model
    try:
        return send(request.copy(body=body | {"model": model}))
    except anthropic.AnthropicError:
        raise
    except Exception as error:  # It signs in only now.
        raise _unusable(cloud, error) from error


def _unusable(cloud: _Cloud, error: Exception) -> NoReplyError:
    if isinstance(error, ImportError):
        return NoReplyError(f"Signing in there needs `{to_install(f'anthropic[{cloud.extra}]')}`")
    return NoReplyError.caused_by(error)
