"""A case's facts: from `expect`, a built-in oracle, or the user's command or function."""

import json
from pathlib import Path

from assay.base.commands import run_tied
from assay.base.errors import AssayError
from assay.base.function_process import call_for_json
from assay.base.schema import Json, Schema
from assay.prepare import oracles
from assay.prepare.corpus.cache import artifact_of, is_absent, mismatch
from assay.spec.cohort import describe
from assay.spec.pins import Artifact
from assay.spec.plans.templates import render, render_text
from assay.spec.study import Case, Oracle


class Facts(Schema):
    facts: Json
    oracle: str
    """The digest of the oracle's code, settings and input."""


def find_facts(root: Path, study: str, case: Case, pin: Artifact | None) -> Json:
    if not case.oracle or case.trusts_baseline or is_absent(root, case, pin):
        return case.expect
    path = artifact_of(root, case, pin)
    try:
        found = ask(root, case.oracle, path, case.params)
    except AssayError as error:
        raise AssayError(f"The oracle of {study}/{case.name} failed: {error}") from None
    if path and pin and mismatch(path, pin):
        raise AssayError(f"The artifact '{case.artifact}' changed while its oracle read it.")
    return found | case.expect


def ask(root: Path, oracle: Oracle, path: Path | None, params: Json) -> Json:
    context = {"params": params, "artifact": path and describe(path)}
    if oracle.kind and path:
        return oracles.read(oracle.kind, path, render(oracle.params, context))
    if oracle.command:
        return ask_command(root, oracle.command, context)
    return _as_facts(call_for_json(root, str(oracle.python), path, params))


def ask_command(root: Path, command: list[str], context: Json) -> Json:
    return _as_facts(run_tied([render_text(word, context) for word in command], cwd=root))


def _as_facts(text: str) -> Json:
    try:
        found = json.loads(text)
    except ValueError as error:
        raise AssayError(f"it must give its facts as a JSON object ({error}).") from None
    if not isinstance(found, dict) or not found:
        raise AssayError("it must give its facts as a JSON object with at least one key.")
    # The output of `assay oracle` can be passed on as it is.
    return found["facts"] if isinstance(found.get("facts"), dict) else found
