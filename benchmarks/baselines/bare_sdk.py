"""The least that a trial can cost: the SDK alone makes its calls. Prints CPU seconds per trial."""

import sys
import time

import anyio
from mcp.client import Client
from mcp.client.stdio import StdioServerParameters, stdio_client


async def trials(count: int) -> None:
    server = StdioServerParameters(command=sys.argv[2], args=sys.argv[3:])
    for n in range(count):
        async with Client(stdio_client(server), mode="legacy") as client:
            await client.list_tools()
            await client.call_tool("rows", {"limit": 1 + n % 2})


anyio.run(trials, 2)  # whatever is imported on first use
began = time.process_time()
anyio.run(trials, int(sys.argv[1]))
print((time.process_time() - began) / int(sys.argv[1]))
