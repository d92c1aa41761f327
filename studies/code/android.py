"""What cited Evidence supports in the Android studies."""

from typing import Any

PACKAGE, CLASSES = "inspect_android_package", "list_android_classes"


def supported(cited: list[dict[str, Any]]) -> dict[str, Any] | str:
    """The package's own fields. Classes and methods must occur in some cited list."""
    evidence = [data for data in cited if "operation" in data]
    results: dict[str, dict[str, Any]] = {data["operation"]: data["result"] for data in evidence}
    # Even the claim that no class matches needs a list of classes.
    for operation in sorted({PACKAGE, CLASSES} - results.keys()):
        return f"no Evidence from {operation} is cited"
    if len({data["subject"]["sha256"] for data in evidence}) > 1:
        return "the cited Evidence is of different files"
    return results[PACKAGE]
