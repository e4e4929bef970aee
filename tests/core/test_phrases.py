"""The notation of word lists."""

import re

import pytest

from claude_mem.core.phrases import Phrases


@pytest.mark.parametrize(
    ("phrases", "found_in", "missed_in"),
    [
        ("from now on, going forward", "Going Forward, test", "from now"),
        ("repo", "这个repo里", "report"),
        ("port", "the port", "report"),
        ("we/i decided", "I decided", "they decided"),
        ("don't/do_not ask", "do not ask", "not ask"),
        ("don't", "dont", "do"),
        ("we'll", "we’ll", "well"),
        ("*n't", "isn't", "client"),
        ("i [really/much] like", "I really much like", "I never like"),
        ("rule(s)", "rules", "ruler"),
        ("shar*", "sharing", "shade"),
        ("hm+", "Hmmm, no", "hmac"),
        ("hm+", "hm", "the HMM"),
        ("*ing", "going", "ping"),
        ("call * now", "call Sam now", "call Sam Lee now"),
        ("call (*) now", "call now", "call Sam, now"),
        ("forget ... rule", "forget it, that rule", "Forget it. That rule"),
        ("forget ... rule", "forget the rule", "forget the overrule"),
        ("no : wait", "no, wait", "no wait"),
        ("^ maybe", "(maybe so)", "so maybe"),
        ("right $", "is it right?!", "right 那里"),
        ("; never mind ;", "oh, never mind.", "I never mind."),
        ("; never mind ;", "never mind - go on", "never mind the gap"),
        ("nie/für mehr", "nie mehr", "knie mehr"),
        ("[请] go(了) now/现在", "go now", "go"),
        ("请 记住", "請記住", "請記得"),
        ("改 成/为", "改为三十", "改了"),
        ("别 * 总结", "别在最后总结", "别急，总结"),
        ("; 算了 ;", "用 tab 算了 不用了", "计算了"),
    ],
)
def test_a_phrase_is_found_only_as_it_is_written(phrases, found_in, missed_in):
    assert Phrases(phrases).search(found_in)
    assert not Phrases(phrases).search(missed_in)


def test_words_within_an_exception_do_not_count():
    team = Phrases("the team", unless="team lead")
    assert not team.search("ask the team lead")
    assert not team.match("the team lead")
    assert team.search("the team lead and the team").start() == 18
    assert team.sub("us", "the team, the team lead, the team") == "us, the team lead, us"


def test_a_list_of_another_alphabet_ignores_case_and_matches_whole_words():
    assert Phrases("нет", is_unicode=True).search("Нет, не так")
    assert not Phrases("нет", is_unicode=True).search("интернет")


def test_what_is_not_replaced_keeps_its_script():
    assert Phrases("以后").sub("", "以後都寫測試") == "都寫測試"


def test_a_phrase_may_have_to_follow_another():
    order = Phrases("fix, add", after="^ [please/now]")
    assert order.search("Now please fix it")[0] == "Now please fix"
    assert not order.search("a fix")


def test_lists_and_patterns_can_be_parts_of_one_another():
    number = Phrases(Phrases("one, two"), re.compile(r"\d+"))
    assert re.findall(rf"{number} cats", "two cats, 3 cats, no cats") == ["two cats", "3 cats"]
