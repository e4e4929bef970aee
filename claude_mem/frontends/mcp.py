"""The MCP server: four tools over standard input and output."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from claude_mem import __version__
from claude_mem.core import service_client, shell
from claude_mem.core.block import as_data, render_episode, render_page, render_turns
from claude_mem.core.entry import BY_CLAUDE, Kind
from claude_mem.core.errors import InputError, MemError, NotFoundError
from claude_mem.core.results import Item, Outcome, Recall
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code import traces
from claude_mem.frontends.claude_code.event import workspace_of
from claude_mem.service import notices
from claude_mem.service.pool import Pool

if TYPE_CHECKING:
    from claude_mem.memory import Memory

INSTRUCTIONS = """\
Long-term memory of this project and this user, which outlasts the conversation.
- recall: before work on something that may have a rule or a history, and when the user refers to \
an earlier conversation. It also searches past conversations and commits, and given an episode's \
id (ep-…) it opens all of that one. The query rules-1 lists every rule and open task. \
Not for what a <memories> block has just told you.
- remember: unasked, as soon as a decision is settled, a root cause is found, or the user corrects \
you in a way that will hold; and when the user asks you to or gives a standing order. A private \
save needs no permission, and the user is shown it. Never for secrets, one-off orders, guesses, \
or what the code says itself.
- archive: when the user says to forget something, or that it no longer holds. If something else \
holds instead, use remember with supersedes.
- restore: to undo archive, or a remember that replaced the wrong memory.
A memory marked stale rests on code that has changed. Read that code, then remember it again with \
its cites if it holds, or supersede it. Of disputed ones, ask the user which holds."""
EPISODE_ID = re.compile(r"ep-[0-9a-f]{4,}")
RULES_PAGE = re.compile(r"rules-([1-9]\d{0,5})")
SURE = 1.4
"""Times the gate. A weaker match is too often wrong to learn from."""
BY_KEYWORDS = "Only keywords were searched, since the search model is not here yet."
UNUSED_SECONDS = 3_600
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
WRITES = ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)

Id = Annotated[str, Field(description="As it stands in the brackets of a memory's line.")]
Labels = list[str] | None


class Tools:
    """The tools. Their docstrings are what Claude reads about them."""

    def __init__(self, folder: Path, pool: Pool) -> None:
        self._folder = folder
        self._pool = pool

    def recall(
        self,
        query: Annotated[
            str,
            Field(
                description="The task or question in a sentence, an episode's id, "
                "or rules-1 for the list of all rules."
            ),
        ],
        loose: Annotated[
            bool, Field(description="Give the closest memories and past turns, however poor.")
        ] = False,
        call: Context | None = None,
    ) -> str:
        """Look up the rules and the past work that bear on a task, or open an episode."""
        with self._memory(call) as memory:
            if id := EPISODE_ID.fullmatch(query.strip()):
                return render_episode(memory.episode(id[0]))
            if page := RULES_PAGE.fullmatch(query.strip()):
                return _rules(memory, int(page[1]))
            memory, full = memory.without_download(), memory
            if loose:
                text = render_turns(
                    memory.build_prompt(memory.search(query)), memory.episodes(query)
                )
            else:
                # Where our hooks run, the briefing has given the standing memories.
                text = _with_the_best_named(memory.recall(query, standing=not _hooked_in(call)))
        text = text or "Nothing that is remembered bears on this."
        return text if memory is full else f"{text}\n{BY_KEYWORDS}"

    def remember(
        self,
        content: Annotated[
            str,
            Field(
                description="One statement that makes sense on its own: what holds, and why. "
                "In the user's language, and close to the user's words."
            ),
        ],
        cues: Annotated[
            Labels,
            Field(
                description="Always give three: requests or situations in which it will matter, "
                "in other words than its own. They are how it is found."
            ),
        ] = None,
        type: Annotated[
            Kind | None, Field(description="A constraint must hold, and a task is unfinished work.")
        ] = None,
        scope: Annotated[
            Literal["project", "private", "global"] | None,
            Field(
                description="private, the default, is for this user in this project. project is "
                "shared with the team through git: only if the user asks for that or gives the "
                "team a rule, and to renew or replace one of the team's. global is for this "
                "user's preferences in every project, and names no technology."
            ),
        ] = None,
        paths: Annotated[
            Labels, Field(description="Gitignore patterns, if it holds only for some files.")
        ] = None,
        tags: Annotated[Labels, Field(description="Entities and topics.")] = None,
        cites: Annotated[
            Labels,
            Field(
                description="The code that it rests on, as FILE:LINES, such as src/app.py:10-14. "
                "When that code changes, the memory is marked stale."
            ),
        ] = None,
        supersedes: Annotated[
            Labels, Field(description="The ids of memories that it makes untrue.")
        ] = None,
        guard: Annotated[
            dict[str, Any] | None,
            Field(
                description="Only if the user wants the rule enforced. It refuses what a change "
                'adds. {"edit": true}: any edit to its paths. "command": first words, as '
                '["npm install"]. "code": ast-grep patterns, as ["print($$$)"]. "text": RE2 '
                "expressions. The user is asked to approve it."
            ),
        ] = None,
        call: Context | None = None,
    ) -> str:
        """Keep something for later conversations. Answers with any memories that are like it."""
        with self._memory(call) as memory:
            older = [memory.get(id, scope=scope) for id in supersedes or ()]
            # Without a scope it is private, and so retires nothing that others rely on.
            spared = [old for old in older if not scope and old.scope != "private"]
            for old in (old for old in older if old not in spared):
                _require_consent(memory, old.id, call, shell.command("archive", old.id))
            outcome = memory.add(
                content,
                type=type,
                scope=scope or "private",
                cues=cues or (),
                paths=paths or (),
                tags=tags or (),
                guard=guard,
                cites=cites or (),
                supersedes=[old.id for old in older if old not in spared],
                source=BY_CLAUDE,
            )
            notices.leave_captured(self._workspace(call), [outcome], "Claude saved")
            verb = "Already known" if outcome.action == "duplicate" else "Remembered"
            lines = [f"{verb} as {as_data(str(outcome.id))} ({outcome.type}, {outcome.scope})."]
            if guard and (item := memory.get(str(outcome.id), scope=outcome.scope)).guard:
                lines += map(as_data, memory.try_guard(item.guard, item.paths).lines())
            lines += _retired(memory, outcome)
            lines += [
                as_data(f"{old.id} was not replaced. For that, give the scope {old.scope}.")
                for old in spared
            ]
            if outcome.spared:
                lines.append(as_data(f"Ask the user about this. {outcome.reason}"))
            alike = [id for id in outcome.similar if id not in outcome.spared]
            if similar := _items(memory, alike, outcome.scope):
                lines.append(
                    "These are like it. If it makes one untrue, call remember again with the same "
                    "content and that id in supersedes, or archive one of another scope:"
                )
                lines.append(memory.build_prompt(similar))
            if not cues and outcome.action != "duplicate":
                lines.append("It has no cues. Call remember again with three, to have it found.")
        return "\n".join(lines)

    def archive(self, id: Id, call: Context | None = None) -> str:
        """Forget a memory: it is no longer recalled. restore undoes this."""
        with self._memory(call) as memory:
            _require_consent(memory, id, call, shell.command("archive", id))
            item = memory.archive(id)
            return f"Archived this. restore brings it back.\n{memory.build_prompt([item])}"

    def restore(self, id: Id, call: Context | None = None) -> str:
        """Make an archived or replaced memory hold again."""
        with self._memory(call) as memory:
            _require_consent(memory, id, call, shell.command("restore", id))
            outcome = memory.restore(id)
            return "\n".join([as_data(f"It holds, as {outcome.id}."), *_retired(memory, outcome)])

    @contextmanager
    def _memory(self, call: Context | None) -> Iterator["Memory"]:
        """Opened late: by the first call, a hook has started the service and its model."""
        try:
            self._pool.trim(UNUSED_SECONDS)
            with self._pool.borrow(self._workspace(call)) as memory:
                yield memory
        except MemError as error:
            raise ToolError(as_data(str(error))) from error

    def _workspace(self, call: Context | None) -> Workspace:
        """It follows Claude into a worktree, as the hooks do."""
        for cwd in _hooked_in(call):
            return workspace_of(Path(os.fsdecode(cwd.encode())), self._folder)
        return Workspace.find(self._folder)


def create_server(folder: Path, pool: Pool) -> MCPServer:
    server = MCPServer("cmem", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = Tools(folder, pool)
    server.tool(annotations=READS, structured_output=False)(tools.recall)
    for tool in (tools.remember, tools.archive, tools.restore):
        server.tool(annotations=WRITES, structured_output=False)(tool)
    return server


def _hooked_in(call: Context | None) -> list[str]:
    """The folder in which one of our hooks saw this call, if one did."""
    return traces.working_folder(service_client.home_folder(), _id_of(call)).read()


def _require_consent(memory: "Memory", id: str, call: Context | None, command: str) -> None:
    """A client may have been told to allow all our tools, so only our hook's question counts."""
    was_asked = traces.questions(service_client.home_folder(), _id_of(call)).read()
    if not was_asked and (question := memory.question_about([id])):
        raise InputError(f"{question} That needs the user's permission. Ask them to run: {command}")


def _id_of(call: Context | None) -> str:
    return str(((call and call.request_context.meta) or {}).get("claudecode/toolUseId"))


def _with_the_best_named(recall: Recall) -> str:
    """Capture reads the first line, and makes the user's prompt a cue of that entry."""
    best = max(recall.relevant, key=lambda hit: hit.score, default=None)
    if best is None or best.score < SURE * (recall.gate or 0):
        return recall.text
    return f"The best match is {as_data(best.id)} ({best.type}, {best.scope}).\n{recall.text}"


def _rules(memory: "Memory", page: int) -> str:
    """All that a briefing may have had no room for, in the order that it takes them."""
    kinds = ("constraint", "preference", "task")
    rules = [item for item in memory.list() if item.pinned or item.paths or item.type in kinds]
    rules.sort(key=lambda item: (not item.pinned, bool(item.paths), -item.importance))
    text, rest = render_page(rules, page)
    more = f'\nFor the other {rest:,}, give the query "rules-{page + 1}".' if rest else ""
    return text + more or "There are no more rules."


def _retired(memory: "Memory", outcome: Outcome) -> list[str]:
    old = _items(memory, outcome.retired, outcome.scope)
    return ["It replaced this, which restore undoes:", memory.build_prompt(old)] if old else []


def _items(memory: "Memory", ids: list[str], scope: str) -> list[Item]:
    def item(id: str) -> Item:
        try:
            return memory.get(id, scope=scope)
        except NotFoundError:
            return memory.get(id)

    return list(map(item, ids))
