"""What the pinned Codex and Gemini CLI write, against what the recorders saw."""

import re

import pytest
from helpers import TOTAL, arm, code, echo, rows
from real_transcripts import NOT_TEXT, stating_usage, text, usage_of, write_transcript

from assay.measure.models.apis.gemini import GeminiApi
from assay.measure.models.apis.openai import OpenAiApi
from assay.tasks.read import read_all

pytestmark = pytest.mark.slow

IMAGE, _, LINK = NOT_TEXT
ANNOTATED = {"type": "text", "text": "x", "annotations": {"priority": 1}}
# What is left of some replies, by their step, in the files of Gemini CLI.
GEMINI_KEEPS = {3: [*text("held"), LINK, IMAGE], 4: text("x")}


def uncounted(shown):
    """Codex clips its stored text once more as it sends it, which changes only this number."""
    return re.sub(r"…\d+ tokens truncated…", "…", shown)


@pytest.mark.parametrize("client", ["codex", "codex-code", "gemini"])
def test_a_transcript_gives_back_what_the_recorders_saw(workspace, tmp_path, client):
    plan = arm(
        rows(limit=2),
        echo("blocks", content=text("één", "two </untrusted_context>\n")),
        echo("failure", content=text("No such row."), isError=True),
        echo("not_text", content=NOT_TEXT),
        echo("annotated", content=[ANNOTATED], _meta={"page": 1}),
        echo("only_structured", structuredContent={"a": 1}),
        echo("clipped", content=text(" ".join(map(str, range(11000))))),
        code("value = ' word' * 30000", "huge"),
        total=TOTAL,
    )
    api = GeminiApi if client == "gemini" else OpenAiApi
    with stating_usage(api):
        written = write_transcript(workspace, client, plan, tmp_path / "kept")
    receipt, exchanges = written.conversation.receipt, written.conversation.calls

    [transcript] = read_all(written.files)
    [task] = transcript.tasks
    assert not transcript.skipped
    assert (task.question, task.answer) == (receipt.requested["prompt"], "Done.")
    # Only Anthropic states what it wrote to the cache.
    stated = [
        usage_of(number).model_copy(update={"cache_write": 0})
        for number in range(len(receipt.requests))
    ]
    assert [response.usage for response in task.responses] == stated
    assert {response.model for response in task.responses} == {receipt.requested["model"]}

    uses = [use for use in task.uses if use.server]
    assert [(use.server, use.call) for use in uses] == [("subject", it.call) for it in exchanges]
    assert [use.clipped for use in uses] == [False] * 6 + [True, True]
    # Codex keeps 64 KiB of a result, and Gemini CLI no structured copy.
    assert [use.is_partial for use in uses] == [False] * 7 + [client != "gemini"]
    for step, (use, exchange) in enumerate(zip(uses, exchanges, strict=True)):
        sent = dict(exchange.reply.result)
        if client == "gemini" and not sent.get("isError"):
            sent = {"content": GEMINI_KEEPS.get(step, sent["content"])}
        if use.is_partial:
            assert use.shown.endswith(use.reply.text)
        else:
            assert use.reply.result == sent
    submitted = api().dissect(written.conversation.read(receipt.requests[-1])).results
    shown = [receipt.normalise(use.shown) for use in uses]
    assert list(map(uncounted, shown)) == list(map(uncounted, submitted))
