"""Episodes over HTTP, on a real port."""

import re
from urllib.parse import quote

from claude_mem import Memory
from tests.frontends.http.helpers import (
    CAUSE,
    ORDERS,
    PROMPT,
    THUMBNAILS,
    bearer,
    texts,
)
from tests.helpers import (
    assistant,
    cmem,
    commit,
    contents,
    files_holding,
    git,
    transcript_row,
    user,
    write_rows,
)


def remember(api, dialogue, session, headers=None):
    """Gives the id of its episode."""
    api.post("/remember", json={"dialogue": dialogue, "session_id": session}, headers=headers)
    return api.get("/episodes", params={"session_id": session}, headers=headers).json()[0]["id"]


def listed(api, headers=None, **query):
    return [one["id"] for one in api.get("/episodes", params=query, headers=headers).json()]


def test_a_dialogue_is_kept_recalled_searched_shown_and_forgotten(api, tmp_path):
    empty = api.get("/revision").json()
    orders = remember(api, [turn | {"timestamp": "2020-01-01T09:00:00Z"} for turn in ORDERS], "a")
    thumbnails = remember(api, THUMBNAILS, "b")
    assert api.get("/revision").json() != empty
    assert api.get("/stats").json()["episodes"] == {"conversations": 2, "jobs": 2, "commits": 0}
    assert listed(api) == [thumbnails, orders]
    assert [listed(api, limit=1, offset=at) for at in range(3)] == [[thumbnails], [orders], []]
    assert listed(api, q="webhook", limit=1) == [orders]
    assert listed(api, q="webhook", session_id="b") == []
    for wrong in ({"limit": 0}, {"offset": -1}):
        assert api.get("/episodes", params=wrong).status_code == 422

    recall = api.post("/recall", json=PROMPT).json()
    assert ([one["id"] for one in recall["episodes"]], CAUSE in recall["text"]) == ([orders], True)
    assert api.get("/log").json()[0]["episodes"] == [orders]
    turns = api.get(f"/episodes/{orders}").json()["turns"]
    assert [user(turns[0]["text"]), assistant(turns[1]["text"])] == ORDERS

    assert [api.delete(f"/episodes/{orders}").status_code for _ in range(2)] == [200, 404]
    assert (listed(api), files_holding(tmp_path, "redelivers")) == ([thumbnails], [])


def test_only_a_whole_id_or_hash_names_an_episode(api, repo, memory):
    commit(repo, "Cache prices\n\nThe price query was a third of each page's time.")
    memory.learn()
    (id,), hash = listed(api), git(repo, "rev-parse", "HEAD").strip()
    for part in (id[:-1], id.removeprefix("ep-"), hash[:-1], "ep-"):
        asked = [("GET", part), ("DELETE", part), ("POST", f"{part}/share")]
        assert {api.request(how, f"/episodes/{at}").status_code for how, at in asked} == {404}
    assert api.get(f"/episodes/{hash}").json()["id"] == id
    assert api.delete(f"/episodes/{id}").json()["commit"] == hash
    assert listed(api) == []


def test_an_episode_becomes_an_entry(api, memory):
    id = remember(api, ORDERS, "a")
    share = f"/episodes/{id}/share"
    draft = api.post(share, json={"dry_run": True})
    assert (draft.status_code, CAUSE in draft.json()["content"], memory.list()) == (200, True, [])
    assert [api.post(share).status_code for _ in range(2)] == [201, 200]
    api.post(share, json={"content": "Keep slow work out of handlers.", "scope": "private"})
    assert {(item.scope, item.content, item.source["episode"]) for item in memory.list()} == {
        ("project", draft.json()["content"], id),
        ("private", "Keep slow work out of handlers.", id),
    }
    for body, status in [({"content": " "}, 400), ({"scope": "session"}, 422)]:
        assert api.post(share, json=body).status_code == status


def test_a_conversation_is_forgotten_with_its_entries(api, memory, tmp_path):
    session = "chat/7 ?#%"
    place = f"/sessions/{quote(session, safe='')}"
    remember(api, [*ORDERS, user("Remember that the office is in Leeds.")], session)
    other = remember(api, THUMBNAILS, "chat")
    would_go = api.delete(place, params={"dry_run": True}).json()
    assert texts(would_go) == contents(memory.list()) == ["The office is in Leeds."]
    assert listed(api, session_id=session) != []

    assert api.delete(place).json() == would_go
    assert listed(api) == [other]
    assert files_holding(tmp_path, "redelivers") == files_holding(tmp_path, "Leeds") == []
    assert api.delete("/sessions/").status_code == 400


def test_each_user_has_only_their_own_episodes(api, repo):
    ann, bo = (bearer(cmem(repo, "token", name, "--write").stdout) for name in ("ann", "bo"))
    owners, anns = remember(api, ORDERS, "a"), remember(api, ORDERS, "b", ann)
    for headers, own in [({}, [owners]), (ann, [anns]), (bo, [])]:
        assert listed(api, headers) == listed(api, headers, q="webhook", limit=1) == own
        told = api.post("/recall", json=PROMPT, headers=headers).json()
        assert ([one["id"] for one in told["episodes"]], CAUSE in told["text"]) == (own, bool(own))
        assert api.get("/stats", headers=headers).json()["episodes"]["jobs"] == len(own)
    for id in (owners, anns):
        asked = [("GET", id), ("DELETE", id), ("POST", f"{id}/share")]
        answers = [api.request(how, f"/episodes/{at}", headers=bo) for how, at in asked]
        assert {answer.status_code for answer in answers} == {404}
    for session in ("a", "b"):
        assert api.delete(f"/sessions/{session}", headers=bo).json() == []
    assert (listed(api), listed(api, ann)) == ([owners], [anns])


def test_a_user_needs_write_to_share_with_the_team(api, repo, memory):
    reader = bearer(cmem(repo, "token", "ann").stdout)
    share = f"/episodes/{remember(api, ORDERS, 'a', reader)}/share"
    assert api.get("/access").json() == {"user": None, "may_write": True, "project": "repo"}
    assert api.get("/access", headers=reader).json() == {
        "user": "ann",
        "may_write": False,
        "project": "repo",
    }
    assert api.post(share, headers=reader).status_code == 403
    assert api.post(share, json={"scope": "private"}, headers=reader).status_code == 201
    assert memory.list() == []
    writer = bearer(cmem(repo, "token", "ann", "--write").stdout)
    assert api.post(share, headers=writer).json()["scope"] == "project"
    assert len(memory.list()) == 1


def test_only_the_owner_is_told_where_a_conversation_resumes(api, repo, tmp_path):
    rows = [transcript_row(turn["role"], turn["content"], cwd=str(repo)) for turn in ORDERS]
    for name in (None, "ann"):
        with Memory.open(repo, user=name) as memory:
            memory.capture(write_rows(tmp_path / "s1.jsonl", *rows))
            (episode,) = memory.episodes()
            assert str(repo) in episode.resume
    place, ann = f"/episodes/{episode.id}", bearer(cmem(repo, "token", "ann").stdout)
    assert api.get(place).json()["resume"] == episode.resume
    for answer in [
        api.get("/episodes", headers=ann),
        api.get("/episodes?q=webhook", headers=ann),
        api.post("/recall", json=PROMPT, headers=ann),
        api.get(place, headers=ann),
        api.delete(place, headers=ann),
    ]:
        assert (episode.id in answer.text, tmp_path.name in answer.text) == (True, False)


def test_openapi_describes_episodes(api):
    described = api.get("/openapi.json")
    named = set(re.findall(r"#/components/schemas/(\w+)", described.text))
    new = {"Access", "Correction", "Episode", "EpisodeCounts", "Sharing", "Utterance"}
    assert new < named <= described.json()["components"]["schemas"].keys()
