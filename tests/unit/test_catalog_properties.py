"""Generated catalogs: no change is silent, no rewrite alarms, and "as wide" is true."""

from copy import deepcopy
from random import Random

import pytest
from catalogs import findings, gravest, shape, tool
from jsonschema import Draft202012Validator

from assay.judge.changes.catalog import catalog_changes, offer
from assay.judge.changes.catalog.schemas.graph import linked
from assay.judge.changes.catalog.schemas.width import gaps_between

WORDS = ("crate", "dock", "weight", "owner", "shelf", "batch", "price", "origin")
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 0.5, 2.5, "", "a", "b", "ab", "abc", "12"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]


def sentence(rng):
    return " ".join(rng.sample(WORDS, 5)).capitalize() + "."


def argument(rng, depth=2):
    """Returns a schema such as SDKs write."""
    kinds = [
        lambda: {"type": "string", "maxLength": rng.randint(5, 9), "default": "a"},
        lambda: {"type": "string", "pattern": "^[a-z]+$", "examples": ["ab"]},
        lambda: {"type": "string", "enum": rng.sample(WORDS, 3)},
        lambda: {"type": "integer", "minimum": 1, "maximum": rng.randint(2, 99)},
        lambda: {"type": ["boolean", "null"]},
        lambda: {"type": "array", "items": argument(rng, depth - 1)},
        lambda: {"anyOf": [argument(rng, depth - 1), {"type": "null"}]},
        lambda: {"oneOf": [arguments(rng, depth - 1, kind={"const": each}) for each in "xy"]},
        lambda: arguments(rng, depth - 1),
    ]
    return rng.choice(kinds if depth else kinds[:5])() | {"description": sentence(rng)}


def arguments(rng, depth=2, **tag):
    names = rng.sample(WORDS, 2)
    return shape([names[0], *tag], **{name: argument(rng, depth) for name in names}, **tag)


def catalog(rng):
    tools = [
        tool(
            name,
            description=sentence(rng),
            inputSchema=arguments(rng),
            outputSchema=arguments(rng, 1),
            annotations={"readOnlyHint": rng.random() < 0.5},
            _meta={"team": "docks"},
        )
        for name in ("find", "load")
    ]
    return {"tools": tools, "instructions": sentence(rng), "capabilities": {"tools": {"a": True}}}


def slots(value):
    """Yields each holder with each of its keys, at any depth."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def changed(value, rng):
    """Returns a copy in which one part is other, or gone."""
    value = deepcopy(value)
    holder, key = rng.choice(list(slots(value)))
    part = holder[key]
    if isinstance(part, dict | list) or rng.random() < 0.3:
        del holder[key]
    elif isinstance(part, str):
        holder[key] = rng.choice([each for each in (*TYPES, f"{part}x") if each != part])
    else:
        holder[key] = not part if isinstance(part, bool | None) else part + rng.choice([-1, 1])
    return value


@pytest.mark.parametrize("seed", range(8))
def test_any_one_change_is_a_finding(seed):
    rng = Random(seed)
    before = catalog(rng)
    for _ in range(25):
        after = changed(before, rng)
        assert findings(offer(**before), offer(**{"tools": []} | after)), after


def subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    inner += [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, [])]
    for each in (*inner, *([schema["items"]] if "items" in schema else [])):
        yield from subschemas(each)


def rewrite(root, rng):
    """Spells one part otherwise, in place."""
    node = rng.choice(list(subschemas(root))[1:])
    old = dict(node)
    match rng.randrange(8), old:
        case 0, _:
            name = f"Part{len(root.setdefault('$defs', {}))}"
            root["$defs"][name] = old
            new = {"$ref": f"#/$defs/{name}"}
        case 1, _:
            new = {"allOf": [old]}
        case 2, _:
            new = dict(reversed(old.items())) | {"title": "Part"}
            root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
        case _, {"type": list(kinds), **rest}:
            new = rest | {rng.choice(["anyOf", "oneOf"]): [{"type": each} for each in kinds]}
        case 3, {"enum": values, **rest}:
            new = rest | {"anyOf": [{"const": each} for each in values]}
        case _, {"const": value, **rest}:
            new = rest | {"enum": [value]}
        case _, {"type": "integer", "minimum": least, **rest}:
            new = rest | {"type": "integer", "exclusiveMinimum": least - 1}
        case 4, {"properties": _}:
            new = old | {"additionalProperties": False}
        case _:
            new = old | {key: old[key][::-1] for key in old.keys() & {"enum", "required", "anyOf"}}
    node.clear()
    node.update(new)


@pytest.mark.parametrize("seed", range(40))
def test_chains_of_equivalent_rewrites_are_notes(seed):
    rng = Random(seed)
    before = catalog(rng)["tools"]
    after = deepcopy(before)
    for _ in range(20):
        rewrite(rng.choice(after)[rng.choice(["inputSchema", "outputSchema"])], rng)
    assert gravest(before, after) == gravest(after, before) == "note"


def any_schema(rng, depth=2):
    """Every object names the keys that `any_value` uses, as only named keys are promised."""

    def inner():
        return any_schema(rng, depth - 1)

    keywords = [
        lambda: {"type": rng.sample(TYPES, rng.randint(1, 3))},
        lambda: {"enum": rng.sample(SCALARS, 3)},
        lambda: {rng.choice(["minimum", "exclusiveMinimum", "maximum"]): rng.choice([0, 1, 2.5])},
        lambda: {rng.choice(["minLength", "maxLength", "minItems", "maxItems"]): rng.randint(1, 2)},
        lambda: {rng.choice(["minProperties", "maxProperties", "multipleOf"]): rng.randint(1, 2)},
        lambda: {"pattern": rng.choice(["^a", "b$"])},
        lambda: {"required": [rng.choice("ab")], "uniqueItems": rng.random() < 0.5},
        lambda: {"dependentRequired": {"a": ["b"]}},
        lambda: {"properties": {"a": inner(), "b": inner()}},
        lambda: {"patternProperties": {"^a": inner()}, "additionalProperties": inner()},
        lambda: {rng.choice(["items", "not", "contains", "additionalProperties"]): inner()},
        lambda: {"propertyNames": inner(), "dependentSchemas": {"a": inner()}},
        lambda: {rng.choice(["anyOf", "oneOf", "allOf", "prefixItems"]): [inner(), inner()]},
        lambda: {"if": inner(), "then": inner(), "else": inner()},
    ]
    chosen = rng.sample(keywords if depth else keywords[:8], 2)
    return {key: value for each in chosen for key, value in each().items()}


def any_value(rng, depth=2):
    kind, size = rng.randrange(3) if depth else 0, rng.randint(0, 2)
    if kind == 1:
        return [any_value(rng, depth - 1) for _ in range(size)]
    return (
        {k: any_value(rng, depth - 1) for k in rng.sample("ab", size)}
        if kind
        else rng.choice(SCALARS)
    )


@pytest.mark.parametrize("seed", range(4))
def test_as_wide_and_witnesses_agree_with_jsonschema(seed):
    rng = Random(seed)
    values = [{"v": each} for each in (*SCALARS, *(any_value(rng) for _ in range(80)))]
    proofs = refusals = 0
    for _ in range(60):
        schema = any_schema(rng)
        other = changed(schema, rng)
        if not Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(other):
            continue
        for pair in ((schema, other), (other, schema)):
            sides = [shape(v=each) for each in pair]
            old, new = map(Draft202012Validator, sides)
            if not gaps_between(*map(linked, sides)) and _names_both(pair[0]):
                proofs += 1
                assert not [v for v in values if old.is_valid(v) and not new.is_valid(v)], pair
            for edit in catalog_changes(*([offer([tool(inputSchema=s)])] for s in sides)).edits:
                if edit.witness is not None:
                    refusals += 1
                    assert old.is_valid(edit.witness), pair
                    assert not new.is_valid(edit.witness), pair
    assert min(proofs, refusals) >= 10


def _names_both(schema):
    return all(len(holder[key]) == 2 for holder, key in slots(schema) if key == "properties")
