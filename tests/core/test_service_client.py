"""The hook's way to read and write JSON gives what `json` gives."""

import json
import subprocess
import sys

import pytest

from claude_mem.core import service_client

VALUES = [
    {"prompt": '金额 "quoted"\n\\ \U0001f600 \ud800', "files": [], "began": 1.5e9, "none": None},
    [True, False, -1, 10**30, float("inf"), {}, ("a", "tuple")],
    "",
]


@pytest.fixture(params=["the C half", "json alone"])
def _either_way(request, monkeypatch):
    if request.param == "json alone":
        monkeypatch.setattr(service_client, "_json", object())


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("value", VALUES)
def test_json_is_written_and_read_as_usual(value):
    text = json.dumps(value)
    assert service_client.encoded(value) == f"{text}\n".encode()
    for spaced in (text, f"{text}\r\n", f" {text}"):
        assert service_client.decoded(spaced) == json.loads(text)


@pytest.mark.parametrize("text", ["", "{", '{"a": }', '"open', "{} {}", "{}\f", '"\\x"'])
def test_bad_json_gets_the_usual_error_in_a_process_without_json(text):
    program = "import sys, claude_mem.core.service_client as c; c.decoded(sys.argv[1])"
    result = subprocess.run([sys.executable, "-c", program, text], capture_output=True, text=True)
    with pytest.raises(json.JSONDecodeError) as usual:
        json.loads(text)
    assert result.stderr.endswith(f"JSONDecodeError: {usual.value}\n")
