"""The memory studies' knowledge graph, and their oracle."""

import json
from pathlib import Path
from typing import Any

KINDS = ("person", "project", "service", "document")


def write_graph(path: Path) -> None:
    """1,000 synthetic entities, in the memory server's own file format."""
    entities = (
        {
            "type": "entity",
            "name": f"entity-{n:04d}",
            "entityType": KINDS[n % 4],
            "observations": [f"joined in {1990 + n * 7 % 35}", f"works in room {n * 37 % 211}"],
        }
        for n in range(1000)
    )
    path.write_bytes("".join(json.dumps(entity) + "\n" for entity in entities).encode())


def look_up(path: Path, params: dict[str, Any]) -> dict[str, Any]:
    stored = {row["name"]: row for row in map(json.loads, path.read_text().splitlines())}
    keys = ("name", "entityType", "observations")
    return {"entities": [{key: stored[name][key] for key in keys} for name in params["names"]]}
