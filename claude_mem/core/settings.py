"""Settings: the defaults, then HOME's file, then the repo's allowed keys, then CMEM_* variables."""

import difflib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from claude_mem.core import durable, jsonfile, limits
from claude_mem.core.errors import InputError, Problem, StoreError, failing_as
from claude_mem.core.fields import FLAGS

FORMAT = 1
DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
SECRET_SETTINGS = frozenset({"model_key", "claude_key"})
NOT_SETTINGS = ("format", "$schema")


def _between(low: float, high: float, description: str) -> Meta:
    return Meta(ge=low, le=high, description=description)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """One person's settings for claude_mem."""

    model: Annotated[
        str,
        Meta(
            min_length=1,
            description="OWNER/NAME[@REVISION] on Hugging Face, a model folder's full path, "
            "an OpenAI-style embeddings URL, or none for keywords only.",
        ),
    ] = DEFAULT_MODEL
    model_name: Annotated[str, Meta(description="The model to ask an embeddings URL for.")] = ""
    model_key: Annotated[str, Meta(description="The bearer token for an embeddings URL.")] = ""
    gate: Annotated[float, _between(0, 3, "How sure recall must be. Higher is quieter.")] = 1.0
    relevant_limit: Annotated[int, _between(1, 50, "The most relevant memories a recall.")] = 5
    recall_limit: Annotated[int, _between(1, 100, "The most memories a recall.")] = 8
    constraint_quota: Annotated[int, _between(0, 50, "Standing constraints a recall.")] = 3
    preference_quota: Annotated[int, _between(0, 50, "Standing preferences a recall.")] = 2
    budget: Annotated[int, _between(100, 50_000, "Tokens a recall.")] = 1_000
    briefing_budget: Annotated[int, _between(100, 50_000, "Tokens a briefing.")] = 2_000
    weight_keywords: Annotated[float, _between(0, 5, "Matched words, against 1 for meaning.")] = 0.7
    weight_path: Annotated[float, _between(0, 5, "A file in the prompt that it applies to.")] = 0.3
    weight_type: Annotated[float, _between(0, 5, "Rules over facts, in a near tie.")] = 0.02
    weight_importance: Annotated[float, _between(0, 5, "Importance, in a near tie.")] = 0.03
    weight_use: Annotated[float, _between(0, 5, "Frequent use, in a near tie.")] = 0.01
    weight_age: Annotated[float, _between(0, 5, "Being recent, in a near tie.")] = 0.02
    weight_feedback: Annotated[float, _between(0, 5, "What you said of its use.")] = 0.3
    log_size: Annotated[int, _between(0, 100_000, "Recalls that the log keeps.")] = 500
    capacity: Annotated[int, _between(1, 10**7, "Private memories, and global ones.")] = 5_000
    auto_tidy: Annotated[bool, Meta(description="The service tidies personal memory.")] = True
    episode_days: Annotated[
        float, _between(0, 100_000, "Days that a conversation is kept. 0 keeps none.")
    ] = 365
    auto_learn: Annotated[
        bool, Meta(description="Install and hooks start `cmem learn` in the background.")
    ] = True
    extractor: Annotated[
        Literal["rules", "api", "claude-cli"],
        Meta(description="Who finds memories in conversations. Only rules is free and local."),
    ] = "rules"
    importance_floor: Annotated[float, _between(0, 1, "What is inferred below it is dropped.")] = (
        0.4
    )
    redact_contacts: Annotated[
        bool, Meta(description="Take e-mail addresses and phone numbers out of captured text.")
    ] = True
    extract_every: Annotated[int, _between(1, 100, "A user's turns for each call to Claude.")] = 4
    daily_tokens: Annotated[int, _between(0, 10**9, "The most that Claude may use a day.")] = (
        200_000
    )
    claude_model: Annotated[str, Meta(description="By default, the smallest Claude.")] = ""
    claude_url: Annotated[str, Meta(description="Any server of the Messages API.")] = ""
    claude_key: Annotated[str, Meta(description="By default, the one that the SDK finds.")] = ""
    claude_command: Annotated[str, Meta(min_length=1, description="For claude-cli.")] = "claude"
    claude_timeout: Annotated[float, _between(0.1, 600, "Seconds to wait for an answer.")] = 60
    rewrite_prompts: Annotated[bool, Meta(description="Claude spells out vague prompts.")] = False
    confirm_relevance: Annotated[bool, Meta(description="Claude checks what is recalled.")] = False
    guards: Annotated[bool, Meta(description="Guards refuse what breaks their rules.")] = True
    autostart: Annotated[bool, Meta(description="Hooks start the service if it is down.")] = True
    idle_seconds: Annotated[float, _between(1, 10**7, "Until a hook's service ends.")] = 1_800


SETTING_FIELDS = {setting.name: setting for setting in msgspec.structs.fields(Settings)}

# A repo is a stranger's input: it may tune recall only so far that personal memories still fit.
REPO_RANGES: dict[str, tuple[float, float]] = {
    "gate": (0.7, 1.5),
    "relevant_limit": (3, 5),
    "recall_limit": (8, 12),
    "constraint_quota": (0, 5),
    "budget": (500, 2_000),
    "briefing_budget": (1_000, 3_000),
    "weight_keywords": (0.3, 1.5),
    "weight_path": (0, 0.6),
    "weight_type": (0, 0.1),
    "weight_importance": (0, 0.1),
    "weight_use": (0, 0.1),
    "weight_age": (0, 0.1),
}


@dataclass(frozen=True)
class Config:
    """The settings in force, and where each came from."""

    settings: Settings
    personal: Settings
    """The settings without the repo's. These judge the memories that are not the repo's."""
    origins: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def but(self, **changes: Any) -> "Config":
        settings, personal = (
            msgspec.structs.replace(one, **changes) for one in (self.settings, self.personal)
        )
        return Config(settings, personal, self.origins, self.problems)

    def shown(self) -> dict[str, Any]:
        values = msgspec.structs.asdict(self.settings)
        return values | {name: "(set)" for name in SECRET_SETTINGS if values[name]}


def load_config(
    home_files: list[Path], repo_file: Path | None, variables: Mapping[str, str] = os.environ
) -> Config:
    """A fault in a person's own settings is an error. One in the repo's is only reported."""
    problems: list[Problem] = []
    personal: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for file in home_files:
        values = _read_home(file, problems)
        personal |= values
        origins |= dict.fromkeys(values, str(file))
    repo = _read_repo(repo_file, problems) if repo_file else {}
    environment = _read_environment(variables)
    origins |= dict.fromkeys(repo, str(repo_file))
    origins |= {name: variable_of(name) for name in environment}
    return Config(
        Settings(**personal | repo | environment),
        Settings(**personal | environment),
        origins,
        problems,
    )


def variable_of(name: str) -> str:
    return f"CMEM_{name.upper()}"


def require_setting(name: str) -> str:
    if name not in SETTING_FIELDS:
        close = difflib.get_close_matches(name, SETTING_FIELDS, n=1)
        hint = f"did you mean {close[0]}?" if close else "`cmem config` lists them."
        raise InputError(f'"{name}" is not a setting; {hint}')
    return name


def read_setting(name: str, value: object, *, from_repo: bool = False) -> Any:
    kind = SETTING_FIELDS[require_setting(name)].type
    if from_repo and name not in REPO_RANGES:
        raise InputError(f'"{name}" is personal, and a repo cannot set it.')
    try:
        json.dumps(value, ensure_ascii=False, default=str).encode()
        read = msgspec.convert(_as_meant(name, value), kind, strict=False)
    except UnicodeEncodeError as error:
        raise InputError(f'"{name}" holds bytes or half characters, which are no text.') from error
    except msgspec.ValidationError as error:
        shown = "that" if name in SECRET_SETTINGS else repr(value)
        choices = get_args(get_args(kind)[0])
        cause = f"it is one of {', '.join(choices)}" if choices else error
        raise InputError(f'"{name}" cannot be {shown}: {cause}.') from error
    if from_repo and not REPO_RANGES[name][0] <= read <= REPO_RANGES[name][1]:
        low, high = REPO_RANGES[name]
        raise InputError(f'A repo may set "{name}" from {low:g} to {high:g}, not to {read:g}.')
    return read


def read_settings_file(file: Path) -> tuple[dict[str, Any], dict[str | None, int]]:
    """The file's fields, and the line of each. Raises BrokenFileError."""
    if not file.is_file():
        return {}, {}
    with failing_as(f"read {file}"):
        text = jsonfile.decode(jsonfile.read_limited(file, limits.ENTRY_BYTES))
    fields = jsonfile.parse(text) if text.strip() else {}
    if not isinstance(fields, dict):
        raise jsonfile.BrokenFileError("must hold a JSON object", 1)
    lines = jsonfile.key_lines(text)[0]
    version = str(fields.get("format") or FORMAT).strip().removesuffix(".0")
    if version != str(FORMAT):
        raise StoreError(
            f"{file} has format {version}, and this claude_mem reads format {FORMAT}. Upgrade it."
        )
    return fields, lines


def change_setting(file: Path, name: str, value: str | None, *, in_repo: bool) -> None:
    if in_repo and file.is_symlink():
        raise StoreError(f"{file} is a link, and links in a store are not followed.")
    try:
        fields, _ = read_settings_file(file)
    except jsonfile.BrokenFileError as error:
        problem = Problem(str(file), error.line, str(error))
        raise StoreError(f"{problem}. Fix that file first; it was left as it is.") from error
    if value is None:
        fields.pop(name if name in fields else require_setting(name), None)
    else:
        if name == "model" and value.startswith((".", "~")):
            value = str(Path(value).expanduser().resolve())
        fields[name] = read_setting(name, value, from_repo=in_repo)
    if in_repo:
        fields = {"format": FORMAT} | fields
    durable.sweep(file.resolve().parent)
    durable.write_file(file.resolve(), jsonfile.dump(fields), private=not in_repo)


def _as_meant(name: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip()
    if isinstance(SETTING_FIELDS[name].default, bool):
        return FLAGS.get(text.lower(), text)
    return text.lower().replace("_", "-") if name == "extractor" else text


def _read_home(file: Path, problems: list[Problem]) -> dict[str, Any]:
    try:
        values, faults = _read_values(file, from_repo=False)
    except jsonfile.BrokenFileError as error:
        raise InputError(str(Problem(str(file), error.line, str(error)))) from error
    for name, problem in faults.items():
        if name in SETTING_FIELDS:
            raise InputError(f"{problem} Fix it with `cmem config {name} --unset`.")
        problems.append(problem)
    return values


def _read_repo(file: Path, problems: list[Problem]) -> dict[str, Any]:
    try:
        if file.is_symlink():
            raise jsonfile.BrokenFileError("is a link, and links in a store are not followed")
        values, faults = _read_values(file, from_repo=True)
    except jsonfile.BrokenFileError as error:
        problems.append(Problem(str(file), error.line, str(error)))
        return {}
    problems.extend(faults.values())
    return values


def _read_values(file: Path, *, from_repo: bool) -> tuple[dict[str, Any], dict[str, Problem]]:
    fields, lines = read_settings_file(file)
    values, faults = {}, {}
    for key, value in fields.items():
        name = key.strip().lower().replace("-", "_")
        if name in NOT_SETTINGS or value is None:
            continue
        try:
            values[name] = read_setting(name, value, from_repo=from_repo)
        except InputError as error:
            faults[name] = Problem(str(file), lines.get(key), str(error))
    return values, faults


def _read_environment(variables: Mapping[str, str]) -> dict[str, Any]:
    values = {}
    for name in SETTING_FIELDS:
        if value := variables.get(variable_of(name), "").strip():
            try:
                values[name] = read_setting(name, value)
            except InputError as error:
                raise InputError(f"{variable_of(name)}: {error}") from error
    return values
