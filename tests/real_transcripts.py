"""Has a pinned CLI write its own transcript, under a scripted model."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from assay.engine.stages import try_arm
from assay.measure.drivers import cli
from assay.measure.receipts import store
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.format import Usage
from assay.spec.load import load

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5Er"
    "kJggg=="
)
NOT_TEXT = [
    {"type": "image", "mimeType": "image/png", "data": PIXEL},
    {"type": "resource", "resource": {"uri": "a://b", "text": "held"}},
    {"type": "resource_link", "uri": "a://c", "name": "c"},
]


@dataclass
class Written:
    files: list[Path]
    """The CLI's own transcripts, in a copy of its profile, so with their side files."""
    stream: Path
    """What the CLI printed."""
    conversation: Conversation
    """The trial's receipt: what the recorders saw."""


def text(*values):
    return [{"type": "text", "text": value} for value in values]


def usage_of(number):
    """Other figures for each request."""
    return Usage(
        input=1111 * (number + 1),
        cached=1000 * (number + 1),
        cache_write=100 * (number + 1),
        output=20 + number,
    )


def state_usage(api, events, usage):
    """Writes usage into a scripted response, as its provider would. Some output is reasoning."""
    if api.provider == "anthropic":
        events[0]["message"]["usage"] = {
            "input_tokens": usage.input - usage.cached - usage.cache_write,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": 1,  # a placeholder, as with the real API
        }
        events[-2]["usage"] = {"output_tokens": usage.output}
    elif api.provider == "openai":
        events[-1]["response"]["usage"] = {
            "input_tokens": usage.input,
            "input_tokens_details": {"cached_tokens": usage.cached},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 7},
            "total_tokens": usage.input + usage.output,
        }
    else:
        events[-1]["usageMetadata"] = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output - 7,
            "thoughtsTokenCount": 7,
        }


def stating_usage(api_class):
    """Has the scripted model, which states none, state `usage_of` each request."""
    script = api_class.script

    def with_usage(api, turn, number, model_input):
        events = script(api, turn, number, model_input)
        state_usage(api, events, usage_of(number))
        return events

    return patch.object(api_class, "script", with_usage)


def write_transcript(workspace, client, plan, folder):
    """Runs one trial of `plan`, an `arm(...)`, under `client:NAME`, and keeps it in `folder`."""
    workspace.study["arms"]["one"] = plan
    workspace.study["drivers"] = [f"client:{client}"]
    [cohort] = load(workspace.save().root).cohorts()
    files, printed = [], []
    capture, converse = cli.capture, cli.CliCaller._converse

    def copy_profile(adapter, home, secrets):
        shutil.copytree(home, folder / "home", symlinks=True)
        files.extend(sorted((folder / "home").glob(adapter.transcripts)))
        return capture(adapter, home, secrets)

    async def listen(caller, process):
        follow = caller.adapter.follow

        def note(ending, event):
            printed.append(json.dumps(event) + "\n")
            follow(ending, event)

        with patch.object(caller.adapter, "follow", note):
            await converse(caller, process)

    with (
        patch.object(cli, "capture", copy_profile),
        patch.object(cli.CliCaller, "_converse", listen),
        try_arm(cohort, "one") as (conversation, _, _),
    ):
        shutil.copytree(conversation.folder.parents[1], folder / "cohort")
        trial = folder.joinpath("cohort", *conversation.folder.parts[-2:])
    # A trial outside any cohort has no fingerprint, and a stored receipt is checked against it.
    (trial / store.RECEIPT).unlink()
    store.save(trial, conversation.receipt.model_copy(update={"cohort": "cohort", "sha256": ""}))
    (folder / "stream.jsonl").write_text("".join(printed))
    return Written(files, folder / "stream.jsonl", Conversation(trial, store.load(trial)))
