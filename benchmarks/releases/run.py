"""Runs `assay diff` on pairs of published releases, and fails if it misjudges one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[1] / "cache/releases"
ASSAY = Path(sys.executable).with_name("assay")
# A fixture's commits have the same hashes for everyone.
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull} | {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in {
        "NAME": "Ines",
        "EMAIL": "ines@example.org",
        "DATE": "1700000000 +0000",
    }.items()
}


@dataclass(frozen=True)
class Pair:
    """An entry of pairs.yaml, which explains the fields."""

    server: str
    releases: list[str]
    change: str
    why: str
    exit: int
    findings: dict[str, list[str]] = field(default_factory=dict)

    @property
    def name(self):
        return f"{self.server}-{self.releases[1]}"


SERVERS = yaml.safe_load((HERE / "servers.yaml").read_text())
PAIRS = [Pair(**entry) for entry in yaml.safe_load((HERE / "pairs.yaml").read_text())]


def lay_out(server, folder):
    """Writes a server's fixtures, settings and calls afresh, and keeps its builds."""
    files = server.get("files", {})
    for top in {Path(name).parts[0] for name in files}:
        shutil.rmtree(folder / top, ignore_errors=True)
    settings = {f".assay/{name}.yaml": yaml.safe_dump(server[name]) for name in ("config", "calls")}
    for name, text in (files | settings).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    script = server.get("prepare", "")
    subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | GIT, check=True)


def judge(pair):
    """Returns what `assay diff --json` says of a pair, and keeps that beside the builds."""
    server, folder = SERVERS[pair.server], WORK / pair.server
    lay_out(server, folder)
    command = [ASSAY, "diff", "--json", *(server["package"] + each for each in pair.releases)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    (WORK / f"{pair.name}.json").write_text(done.stdout)
    if done.returncode not in (0, 1, 3) or not done.stdout:
        sys.exit(f"{pair.name}: the run broke, so there is no score.\n{done.stdout}{done.stderr}")
    return {"exit": done.returncode, "findings": json.loads(done.stdout)["findings"]}


def wrong_findings(pair, said):
    """Returns the findings that the label has and the report lacks, and the reverse but notes."""
    wanted = {(rule, tool) for rule, tools in pair.findings.items() for tool in tools}
    found = {(each["rule"], each["tool"] or ""): each["level"] for each in said["findings"]}
    grave = {finding for finding, level in found.items() if level != "note"}
    return [
        *(f"missing {rule} {tool}" for rule, tool in sorted(wanted - found.keys())),
        *(f"unexpected {rule} {tool}" for rule, tool in sorted(grave - wanted)),
    ]


def mistakes(pair, said):
    wrong_exit = [f"expected exit {pair.exit}"] if said["exit"] != pair.exit else []
    return wrong_exit + wrong_findings(pair, said)


def totals(results):
    harmful = [said["exit"] for pair, said in results if pair.change == "harmful"]
    others = [said["exit"] for pair, said in results if pair.change != "harmful"]
    return [
        f"Harmful that passed: {harmful.count(0)} of {len(harmful)}",
        f"Harmless held up: {len(others) - others.count(0)} of {len(others)}",
        f"Wrong findings: {sum(len(wrong_findings(*each)) for each in results)}",
        f"Judged as labelled: {sum(not mistakes(*each) for each in results)} of {len(results)}",
    ]


def main():
    known = {pair.name: pair for pair in PAIRS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of: {', '.join(known)}")
    names = parser.parse_args().names or list(known)
    if unknown := set(names) - known.keys():
        parser.error(f"there is no pair '{min(unknown)}'")
    results = []
    for name in names:
        pair = known[name]
        said = judge(pair)
        results.append((pair, said))
        verdict = "; ".join(mistakes(pair, said)) or "as labelled"
        print(f"{name:22} {pair.change:9} exit {said['exit']}, {verdict}", flush=True)
    print("", *totals(results), sep="\n")
    return any(mistakes(*each) for each in results)


if __name__ == "__main__":
    sys.exit(main())
