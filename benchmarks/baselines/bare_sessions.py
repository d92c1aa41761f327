"""The least that a comparison can cost: one SDK session for each side, which makes each call."""

import sys

import anyio
from mcp.client import Client
from mcp.client.stdio import StdioServerParameters, stdio_client


async def side(cases: int) -> None:
    server = StdioServerParameters(command=sys.argv[2], args=sys.argv[3:])
    async with Client(stdio_client(server), mode="legacy") as client:
        await client.list_tools()
        for n in range(cases):
            await client.call_tool("rows", {"offset": n, "limit": 1 + n % 2})


for _ in ("base", "head"):
    anyio.run(side, int(sys.argv[1]))
