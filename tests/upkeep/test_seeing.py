"""Stats, the log, feedback and topics."""

import pytest

from benchmarks.stores import many_entries
from claude_mem import Memory
from tests.helpers import cmem, cmem_json, files_holding, ids, made_up, new_repo, write_entry

MONEY = "Invoice totals are integer cents."
SUBJECTS = {
    "database": [
        "Database migrations run before a deploy.",
        "The database is backed up before migrations.",
        "Database migrations are never edited.",
    ],
    "button": [
        "Every button has a visible focus ring.",
        "A primary button is blue, with a focus ring.",
        "A disabled button takes no focus.",
    ],
    "发票": ["发票金额保留两位小数。", "发票开出后金额不能修改。", "发票抬头和金额要一起校验。"],
}


def test_stats_count_entries_use_and_tokens(repo, memory):
    write_entry(repo, "money", MONEY)
    write_entry(repo, "office", "The office is in Leeds.")
    memory.add("Never push to main.", type="constraint", scope="private")
    for text in ("invoice totals", "invoice totals again", "write a haiku"):
        memory.recall(text)
    memory.recall("where is the office", dry_run=True)
    stats = memory.stats()
    assert (stats.by_type["fact"], stats.by_scope) == (2, {"project": 2, "private": 1, "global": 0})
    assert [(one.id, one.use.count) for one in stats.most_used] == [("money", 2)]
    assert ids(stats.never_used) == ["office"]
    assert [(day.recalls, day.answered) for day in stats.days] == [(3, 2)]
    assert stats.tokens_injected == sum(one.tokens for one in memory.log()) > 0
    assert "3, of which 2" in cmem(repo, "stats").stdout


def test_stats_show_what_claude_was_paid(claude, memory):
    memory.capture("hello there")
    assert memory.stats().tokens_spent == 750


def test_the_log_says_why_and_is_bounded_and_redacted(repo, home, monkeypatch):
    monkeypatch.setenv("CMEM_LOG_SIZE", "3")
    write_entry(repo, "money", MONEY)
    secret = made_up(36)
    with Memory.open(repo) as memory:
        for number in range(5):
            memory.recall(f"invoice totals {number}")
        memory.recall("a haiku about zebras")
        memory.recall(f"invoice totals, integer cents <private>zebra</private> ghp_{secret}")
    kept = cmem_json(repo, "log")
    assert [one["subject"][:16] for one in kept] == ["invoice totals 4", "", "invoice totals, "]
    assert files_holding(home, secret) == files_holding(home, "zebra") == []
    assert f"money  {MONEY}\n      keywords " in cmem(repo, "log").stdout


def test_forgetting_purges_every_log_that_tells_of_it(repo, home, tmp_path, memory):
    write_entry(repo, "money", MONEY)
    said = "Invoice totals are integer cents; remember the zebra ledger."
    memory.recall(said)
    memory.forget(memory.add("Remember the zebra ledger.").id)
    liking = memory.add("Likes giraffe jokes.", scope="global")
    with Memory.open(new_repo(tmp_path / "other")) as other:
        assert other.recall("tell giraffe jokes").relevant
    memory.forget(liking.id)
    assert files_holding(home, "zebra") == files_holding(home, "giraffe") == []


def test_feedback_moves_a_rank_for_one_person_and_outside_the_repo(repo, memory):
    for name in ("a", "b"):
        write_entry(repo, name, f"Invoice totals of kind {name}x are rounded.")
    files = {file: file.read_bytes() for file in repo.rglob("*.json")}
    assert ids(memory.search("invoice totals")) == ["a", "b"]
    assert cmem_json(repo, "feedback", "b")["feedback"] == 1
    assert ids(memory.search("invoice totals")) == ["b", "a"]
    with Memory.open(repo, user="ann") as anns:
        assert ids(anns.search("invoice totals")) == ["a", "b"]
    for _ in range(2):
        cmem(repo, "feedback", "b", "--not-useful")
    assert memory.search("invoice totals")[1].parts["feedback"] < 0
    assert {file: file.read_bytes() for file in repo.rglob("*.json")} == files


@pytest.mark.parametrize("by", ["words", pytest.param("meaning", marks=pytest.mark.model)])
def test_topics_group_by_subject_and_are_named_after_it(repo, memory, by):
    assert memory.topics() == []
    for number, content in enumerate(c for group in SUBJECTS.values() for c in group):
        write_entry(repo, f"e{number}", content)
    memory.reindex()
    topics = memory.topics(3)
    for word, statements in SUBJECTS.items():
        (topic,) = [topic for topic in topics if word in topic.label]
        assert sorted(item.content for item in topic.memories) == sorted(statements)
    assert "(3)\n- " in cmem(repo, "topics", "-n", 3).stdout


def sections(title):
    parts = (f"## {name}\n" + "\n\n".join(rules) for name, rules in SUBJECTS.items())
    return f"# {title}\n\n" + "\n\n".join(parts)


def test_an_imported_files_topics_are_named_without_what_all_its_rules_start_with(repo, memory):
    (repo / "guide.md").write_text(sections("Acme Shop Handbook"), encoding="utf-8")
    memory.import_files(repo / "guide.md")
    assert sorted(topic.label for topic in memory.topics(3)) == sorted(SUBJECTS)
    labels = [topic.label for topic in memory.topics(7)]
    assert (len(set(labels)), "acme" in str(labels).lower()) == (len(labels), False)


def test_topics_depend_on_the_words_alone(tmp_path):
    """Not on ids, nor on the order in which one process happens to keep a set."""
    statements = [one["content"] for one in many_entries(60).values()]
    seen = set()
    for seed, step in (("1", 1), ("2", -1)):
        repo = new_repo(tmp_path / seed)
        for number, content in enumerate(statements[::step]):
            write_entry(repo, f"e{number}", content)
        topics = cmem_json(repo, "topics", PYTHONHASHSEED=seed)
        seen.add(str([(t["label"], [one["content"] for one in t["memories"]]) for t in topics]))
    assert len(seen) == 1


def test_a_chinese_name_is_a_whole_word(repo, memory):
    for number, content in enumerate(("数据库要备份。", "先连数据库。", "别删数据库里的表。")):
        write_entry(repo, f"e{number}", content)
    assert memory.topics(1)[0].label.startswith("数据库,")
