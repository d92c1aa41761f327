"""The command line: serves stdio, or calls one tool and prints its data."""

import argparse
import json
import sys

import anyio

from assay_server.catalog import TOOLS
from assay_server.errors import ToolError
from assay_server.evidence import Store
from assay_server.families.unknowns import read_heads
from assay_server.server import serve


def main() -> None:
    tools = {tool.name: tool for tool in TOOLS}
    parser = argparse.ArgumentParser(
        prog="assay-server",
        description="Serve MCP on stdio or, given a tool, call it once and print its data.",
        epilog="""Example: assay-server inspect_wasm_artifact '{"path": "module.wasm"}'""",
    )
    parser.add_argument("--session", metavar="FILE", help="a saved session's unknowns")
    parser.add_argument("tool", nargs="?", choices=tools)
    parser.add_argument("arguments", nargs="?", type=json.loads, default={}, help="a JSON object")
    options, store = parser.parse_args(), Store()
    try:
        if options.session:
            store.unknowns = read_heads(options.session)
        if options.tool:
            print(json.dumps(tools[options.tool].call(options.arguments, store)))
        else:
            anyio.run(serve, store)
    except ToolError as error:
        sys.exit(json.dumps(error.failure))
