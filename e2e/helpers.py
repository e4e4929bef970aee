"""What the tests with the real client share."""

from tests.messages_server import message


def tool_call(name, /, **arguments):
    block = {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}
    return message("", "tool_use") | {"content": [block]}
