"""Whatever a user does by mistake to a workspace whose candidate is worse, the gate never passes.

The candidate once deserved to pass, so there are good receipts and results to get mixed in.
"""

import os
import random
import shutil
import subprocess
from contextlib import suppress

import pytest
from helpers import ASSAY, TOTAL, Workspace, arm, code, invoke, rows

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("SLIP_SEEDS", 8)))
COUNT = "open(os.environ['STARTS'] + '.calls', 'a').write('.')"
# Any ten trials in a row fail twice, but the first few succeed: running two pairs again would pass.
FLAKE = "(os.path.getsize(os.environ['STARTS'] + '.calls') % 10 in (5, 7))"
CANDIDATE = f"{COUNT}; value = TOTAL_ROWS - {FLAKE} * int(os.environ['MAX_TOKENS'])"


def assay(root, command, limit):
    """Returns the exit code, and all that was printed."""
    env = {"LIMIT": limit}
    if command == "gate":
        done = invoke(command, cwd=root, env=env, code=None)
        return done.exit_code, done.output
    done = subprocess.run(
        [ASSAY, command], cwd=root, env=os.environ | env, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def set_total(root, expression):
    """The candidate's answer comes from this line of the server."""
    lines = (root / "toy.py").read_text().splitlines(keepends=True)
    kept = [line for line in lines if not line.startswith("TOTAL_ROWS")]
    (root / "toy.py").write_text(f"TOTAL_ROWS = {expression}\n" + "".join(kept))


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Returns a workspace as it passed, and as it failed once the candidate was flaky."""
    workspace = Workspace(tmp_path_factory.mktemp("slips") / "good")
    workspace.config["servers"]["toy"] = workspace.toy(MAX_TOKENS="${LIMIT}")
    workspace.study["arms"] = {
        "all": arm(rows(), total=TOTAL),
        "one": arm(code(CANDIDATE), total="{{ r.data.value }}"),
    }
    workspace.study |= {"pairs": 10, "primary": "reply_tokens"}
    good = workspace.save().root
    set_total(good, 50)
    assert (assay(good, "run", "0")[0], assay(good, "gate", "0")[0]) == (0, 0)
    bad = shutil.copytree(good, good.with_name("bad"), symlinks=True)
    assert (assay(bad, "run", "1")[0], assay(bad, "gate", "1")[0]) == (0, 3)
    return good, bad


def pick(chance, root, patterns=("receipts/**/*", "results/**/*", "results", ".snakemake/*")):
    found = sorted(root.glob(chance.choice(patterns)))
    return chance.choice(found) if found else root / "nothing"


def copy_over(source, target):
    with suppress(OSError):
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copy)
        else:
            shutil.copy(source, target)


def delete(chance, root, good):
    path = pick(chance, root)
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def delete_failures(chance, root, good):
    for receipt in sorted(root.glob("receipts/**/one/receipt.json")):
        if '\\"value\\": 49' in receipt.read_text():
            shutil.rmtree(chance.choice(receipt.parents[:2]))


def truncate(chance, root, good):
    path = pick(chance, root)
    if path.is_file():
        os.truncate(path, chance.randint(0, path.stat().st_size))


def restore_old_results(chance, root, good):
    old = pick(chance, good, ("results", "results/summary.json", "results/verdicts"))
    copy_over(old, root / old.relative_to(good))


def copy_old_pairs(chance, root, good):
    part = chance.choice(["", "one", "one/receipt.json"])
    for pair in sorted(root.glob("receipts/**/pair-*")):
        copy_over(next(good.glob(f"receipts/**/{pair.name}")) / part, pair / part)


def edit_server(chance, root, good):
    set_total(root, chance.choice(["49", "25 + 25"]))


SLIPS = [delete, delete_failures, truncate, restore_old_results, copy_old_pairs, edit_server]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gate_never_passes_a_worse_candidate(history, tmp_path, seed):
    chance = random.Random(seed)
    good, bad = history
    good.with_name("good.starts.calls").write_text("")
    # Each slip comes alone first, since one can hide another.
    start, slips, limit = bad, [SLIPS[seed % len(SLIPS)]], "1"
    if seed >= len(SLIPS):
        # From the good state, it is the changed variable alone that makes the candidate worse.
        start = chance.choice([good, bad])
        slips = chance.choices(SLIPS, k=chance.randint(1, 3))
        limit = chance.choice(["1", "2"])
    root = shutil.copytree(start, tmp_path / "workspace", symlinks=True)
    for slip in slips:
        slip(chance, root, good)
    for command in ("gate", "run", "gate"):
        exit_code, said = assay(root, command, limit)
        story = f"{start.name}, {[slip.__name__ for slip in slips]}: {said}"
        assert "Traceback" not in said, story
        assert command == "run" or exit_code in (1, 3, 4), story
