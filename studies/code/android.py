"""What cited Evidence supports in the Android studies."""

from operator import itemgetter
from typing import Any

Json = dict[str, Any]

PACKAGE, CLASSES = "inspect_android_package", "list_android_classes"
ENTRY = ("class_descriptor", "overload_index", "descriptor", "access")


def supported(cited: list[Json], params: Json) -> Json | str:
    """Each claim is tied to its own field. What several lists show counts once."""
    evidence = [data for data in cited if "operation" in data]
    results = {data["operation"]: data["result"] for data in evidence}
    # Even the claim that no class matches needs a list of classes.
    for operation in sorted({PACKAGE, CLASSES} - results.keys()):
        return f"no Evidence from {operation} is cited"
    if len({data["subject"]["sha256"] for data in evidence}) > 1:
        return "the cited Evidence is of different files"
    classes = {
        it["descriptor"]: it
        for data in evidence
        for it in data["result"].get("classes", ())
        if params["class_contains"] in it["descriptor"]
    }
    entries = {
        itemgetter(*ENTRY)(it)
        for data in evidence
        for it in data["result"].get("methods", ())
        if it["name"] == "onCreate" and it["class_descriptor"] in classes
    }
    return results[PACKAGE] | {
        "matches": [classes[descriptor] for descriptor in sorted(classes)],
        "on_create": [dict(zip(ENTRY, entry, strict=True)) for entry in sorted(entries)],
    }
