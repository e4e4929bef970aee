"""Calls the MCP server through the official client."""

import asyncio

from mcp import Client


def talk_to(server, *calls):
    """The text of each answer. An error's starts with "Error"."""

    async def run():
        async with Client(server) as client:
            return [(await client.call_tool(*call)).content[0].text for call in calls]

    return asyncio.run(run())
