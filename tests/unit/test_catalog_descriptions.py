"""The argument names and the costliest descriptions that `assay catalog` shows."""

from assay.cost.profile.descriptions import Description, argument_names, costliest_descriptions

OWNER = {"type": "string", "description": "Who owns it"}  # one token a word, as all below
SEARCH = {
    "name": "search",
    "description": "Find all that you ask for",
    "inputSchema": {
        "properties": {
            "owner": OWNER,
            "description": {"default": {"description": "This is data and so it is never listed"}},
            "tags": {"items": {"anyOf": [{"properties": {"id": {"description": "Its name"}}}]}},
            "since": {"$ref": "#/$defs/Day"},
            "until": {"$ref": "#/$defs/Day"},
        },
        "$defs": {"Day": {"description": "A day of the year"}},
    },
}


def test_argument_names_are_the_outermost():
    assert argument_names(SEARCH) == ["owner", "description", "tags", "since", "until"]
    assert argument_names({"name": "odd", "inputSchema": []}) == []


def test_copies_add_up_and_a_shared_definition_counts_once():
    others = [{"name": name, "inputSchema": {"properties": {"owner": OWNER}}} for name in "ab"]
    tools = [SEARCH, *others, {"name": "mute", "description": ""}]
    expected = [
        Description("Who owns it", 9, ["search(owner)", "a(owner)", "b(owner)"]),
        Description("Find all that you ask for", 6, ["search"]),
        Description("A day of the year", 5, ["search(Day)"]),
        Description("Its name", 2, ["search(tags[].id)"]),
    ]
    assert costliest_descriptions(tools, 9) == expected
    assert costliest_descriptions(tools, 2) == expected[:2]
