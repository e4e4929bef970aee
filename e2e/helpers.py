"""What the tests with the real client share."""

import json
import subprocess
import threading

from tests.helpers import PATIENCE, made_up
from tests.messages_server import message

STREAMING = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
ASKING = ["--permission-prompt-tool", "stdio", "--permission-mode", "default"]


def tool_call(name, /, **arguments):
    block = {"type": "tool_use", "id": f"toolu_{made_up(12)}", "name": name, "input": arguments}
    return message("", "tool_use") | {"id": f"msg_{made_up(12)}", "content": [block]}


def converse(client, prompts, decide=None):
    """In one process. `decide` answers each request for permission, given the tool's input."""
    waiting = iter(prompts)
    with subprocess.Popen(
        [client.program, "-p", *STREAMING, *ASKING],
        cwd=client.repo,
        env=client.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:

        def send(**fields):
            print(json.dumps(fields), file=process.stdin, flush=True)

        def go_on():
            if prompt := next(waiting, None):
                send(type="user", message={"role": "user", "content": prompt})
            else:
                process.stdin.close()

        (timer := threading.Timer(2 * PATIENCE, process.kill)).start()
        go_on()
        for event in map(json.loads, process.stdout):
            if event["type"] == "control_request":
                reply = {"subtype": "success", "request_id": event["request_id"]}
                reply["response"] = decide(event["request"]["input"])
                send(type="control_response", response=reply)
            elif event["type"] == "result":
                go_on()
        timer.cancel()
