"""What requests hold. Memory checks the values, so they are read as in a file."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

PROJECT = "A folder of the project, in full. By default, the one that the service was started in."
USER = "Whose memory it is about. An app's token must name one, and a user's token cannot."
REVISION = "The entry's revision as you read it. If that has changed, nothing is done."


class Body(BaseModel):
    """What any request may hold."""

    model_config = ConfigDict(extra="forbid")

    project: Annotated[str | None, Field(description=PROJECT)] = None
    user: Annotated[str | None, Field(description=USER)] = None


class Dialogue(Body):
    """A conversation to capture."""

    dialogue: Annotated[
        list[dict[str, Any]] | dict[str, Any] | str,
        Field(examples=[[{"role": "user", "content": "Remember that staging resets on Sundays."}]]),
    ]
    session_id: str | None = None
    final: Annotated[bool, Field(description="If not, Claude may wait for more turns.")] = True
    dry_run: bool = False


class Query(Body):
    """A prompt to recall for."""

    query: str
    top_k: Annotated[int | None, Field(ge=1, le=100, description="The most memories.")] = None
    session_id: str | None = None
    files: Annotated[list[str], Field(max_length=100, description="From the repo's root.")] = []
    explain: Annotated[bool, Field(description="Also give the best that were left out.")] = False
    dry_run: Annotated[bool, Field(description="Count it as no use, and do not log it.")] = False


class Sharing(Body):
    """How to make an entry of an episode."""

    content: Annotated[str | None, Field(description="By default, how the episode ended.")] = None
    scope: Literal["project", "private", "global"] = "project"
    dry_run: Annotated[bool, Field(description="Only give the entry's words.")] = False


class GuardTrial(Body):
    """A guard to try, which need not be stored."""

    guard: Annotated[dict[str, Any], Field(examples=[{"code": ["print($$$)"]}])] = {}
    paths: list[str] | str = []
    examples: Annotated[list[str], Field(max_length=100)] = []
    file: Annotated[str | None, Field(description="Each example is the text of this.")] = None


class Fields(Body):
    """The fields of an entry."""

    content: str | None = None
    type: str | None = None
    cues: list[str] | str | None = None
    tags: list[str] | str | None = None
    paths: list[str] | str | None = None
    importance: float | None = None
    pinned: bool | None = None
    guard: Annotated[dict[str, Any] | None, Field(examples=[{"command": ["npm install"]}])] = None
    cites: Annotated[list[str] | str | None, Field(description="Each as FILE:LINES.")] = None
    supersedes: list[str] | str | None = None
    related: list[str] | str | None = None
    expires_at: str | None = None
    source: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude={"project", "user", "revision"})


class Changes(Fields):
    """Only the fields that are given change, and null resets one."""

    revision: Annotated[str | None, Field(description=REVISION)] = None


class NewMemory(Fields):
    """A fact, unless told otherwise: the project's or, with a user's token, that user's own."""

    content: str
    scope: str | None = None
    session_id: Annotated[str | None, Field(description="For the scope session.")] = None
