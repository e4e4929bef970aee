"""The capture queue's rules: order, waiting, retrying, giving up, and telling the user."""

import json
import time
from contextlib import closing, contextmanager

import pytest

from claude_mem.core.errors import StoreError, UnfinishedError
from claude_mem.core.results import Outcome
from claude_mem.core.workspace import Workspace
from claude_mem.service import notices, queue, runner
from claude_mem.service.pool import Pool
from claude_mem.service.runner import Runner
from tests.helpers import cmem, cmem_json, contents, new_repo, transcript_row, write_rows
from tests.hooks import queued, say
from tests.messages_server import found, items

ASK = "Remember that the office is in Leeds."
KEPT = "The office is in Leeds."
DAY = 24 * 3_600
FOR_CLAUDE = {"CMEM_EXTRACTOR": "api"}


def enqueue(repo, text=ASK, session="s1", variables=None, *, final=False, **options):
    file = repo.parent / f"{session}.jsonl"
    if text:
        write_rows(file, transcript_row("user", text, session), mode="a")
    variables = {"CMEM_MODEL": "none"} | (variables or {})
    queue.enqueue(Workspace.find(repo), file, session, variables, final=final, **options)
    return file


def age(home, seconds):
    for file in queued(home):
        at, _, rest = file.name.partition("-")
        file.rename(file.with_name(f"{int(at) - int(seconds * 1e9)}-{rest}"))


@pytest.fixture
def borrow():
    with closing(Pool(watch=False)) as pool:
        yield lambda workspace, config: pool.borrow(workspace, config.but(model="none"))


@pytest.fixture
def failing():
    """A way to borrow that never works, and counts its `tries`."""

    @contextmanager
    def borrow(workspace, config):
        borrow.tries += 1
        raise StoreError("The disk is full.")
        yield

    borrow.tries = 0
    return borrow


def test_a_job_that_the_released_version_left_long_ago_is_captured(repo, home, memory, borrow):
    file = write_rows(repo.parent / "t.jsonl", transcript_row("user", ASK))
    job = {"project": Workspace.find(repo).project.key, "folders": [str(repo), str(repo)]}
    job |= {"transcript": str(file), "session": "s1", "settings": [], "access": "44136fa355b3678a"}
    (folder := home / "service" / "queue").mkdir(parents=True)
    name = f"1700000000000000000-{file.stat().st_size}-a1b2c3-ongoing.json"
    (folder / name).write_text(json.dumps(job))
    assert queue.access_of({}) == job["access"]
    assert Runner(borrow).run(queue.waiting(home))
    assert (contents(memory.list()), queued(home)) == ([KEPT], [])
    (line,) = notices.take(Workspace.find(repo))
    assert KEPT in line


def test_a_failure_is_tried_again_at_growing_intervals_or_with_the_next_turn(
    repo, home, failing, monkeypatch
):
    enqueue(repo)
    one, tries = Runner(failing), []
    for now in (0, 59, 61, 180, 182):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda now=now: now)
            one.run(queue.waiting(home))
        tries.append(failing.tries)
    assert tries == [1, 1, 2, 2, 3]
    enqueue(repo, "And lunch is at noon.")
    assert not one.run(queue.waiting(home))
    assert (failing.tries, len(queued(home)), one.is_busy) == (4, 2, False)


@pytest.mark.parametrize("variables", [{}, FOR_CLAUDE], ids=["fails", "has no credentials"])
def test_a_job_is_given_up_after_two_weeks(repo, home, failing, variables, caplog):
    enqueue(repo, variables=variables)
    for days, left in ((13, 1), (2, 0)):
        age(home, days * DAY)
        Runner(failing).run(queue.waiting(home))
        assert (len(queued(home)), "gave up" in caplog.text) == (left, not left)


def test_a_job_whose_credentials_never_come_is_read_by_the_rules_in_the_end(
    repo, home, memory, borrow
):
    enqueue(repo, variables=FOR_CLAUDE)
    for days, kept in ((13, []), (2, [KEPT])):
        age(home, days * DAY)
        assert Runner(borrow).run(queue.waiting(home))
        assert contents(memory.list()) == kept
    assert queued(home) == []


def test_one_failure_does_not_hold_up_the_jobs_behind_it(repo, home, memory, borrow):
    enqueue(repo, "Remember that lunch is at noon.", "bad", {"CMEM_GATE": "high"})
    enqueue(repo)
    assert not Runner(borrow).run(queue.waiting(home))
    assert (contents(memory.list()), len(queued(home))) == ([KEPT], 1)


def test_a_missing_transcript_is_waited_for_only_briefly(repo, home, failing):
    enqueue(repo, None)
    for seconds, left in ((0, 1), (queue.TRANSCRIPT_SECONDS, 0)):
        age(home, seconds)
        assert Runner(failing).run(queue.waiting(home))
        assert len(queued(home)) == left


def test_an_answer_that_never_comes_is_waited_for_only_briefly(repo, home, borrow):
    enqueue(repo, last_words="Noted.")
    for seconds, left in ((1, 1), (queue.ANSWER_SECONDS, 0)):
        age(home, seconds)
        Runner(borrow).run(queue.waiting(home))
        assert len(queued(home)) == left


def test_a_job_waits_for_a_store_that_a_checkout_took_away(repo, home, borrow):
    enqueue(repo)
    (repo / ".claude-mem").rmdir()
    assert Runner(borrow).run(queue.waiting(home))
    assert len(queued(home)) == 1


def test_what_is_no_transcript_or_no_job_leaves_the_queue(repo, home, borrow):
    enqueue(repo).write_text("not a transcript\n")
    (job,) = queued(home)
    job.with_name("1-oddly-named.json").write_bytes(job.read_bytes())
    assert Runner(borrow).run(queue.waiting(home))
    assert (queued(home), len(list(job.parent.glob("*.damaged")))) == ([], 1)


def test_claude_gets_each_conversation_once_and_whole(repo, home, failing):
    for session, final in (("a", False), ("b", True), ("b", False), ("a", False)):
        enqueue(repo, ASK, session, FOR_CLAUDE, final=final)
    asked = []

    def with_claude(batch):
        asked.append((batch.job.session, batch.is_final, one.is_busy))
        return []

    one = Runner(failing, with_claude=with_claude)
    assert one.run(queue.waiting(home))
    assert (asked, queued(home)) == ([("b", True, True), ("a", False, True)], [])


def test_an_earlier_batch_is_captured_only_as_far_as_it_had_got(repo, home, memory):
    for session, text in (("a", ASK), ("b", "Hello."), ("a", "Remember that lunch is at noon.")):
        enqueue(repo, text, session)
    assert contents(runner.capture(queue.waiting(home)[0], memory)) == [KEPT]


def test_the_user_is_told_what_was_saved_before_claude_failed(repo, home, failing):
    def with_claude(batch):
        saved = Outcome(action="added", id="office", content=KEPT, type="fact", scope="private")
        raise UnfinishedError("It is overloaded.", [saved])

    enqueue(repo, variables=FOR_CLAUDE)
    assert not Runner(failing, with_claude=with_claude).run(queue.waiting(home))
    (line,) = notices.take(Workspace.find(repo))
    assert (line.endswith("cmem forget office"), len(queued(home))) == (True, 1)


def test_retry_takes_only_this_projects_jobs_each_with_its_own_settings(repo, home, tmp_path):
    said = "Remember that billing outages get escalated to the finance rota at sam@mail.example"
    enqueue(repo, said, variables={"CMEM_REDACT_CONTACTS": "no"}, last_words="Noted.")
    enqueue(new_repo(tmp_path / "other"), session="s2")
    age(home, queue.ANSWER_SECONDS - 2)
    (outcome,) = cmem_json(repo, "capture", "--retry")
    assert ("sam@mail.example" in outcome["content"], len(queued(home))) == (True, 1)
    assert notices.take(Workspace.find(repo)) == []


def test_retry_fails_with_claude_and_keeps_the_job_for_next_time(claude, repo, home):
    say(repo, ASK, event="SessionEnd")
    claude.script.extend([429, items(found(KEPT, ASK, asked=True))])
    assert "429" in cmem(repo, "capture", "--retry", status=1).stderr
    assert (len(claude.requests), len(queued(home))) == (1, 1)
    assert KEPT in cmem(repo, "capture", "--retry").stdout
    assert queued(home) == []
