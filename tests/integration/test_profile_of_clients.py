"""The projection of a pinned CLI's own transcript, against the requests that the CLI made."""

import json
from unittest.mock import patch

import pytest
from helpers import TOTAL, arm, code, rows
from real_transcripts import write_transcript

from assay.cost.model_input import size_of
from assay.cost.profile import profile_of
from assay.measure.clients import ADAPTERS
from assay.spec.config import CLIENTS
from assay.tasks.read import read_all

pytestmark = pytest.mark.slow

TABLE = "value = [{'id': n, 'note': f'row {n} of the table'} for n in range(%d)]"
PLANS = {
    "one call": arm(rows(), total=TOTAL),
    "twelve calls": arm(*[code(TABLE % (20 * n + 5), f"r{n}") for n in range(12)]),
    "a clipped reply": arm(code(TABLE % 3000, "long"), rows(), total=TOTAL),
}


def counting(api):
    """Makes the scripted model a provider that bills each request for the text in it."""
    script = api.script
    counts = []

    def with_usage(turn, number, given):
        events = script(turn, number, given)
        count = size_of(given).tokens
        if api.provider == "anthropic":  # as real bills have it
            count = round(1.2 * count) + 50 * len(counts)
            events[0]["message"]["usage"]["input_tokens"] = count
        elif api.provider == "openai":
            events[-1]["response"]["usage"].update(input_tokens=count, total_tokens=count)
        else:
            events[-1]["usageMetadata"] = {"promptTokenCount": count, "totalTokenCount": count}
        counts.append(count)
        return events

    return patch.object(api, "script", with_usage), counts


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
@pytest.mark.parametrize("plan", PLANS)
def test_projected_input_is_near_what_the_provider_counted(workspace, tmp_path, client, plan):
    provider, counts = counting(ADAPTERS[CLIENTS[client].cli].api)
    with provider:
        written = write_transcript(workspace, client, PLANS[plan], tmp_path / "kept")
    profile = profile_of(read_all(written.files))
    print(client, plan, json.dumps(profile.json()["projected"]), counts, sum(counts))
    assert profile.billed.input_tokens == sum(counts)
    assert profile.projected.input_tokens == pytest.approx(sum(counts), rel=0.03)
    clipped = {one.tool for one in profile.clipped if one.client == client}
    assert clipped == ({"run"} if plan == "a clipped reply" else set())
