"""The state grade: the study's oracle looks at the files that a trial left."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.measure.receipts.conversation import Conversation
from assay.measure.receipts.store import load_payload
from assay.prepare.oracles.facts import ask_command
from assay.replies.difference import difference
from assay.spec.plans.templates import render
from assay.spec.study import State


def wrong_state(
    root: Path, state: State, context_in: Callable[[str], Json], conversation: Conversation
) -> str | None:
    with TemporaryDirectory() as temporary:
        context = context_in(temporary)
        _restore_files(conversation, Path(context["scratch"]).resolve())
        found = ask_command(root, state.command, context)
    return difference(render(state.expect, {"params": context["params"]}), found, "state")


def _restore_files(conversation: Conversation, folder: Path) -> None:
    folder.mkdir()
    for file in conversation.receipt.state:
        path = (folder / file.path).resolve()
        if not path.is_relative_to(folder):
            raise AssayError(f"the receipt names a file outside its folder, {file.path}")
        data = load_payload(conversation.folder, file)
        if data is None:
            path.mkdir()
        else:
            path.write_bytes(data)
            path.chmod(0o700 if file.executable else 0o600)
