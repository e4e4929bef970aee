"""What a search must find to the letter, and what in any of its forms."""

import pytest

from claude_mem import Memory
from tests.helpers import ids, write_entry

with_and_without_model = pytest.mark.parametrize(
    "model", ["keywords", pytest.param("meaning", marks=pytest.mark.model)]
)
LOOKALIKES = [
    ("10.0.1.12", "10.0.1.12", "10.0.12.1"),
    ("172.16.1.12", "172.16.1.12:8443", "172.16.11.2"),
    ("192.168.4.7", "http://192.168.4.7/admin", "192.168.7.4"),
    ("3.11.2", "v3.11.2", "3.2.11"),
    ("v5.21", "5.21", "21.5"),
    ("8080:80", "8080:80", "80:8080"),
    ("fe80::a1:b2", "fe80::a1:b2", "fe80::b2:a1"),
    ("eu-west-1", "eu-west-1", "west-eu-1"),
    ("api.staging.internal", "api.staging.internal", "staging.api.internal"),
    ("blue-green", "blue-green", "green-blue"),
]


@with_and_without_model
def test_an_identifier_is_told_from_its_parts_in_another_order(repo, memory, model):
    for at, (_, right, wrong) in enumerate(LOOKALIKES):
        long = f"The build runner in the basement rack, behind the old coffee machine, has {right}."
        write_entry(repo, f"right{at}", long)
        write_entry(repo, f"wrong{at}", f"The queue is at {wrong}.")
    found = [memory.search(query)[0].id for query, _, _ in LOOKALIKES]
    assert found == [f"right{at}" for at in range(len(LOOKALIKES))]
    for prompt in ("what runs on 10.0.1.12?", "10.0.1.12上跑的是什么"):
        assert ids(memory.recall(prompt).relevant)[0] == "right0"


def test_its_parts_still_match_when_no_entry_has_the_whole(repo, memory):
    write_entry(repo, "python", "We build on Python 3.11.")
    assert ids(memory.search("3.11.9")) == ["python"]


@with_and_without_model
def test_an_id_finds_its_entry_first(repo, memory, model):
    for name in ("ops-7", "ADR_12", "staging", "发布窗口", "20260302-lunch-is-at-noon-kqfxwe"):
        write_entry(repo, name, f"Backups run at night, {len(name)} times.")
    write_entry(repo, "other", "Ops has 7 people, see ADR 12. Staging 的发布窗口 is at noon.")
    added = memory.add("Refunds go through the ledger.").id
    for query, wanted in {
        "ops-7": "ops-7",
        "OPS-7.json": "ops-7",
        "is ops-7 still true?": "ops-7",
        "看看ops-7还对不对": "ops-7",
        "adr_12": "ADR_12",
        "staging": "staging",
        "发布窗口": "发布窗口",
        "what does kqfxwe say": "20260302-lunch-is-at-noon-kqfxwe",
        "20260302-lunch": "20260302-lunch-is-at-noon-kqfxwe",
        added: added,
        added[-6:]: added,
    }.items():
        assert memory.search(query)[0].id == wanted, query
        assert wanted in ids(memory.recall(query).relevant), query


def test_an_id_is_found_by_its_end_whatever_word_that_begins_with(repo, memory):
    ends = [f"{word}x7q2"[:6] for word in ("hm", "hmm", "umm", "yes", "next", "step", "the", "why")]
    for end in ends:
        write_entry(repo, f"20260302-backups-{end}", f"Backups of shelf {ends.index(end)} are off.")
    found = [ids(memory.recall(end).relevant) for end in ends]
    assert found == [[f"20260302-backups-{end}"] for end in ends]


def test_a_word_in_a_prompt_is_no_id_and_filters_and_successors_hold(repo, memory):
    for name in ("staging", "7", "ops-7", "update"):
        write_entry(repo, name, "Backups run at night.")
    assert memory.search("update staging for 7 people") == []
    assert memory.search("ops-7", type="task") == []
    new = memory.add("Backups run at noon.", supersedes=["ops-7"])
    assert ids(memory.search("ops-7")) == [new.id]


def test_a_word_is_found_in_its_other_forms(repo):
    forms = [
        ("Миграции запускаются только вручную.", "миграция"),
        ("Новый сервер стоит в подвале.", "новая"),
        ("Отчёты уходят по пятницам.", "отчет"),
        ("Οι πληρωμές γίνονται κάθε Δευτέρα.", "πληρωμή"),
        ("किताबें सोमवार को आती हैं।", "किताब"),
        ("تعمل الخوادم في الليل", "خوادم"),
        ("Las migraciones son manuales.", "migración"),
        ("測試環境每週一重建。", "测试环境"),
        ("发票在月底开具。", "發票"),
    ]
    for at, (content, _) in enumerate(forms):
        write_entry(repo, f"n{at}", content)
    with Memory.open(repo) as memory:
        for at, (_, query) in enumerate(forms):
            assert ids(memory.search(query)) == [f"n{at}"], query
