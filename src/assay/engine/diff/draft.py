"""A first calls file, from the catalogs. Only read-only tools are called unasked."""

from typing import Any

from assay.base.schema import Json
from assay.base.secrets import masked_json
from assay.spec.calls import read_only_tools
from assay.spec.editing import flow
from assay.spec.plans.templates import literal

OPENING = """\
# The calls that `assay diff` replays on both builds. Each key is a case, with its steps in order:
#
#   open-issue:
#     - {call: list_issues, args: {state: open}}
#     - {call: get_issue, args: {id: ISS-4821}}
"""
THE_REST = """\
# These tools are not called. To replay one, remove its # signs and fill in its arguments.
# It then runs at least six times, so give one that writes nothing but test data to work on.
"""


def draft(tools: list[Json]) -> str:
    """Returns a calls file for the baseline's tools. Each run checks their marks on both sides."""
    read_only = read_only_tools(tools)
    ready, rest = [], []
    for name, tool in {str(tool.get("name")): tool for tool in tools}.items():
        required = _required(tool)
        examples = {  # a default may be the server's own key, and this file is committed
            key: [each for each in _examples(schema) if masked_json(each, key) == each]
            for key, schema in required.items()
        }
        args = {key: (found or [_blank(required[key])])[0] for key, found in examples.items()}
        step = flow(literal({"call": name, "args": args} if args else {"call": name}))
        if name in read_only and all(examples.values()):
            ready.append(f"{flow(name)}:\n  if_read_only: true\n  plan:\n    - {step}\n")
        else:
            note = "" if name in read_only else "  # not marked read-only"
            rest.append(f"# {flow(name)}:{note}\n#   - {step}\n")
    return "\n".join([OPENING, *ready, *([THE_REST, *rest] if rest else [])])


def _part(schema: Json, key: str) -> Json:
    found = schema.get(key)
    return found if isinstance(found, dict) else {}


def _required(tool: Json) -> dict[str, Json]:
    """Returns the schema of each required argument, with the example that the tool gives of it."""
    schema = _part(tool, "inputSchema")
    names = schema.get("required")
    whole = next((each for each in _examples(schema) if isinstance(each, dict)), {})
    found = {}
    for name in map(str, names if isinstance(names, list) else []):
        given = {"examples": [whole[name]]} if name in whole else {}
        found[name] = _part(_part(schema, "properties"), name) | given
    return found


def _examples(schema: Json) -> list[Any]:
    listed = schema.get("examples")
    single = [schema[key] for key in ("example", "default", "const") if schema.get(key) is not None]
    return [*(listed if isinstance(listed, list) else []), *single]


def _blank(schema: Json) -> str:
    choices = schema.get("enum")
    if isinstance(choices, list):
        return f"<{' or '.join(map(str, choices[:5]))}>"
    return f"<{schema.get('type', 'value')}>"
