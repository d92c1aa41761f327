"""Runs the accounting payloads under this host's method, and prints what was read.

Usage: python benchmarks/accounting.py [--json]
"""

import argparse
import json
import os
import sys
from pathlib import Path

import anyio

from assay.measure.supervisor.scratch import name_scratch
from assay.measure.supervisor.supervisor import Launch, Supervisor

PAYLOADS = Path(__file__).parents[1] / "tests/servers/payloads.py"
NAMES = ("idle", "spike", "daemon", "immortal", "three", "many", "unwaited", "eleven")


async def measure(supervisor: Supervisor, name: str) -> dict:
    await supervisor.begin(name_scratch(), {})
    process = await supervisor.spawn(Launch([sys.executable, "-S", str(PAYLOADS), name], {}, "/"))
    output = b""
    while b"end" not in output and (chunk := await process.stdout.read()):
        output += chunk
    resources = await supervisor.end(patient=True)
    for pipe in (process.stdin, process.stdout, process.stderr):
        pipe.close()
    return resources.model_dump() | {"reported": sum(map(float, output.split()[:-1]))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with Supervisor() as supervisor:
        results = {name: anyio.run(measure, supervisor, name) for name in NAMES}
    if options.json:
        print(json.dumps(results))
        return
    print(f"{supervisor.method}, user {os.getuid()}")
    print("| Payload | CPU s | As it reports | Peak MiB | Peak tasks |\n|---|--:|--:|--:|--:|")
    for name, it in results.items():
        cpu, peak, tasks = (it[key]["value"] for key in ("cpu_seconds", "peak_bytes", "peak_tasks"))
        print(f"| {name} | {cpu:.3f} | {it['reported']:.3f} | {peak / 2**20:.0f} | {tasks} |")


if __name__ == "__main__":
    main()
