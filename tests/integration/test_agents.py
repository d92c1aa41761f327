"""The `agent:` path of each real CLI, against a provider with known usage."""

import json
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import requests
from helpers import ASSAY
from upstream import CACHED, INPUT, OUTPUT, planted_in

from assay.base.errors import AssayError
from assay.base.secrets import Secrets
from assay.cost.usage import usage_mismatch
from assay.judge.grades.answer import spoken_answer
from assay.measure.clients import ADAPTERS
from assay.measure.drivers.callers import budget_of
from assay.measure.drivers.capture import capture
from assay.measure.models.budget import OverBudget
from assay.measure.receipts.format import Receipt
from assay.spec.load import load


@pytest.mark.parametrize(
    ("cli", "responses", "answered", "dollars"),
    [
        ("codex", 3, "gpt-5.5", 700 * 5 + 300 * 0.5 + 50 * 30),
        ("claude", 2, "claude-sonnet-5-6", 600 * 2 + 100 * 2.5 + 300 * 0.1 + 50 * 10),
        ("gemini", 2, "gemini-2.5-pro", 700 * 7 + 300 * 1 + 50 * 9),
    ],
)
def test_known_usage_gives_exactly_the_known_totals(
    workspace, upstream, cli, responses, answered, dollars
):
    workspace.config["prices"] = {"gemini-2.5-pro": {"input": 7, "cache_read": 1, "output": 9}}
    comparison = workspace.judge(drivers=[f"agent:{cli}"])
    for trial, followed in zip(workspace.grades.trials, (True, False), strict=True):
        assert (trial.correct, trial.plan_followed, trial.models) == (True, followed, [answered]), (
            trial.fault
        )
        names = ("input_tokens", "cached_input_tokens", "uncached_input_tokens", "output_tokens")
        expected = [responses * it for it in (INPUT, CACHED, INPUT - CACHED, OUTPUT)]
        assert [trial.metrics[name] for name in names] == expected
        assert trial.metrics["cost_usd"] == pytest.approx(responses * dollars / 1e6)
        receipt = Receipt(**workspace.receipt(trial))
        assert (receipt.ending.usage.input, trial.usage_mismatch) == (responses * INPUT, None)
        assert not Path(f"{receipt.scratch}-client").exists()
    assert (comparison.metric, comparison.ratio) == ("input_tokens", 1)
    assert ADAPTERS[cli].spell("rows") in receipt.requested["prompt"]
    assert "50" not in receipt.requested["prompt"]
    first = upstream.requests[0][1]
    if cli == "gemini":  # Google refuses a level on 2.5, and a level beside a budget
        thinking = first["generationConfig"]["thinkingConfig"]
        assert (thinking["thinkingBudget"], thinking.get("thinkingLevel")) == (24576, None)
    else:
        assert first["reasoning" if cli == "codex" else "output_config"]["effort"] == "high"
    if cli == "codex":
        assert "x-codex-turn-state: turn-1" in upstream.requests[1][0]
    assert all("dummy" not in headers for headers, _ in upstream.requests)
    assert planted_in(workspace.root) == []

    [kept] = receipt.captures
    text = kept.text or next(workspace.root.rglob(kept.sha256)).read_text()
    assert text.count('"type": "usage"') == responses
    assert "row number 7" in text
    assert not re.search("How many rows|Private aside|There are", text)

    receipt.ending.usage.cached += 1
    assert "the client says" in usage_mismatch(receipt)


@pytest.mark.slow
def test_a_timeout_keeps_the_usage_seen(workspace, upstream):
    upstream.faults = {4: "hang"}
    workspace.judge(limits={"seconds": 8})
    trial = workspace.grades.trials[1]
    assert (trial.status, trial.metrics["input_tokens"]) == ("timed_out", 2 * INPUT)
    assert "input_tokens" in trial.lower_bounds


def test_budgets_hold_across_runs(workspace, upstream):
    workspace.judge(budget={"trial": {"tokens": 1500}, "study": {"tokens": 10**6}})
    spent = [(it.status, it.correct, it.metrics["input_tokens"]) for it in workspace.grades.trials]
    assert spent == [("over_budget", False, INPUT)] * 2
    comparison = workspace.judge(
        pairs=9, budget={"trial": {"tokens": 9000}, "study": {"tokens": 5500}}
    )
    assert "budget is spent" in comparison.stopped
    assert (comparison.pairs_run, len(upstream.requests)) == (0, 5)


def test_parallel_jobs_share_one_budget(workspace, upstream):
    workspace.study["budget"]["study"] = {"tokens": 1000}
    cohort = load(workspace.save().root).cohorts()[0]

    def admitted(_):
        try:
            return bool(budget_of(cohort).reserve(400))
        except OverBudget:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(admitted, range(40))) == 10


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda it: it.study.pop("budget"), "needs a budget"),
        (lambda it: it.study.update(strict=True, primary="seconds"), "to bound seconds"),
        (lambda it: it.config["agents"]["claude"].update(key_variable="UNSET"), "its key in UNSET"),
        (lambda it: it.study["arms"]["one"]["tools"].append("rowz"), "Did you mean 'rows'"),
        (
            lambda it: (
                it.config["agents"]["claude"].update(model="unheard-of")
                or it.study["budget"].update(trial={"dollars": 1})
            ),
            "No price is known",
        ),
    ],
)
def test_what_stops_before_any_request(workspace, upstream, change, words):
    change(workspace)
    with pytest.raises(AssayError, match=words):
        workspace.judge()
    assert (upstream.requests, workspace.receipts) == ([], [])


@pytest.mark.slow
def test_a_refused_key_stops_the_whole_run(workspace, upstream):
    workspace.study |= {"drivers": ["agent:claude", "agent:codex"], "pairs": 3}
    workspace.save().run(code=1, env={"TEST_KEY": "planted-key-wrong"})
    assert "key_refused" in workspace.last.stderr
    assert len(upstream.requests) == 1
    assert planted_in(workspace.root) == []


def test_an_expected_value_in_the_prompt_is_flagged(workspace, upstream):
    workspace.study["arms"]["one"]["guidance"] = "It is probably 50."
    assert "The prompt of one holds the expected value of total." in workspace.judge().warnings


def test_a_secret_that_the_model_says_reaches_its_client_but_no_grade(workspace, upstream):
    workspace.config["servers"]["toy"] = workspace.toy(SORT_KEY="There are")
    workspace.judge()
    trial = workspace.grades.trials[0]
    assert workspace.receipt(trial)["masked_in"]["final_message"] == ["SORT_KEY"]
    assert (trial.correct, trial.metrics["context_tokens"]) == (None, None)
    assert trial.metrics["input_tokens"] == 2 * INPUT  # the provider counted the real text


@pytest.mark.slow
def test_no_secret_is_seen_or_left_even_after_a_kill(workspace, upstream):
    upstream.faults = {2: "hang"}
    run = subprocess.Popen([ASSAY, "run"], cwd=workspace.save().root, start_new_session=True)
    assert upstream.hanging.wait(200)
    family = psutil.Process(run.pid).children(recursive=True)
    inside = [it.environ() for it in family if "/assay-" in it.environ().get("HOME", "")]
    assert {"STARTS", "ANTHROPIC_API_KEY"} <= set().union(*inside)
    assert "planted" not in str(inside)
    url = next(it["ANTHROPIC_BASE_URL"] for it in inside if "ANTHROPIC_BASE_URL" in it)
    assert requests.post(f"{url}/v1/messages", json={}, timeout=9).status_code == 401

    time.sleep(0.3)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    psutil.wait_procs(family, timeout=20)
    assert not [it["HOME"] for it in inside if Path(it["HOME"]).exists()]
    assert planted_in(workspace.root) == []
    workspace.judge()
    first = workspace.grades.trials[0]
    assert (first.status, first.metrics["input_tokens"]) == ("interrupted", 2 * INPUT)
    assert planted_in(workspace.root) == []


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ('{"a": {"b": 1}}', {"a": {"b": 1}}),
        ('First {"a": 1}, but really {"a": "}"}.', {"a": "}"}),
        ('```\n{"a": 1}\n```\nUnlike {"a": 2}.', {"a": 1}),
        ('{"a": {"b": 1}, oops}', None),
        ("Fifty.", None),
    ],
)
def test_the_answer_in_prose(message, answer):
    found = spoken_answer(message)
    assert found == answer if answer else "no JSON object" in found.reason


def test_capture_counts_malformed_lines_and_refuses_links(tmp_path):
    file = tmp_path / ".gemini/tmp/work/chats/session-1.jsonl"
    file.parent.mkdir(parents=True)
    record = {
        "type": "gemini",
        "id": "a",
        "thoughts": "private",
        "tokens": {"input": 5, "who": "me"},
    }
    file.write_text(f"{json.dumps(record)}\n{{cut\n[]\n{json.dumps(record)}\n")
    entry, data = capture(ADAPTERS["gemini"], tmp_path, Secrets())
    assert json.loads(data) == {"type": "usage", "response": "a", "usage": {"input": 5}}
    assert entry.malformed == 2
    file.with_name("session-2.jsonl").symlink_to(file)
    assert "symbolic link" in capture(ADAPTERS["gemini"], tmp_path, Secrets())[0].unavailable


@pytest.mark.slow
def test_paid_trials_are_replaced_only_on_request(workspace, upstream):
    workspace.judge()
    workspace.study["cases"][0]["expect"]["colour"] = "red"
    asked = len(upstream.requests)
    told = "would replace 2 paid trials. These have changed: prompts"
    assert told in workspace.save().assay("run", "-n").stdout
    assert workspace.run(code=1) == 0
    assert told in workspace.last.stderr and "--replace-paid" in workspace.last.stderr
    assert len(upstream.requests) == asked

    workspace.run("--replace-paid")
    assert len(workspace.receipts) == 4
    workspace.study["pairs"] = 2
    workspace.save().run()
    assert len(workspace.receipts) == 6
