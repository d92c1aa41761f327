"""Masking changes no count, grade or record's structure, and variables start cohorts."""

from base64 import b64encode
from unittest.mock import patch

import pytest
from helpers import TOTAL, arm, code, rows

from assay.judge.grades.masking import unless_masked
from assay.measure.receipts import store
from assay.measure.receipts.version_1 import first_release_variables
from assay.measure.trials import fingerprint
from assay.spec import cohort as cohorts
from assay.spec.load import load

ROOT = "/srv/builds/acme-orders/acme-orders/tests/data/v2"


def test_a_masked_path_gives_no_verdict_until_it_is_declared_no_secret(workspace, monkeypatch):
    monkeypatch.setenv("ROOT", ROOT)
    server = workspace.config["servers"]["toy"] = workspace.toy(DATA="${ROOT}")
    workspace.study["arms"] = {
        "relative": arm(code("value = ['tests/data/v2/a.csv'] * 200"), total=50),
        "absolute": arm(code("value = [os.environ['DATA'] + '/a.csv'] * 200"), total=50),
    }
    comparison = workspace.judge(pairs={"max": 20})
    assert (comparison.verdict, comparison.ratio) == ("inconclusive", None)
    assert (comparison.pairs_run, comparison.outlook) == (3, None)
    [warning] = [warning for warning in comparison.warnings if "masked" in warning]
    assert "ROOT was masked in a reply" in warning
    assert "not_secret" in warning
    trial = workspace.grades.trials[1]
    assert (trial.correct, trial.metrics["calls"]) == (None, 1)
    assert trial.metrics["reply_tokens"] is trial.metrics["task_cost"] is None
    assert workspace.receipt(trial)["masked_in"] == {"reply": ["ROOT"]}

    server["not_secret"] = ["ROOT"]
    declared = workspace.judge()
    assert declared.verdict == "costlier"
    assert declared.cohort != comparison.cohort


def test_one_arms_secret_fails_no_right_answer_in_either(workspace):
    workspace.config["servers"]["keyed"] = workspace.toy(SORT_KEY="of the table")
    workspace.attempt(arm(rows(), server="keyed", total=TOTAL))
    assert [trial.correct for trial in workspace.grades.trials] == [None, None]
    assert "SORT_KEY" in workspace.grades.trials[0].fault


@pytest.mark.parametrize(
    ("value", "correct"),
    [
        ("complete", True),
        ("resources", True),
        ("tools/call", None),
        ("structuredContent", None),
        ("2025-06-18", None),
        ('"jsonrpc"', None),
        ('": {"content', None),
    ],
)
def test_a_secret_that_is_a_word_of_the_record_spoils_nothing(workspace, value, correct):
    workspace.config["servers"]["toy"] = workspace.toy(A_KEY=value)
    trial = workspace.attempt(arm(rows(limit=1), total=TOTAL))
    assert (trial.status, trial.correct, trial.metrics["calls"]) == ("completed", correct, 1)
    assert workspace.receipt(trial)["protocol"] == "2025-06-18"
    assert workspace.grades.damaged == []


def test_a_secret_that_is_only_logged_changes_nothing(workspace):
    workspace.config["servers"]["toy"] = workspace.toy(API_KEY="hunter2hunter2")
    logs = (
        "key = os.environ['API_KEY']; print(key, file=sys.stderr); out(key.encode() + b'\\n'); "
        "send(method='notifications/' + key); open(key, 'w').close()"
    )
    trial = workspace.attempt(arm(code(logs), total=50))
    assert trial.correct
    assert trial.metrics["reply_tokens"]
    receipt = workspace.receipt(trial)
    assert set(receipt["masked_in"]) == {"stderr", "noise", "notification", "other"}
    assert "hunter2" not in str(receipt)


def test_a_secret_in_a_tools_name_is_not_taken_for_a_misspelling(workspace):
    workspace.config["servers"]["toy"] = workspace.toy(DEFAULT_KEY="list_rows")
    toy = workspace.root / "toy.py"
    toy.write_text(toy.read_text().replace('"rows"', '"list_rows"'))
    listing = arm({"call": "list_rows", "as": "r"}, total=TOTAL)
    workspace.study["arms"]["all"] = listing
    assert "DEFAULT_KEY was masked" in workspace.attempt(listing | {"tools": ["list_rows"]}).fault


def test_a_crash_is_a_failure_whatever_was_masked(workspace):
    workspace.config["servers"]["toy"] = workspace.toy(SORT_KEY="of the table")
    trial = workspace.attempt(arm(rows(), code("os._exit(1)", "end"), total=TOTAL))
    assert (trial.status, trial.correct, trial.metrics["reply_tokens"]) == ("crashed", False, None)


def test_a_receipt_that_says_only_that_it_was_masked_names_the_suspects(workspace, monkeypatch):
    monkeypatch.setenv("ROOT", ROOT)
    workspace.config["servers"]["toy"] = workspace.toy(SORT_KEY="row number", DATA="${ROOT}")
    workspace.study["arms"]["all"] = arm(rows(limit=0), total=TOTAL)

    def as_version_1(assessment, servers, agent, folder, receipt):
        receipt = receipt.model_copy(update={"masked": True, "masked_in": {}})
        return unless_masked(assessment, servers, agent, folder, receipt)

    with patch("assay.judge.grades.grader.unless_masked", as_version_1):
        trial = workspace.attempt(arm(rows(), total=TOTAL))
    assert workspace.grades.trials[0].correct
    assert trial.correct is None
    assert "ROOT or SORT_KEY was masked" in trial.fault


def test_a_run_leaves_no_form_of_a_secret_and_does_not_pass_the_gate(workspace, monkeypatch):
    monkeypatch.setenv("DSN", "postgres://u:FAKEone%2Fpw@db.invalid/x")
    server = workspace.config["servers"]["toy"] = workspace.toy(DB="${DSN}")
    server["args"].append("--api-token=FAKEtwo+/token")
    leak = (
        "import base64, urllib.parse as u; "
        "said = [sys.argv[1], u.unquote(u.urlsplit(os.environ['DB']).password)]; "
        "value = [[s, u.quote(s), base64.b64encode(s.encode()).decode()] for s in said]; "
        "print(value, file=sys.stderr)"
    )
    workspace.study["arms"]["one"] = arm(code(leak), total="{{ r.text }}")
    workspace.study["pairs"] = 1
    workspace.save().run()
    assert "--api-token and DSN were masked" in workspace.last.stdout
    workspace.invoke("gate", code=4)
    forms = [b"FAKE", b64encode(b"FAKEone/p"), b64encode(b"FAKEtwo+/")]
    for folder in ("receipts", "logs", "results", ".snakemake"):
        for file in (workspace.root / folder).rglob("*"):
            if file.is_file():
                assert not [form for form in forms if form in file.read_bytes()], file


def test_a_released_cohort_is_kept_until_a_variable_is_seen_to_change(workspace, monkeypatch):
    workspace.config["servers"]["toy"] = workspace.toy(MAX_TOKENS="${LIMIT}", DB="${DSN}")

    def cohort_with(limit, password):
        monkeypatch.setenv("LIMIT", limit)
        monkeypatch.setenv("DSN", f"postgres://u:{password}@db.invalid/x")
        return workspace.judge(pairs=1).cohort

    with patch.object(cohorts, "measured_variables", first_release_variables):
        released = cohort_with("5", "first-password")
    [cohort] = load(workspace.root).cohorts()
    (cohort.receipts / released / fingerprint.SEEN_AS).unlink()

    assert cohort_with("5", "first-password") == released
    assert cohort_with("5", "second-password") == released
    assert len(workspace.starts) == 2
    assert cohort_with("90000", "first-password") != released
    assert cohort_with("5", "first-password") == released
    assert store.pair_numbers(cohort.receipts / released) == [1]


def test_a_number_does_not_inherit_the_cohort_of_a_masked_value(workspace, monkeypatch):
    workspace.config["servers"]["toy"] = workspace.toy(MAX_TOKENS="${LIMIT}")
    found = []
    for limit in ("unlimited", "5", "unlimited"):
        monkeypatch.setenv("LIMIT", limit)
        found.append(workspace.judge(pairs=1).cohort)
    assert found[0] == found[2] != found[1]
