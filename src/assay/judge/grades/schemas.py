"""Checks a trial's arguments and results against the schemas that the server advertised."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal
from uuid import UUID

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from assay.base.schema import Json
from assay.base.secrets import masked_start
from assay.measure.receipts.conversation import Conversation, Listing
from assay.replies.reply import Call

MOST_CHOICES = 12

Rejection = Literal["unstructured", "invalid", "format"]

# The TypeScript SDK checks formats. Each check here takes all that its own does.
FORMATS = FormatChecker(["date"])
FORMATS.checks("uuid", ValueError)(lambda value: not isinstance(value, str) or bool(UUID(value)))


@FORMATS.checks("date-time")
def _has_time_and_zone(value: object) -> bool:
    return not isinstance(value, str) or bool(re.search(r"\d:\d\d[\d.:]*[-+Zz]", value))


def schema_problems(conversation: Conversation) -> Iterator[str]:
    for index, exchange in enumerate(conversation.calls):
        advertised = _advertised(conversation.listings, index)
        name = exchange.call.tool
        if name in advertised:
            yield from _argument_problems(advertised[name], exchange.call)
        elif not conversation.missed_tools:
            yield f"the server has no tool {name} ({_choices(name, advertised)})"


def rejected_results(conversation: Conversation) -> Iterator[tuple[str, Rejection, str]]:
    """Yields the tool, kind and problem of each result that breaks the tool's output schema."""
    for index, exchange in enumerate(conversation.calls):
        name = exchange.call.tool
        schema = _advertised(conversation.listings, index).get(name, {}).get("outputSchema")
        reply = exchange.sent  # a reshape loosens the schema to fit what it delivers
        if not schema or reply is None or reply.error:
            continue
        if reply.structured is None:
            lack = f"a result of {name} lacks the structuredContent of its output schema"
            yield name, "unstructured", lack
        elif problem := _violation(schema, reply.structured):
            yield name, "invalid", f"a result of {name} breaks its output schema ({problem})"
        elif problem := _violation(schema, reply.structured, FORMATS):
            yield name, "format", f"a result of {name} breaks its output schema ({problem})"


def never_listed(named: set[str], conversation: Conversation) -> Iterator[str]:
    """Checks the tools that an arm names, which a server may add at any point of a trial."""
    if not conversation.listings or conversation.missed_tools:
        return
    listed = _advertised(conversation.listings, call_index=0)
    for name in sorted(named - listed.keys()):
        yield f"the server never listed the arm's tool {name} ({_choices(name, listed)})"


def _advertised(listings: list[Listing], call_index: int) -> dict[str, Json]:
    """Returns each tool as it was last listed before a call, or else as it was first listed after.

    The news of a tool can reach the client just after it has made its next call.
    """
    tools: dict[str, Json] = {}
    for listing in listings:
        for tool in listing.sent_tools:
            name = str(tool.get("name"))
            if listing.calls_before <= call_index or name not in tools:
                tools[name] = tool
    return tools


def _argument_problems(tool: Json, call: Call) -> Iterator[str]:
    schema = tool.get("inputSchema") or {}
    known = _properties(schema)
    takes_any = not known and isinstance(schema, dict) and "properties" not in schema
    unknown = [] if takes_any else sorted(call.args.keys() - known)
    for name in unknown:
        yield f"{call.tool} has no argument '{name}' ({_choices(name, known)})"
    if problem := _violation(schema, call.args):
        yield f"the arguments of {call.tool} break its input schema ({problem})"


def _choices(name: str, known: Collection[str]) -> str:
    """The nearest come first."""
    nearest = get_close_matches(name, sorted(known), n=MOST_CHOICES, cutoff=0)
    more = f" and {len(known) - len(nearest):,} more" if len(known) > len(nearest) else ""
    return f"choose from: {', '.join(nearest)}{more}" if known else "it has none"


def _violation(schema: Any, value: Any, formats: FormatChecker | None = None) -> str | None:
    try:
        error = best_match(_validator(json.dumps(schema), formats).iter_errors(value))
    except Exception as failure:  # a malformed schema can fail in any way
        return f"the schema cannot be used: {str(failure)[:100]}"
    return f"{error.json_path}: {masked_start(error.message, 150)}" if error else None


@lru_cache(maxsize=256)  # the cases of a study call the same tools
def _validator(schema_json: str, formats: FormatChecker | None) -> Validator:
    schema = json.loads(schema_json)
    # With an empty registry, no $ref is ever fetched.
    kind = validator_for(schema, Draft202012Validator)
    return kind(schema, registry=Registry(), format_checker=formats)


def _properties(schema: Any) -> set[str]:
    """Returns the argument names in a schema, through $ref, allOf and the like."""
    names: set[str] = set()
    with suppress(Exception):  # `_violation` reports a bad schema
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        parts = [schema]
        followed = set()
        while parts:
            part = parts.pop()
            if not isinstance(part, dict):
                continue
            names |= part.get("properties", {}).keys()
            for key in ("allOf", "anyOf", "oneOf"):
                parts += part.get(key, [])
            parts += [part.get("then"), part.get("else")]
            ref = part.get("$ref")
            if ref and ref not in followed:
                followed.add(ref)
                parts.append(resolver.lookup(ref).contents)
    return names
