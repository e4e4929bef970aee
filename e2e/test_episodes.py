"""What one conversation settles, the next is sent, though nobody said "remember"."""

import json

from e2e.helpers import tool_call
from tests.hooks import eventually, queued
from tests.messages_server import message

CAUSE = "the gateway drops idle sockets after 55 seconds"
REQUEST = "The nightly invoice export hangs halfway. Find out why."
ANSWER = f"The invoice export hangs because {CAUSE}. I added a keepalive."
QUESTION = "Why did the nightly invoice export hang?"
FAILING = "echo 'ImportError: libpq.so.5: cannot open shared object file' >&2; exit 1"


def settle(client, prompt, *script, options=()):
    client.model.script.extend(script)
    sent = client.ask(prompt, *options)
    eventually(lambda: not queued(client.home))
    return sent


def test_a_root_cause_reaches_the_request_of_the_next_conversation(client):
    client.run("cmem", "install")
    settle(client, REQUEST, message(ANSWER))
    assert CAUSE in settle(client, "continue")
    # Another job, so that the cause cannot come with the hand-off.
    settle(client, "Write a haiku about autumn.", message("Red maple leaves fall on a cold pond."))
    unrelated = settle(client, "Give me a limerick about penguins.", message("A penguin in Perth."))
    assert (CAUSE in unrelated, "maple leaves" in unrelated) == (False, True)
    assert CAUSE in client.ask(QUESTION)
    assert client.run("git", "status", "--porcelain", ".claude-mem/entries").count("json") == 0


def test_the_first_conversation_after_installing_knows_the_past(client):
    settle(client, REQUEST, message(ANSWER))
    client.run("cmem", "install")
    (episode,) = eventually(lambda: json.loads(client.run("cmem", "episodes", "--json")))
    assert CAUSE in client.ask(QUESTION)
    assert episode["resume"].endswith(f"claude --resume {episode['session']}")
    assert REQUEST in client.ask("Go on.", "--resume", episode["session"])


def test_a_failing_command_is_told_how_it_was_solved_before(client):
    client.run("cmem", "install")
    allowed, solution = ["--allowedTools", "Bash"], "The image lacks libpq: use psycopg-binary."
    run = tool_call("Bash", command=FAILING)
    settle(client, "Get the build green.", run, message(solution), options=allowed)
    settle(client, "Write a haiku about autumn.", message("Red maple leaves fall on a cold pond."))
    settle(client, "Start the server.", run, options=allowed)
    assert [solution in str(request) for request in client.model.requests] == [False, True]


def test_a_private_save_needs_no_permission_and_is_shown_but_the_teams_is_asked_for(client):
    client.run("cmem", "install")
    client.model.script.extend(
        [
            tool_call("mcp__cmem__remember", content="Totals are in cents."),
            tool_call("mcp__cmem__remember", content="The office is in Leeds.", scope="project"),
        ]
    )
    options = ["--permission-mode", "default", "--output-format", "stream-json", "--verbose"]
    shown = client.run(client.program, "-p", "Go on.", *options)
    assert "Claude saved" in shown
    (item,) = json.loads(client.run("cmem", "list", "--json"))
    assert (item["content"], item["scope"]) == ("Totals are in cents.", "private")
