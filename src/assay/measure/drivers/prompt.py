"""The prompt: the question, the arm's guidance and the answer's shape. Never an expected value."""

import json
import re
from collections.abc import Iterator
from typing import Any

from assay.base.schema import Json
from assay.measure.clients import ADAPTERS, adapter_of
from assay.measure.receipts.format import SCRATCH
from assay.spec.cohort import Cohort
from assay.spec.grading import CITATIONS, LIMITATIONS
from assay.spec.metrics import Cli
from assay.spec.plans.templates import render_text
from assay.spec.study import Case, Study

TYPES = {bool: "<true or false>", int: "<number>", float: "<number>", str: "<string>"}


def prompt(cohort: Cohort, arm: str, scratch: str = SCRATCH, cli: Cli | None = None) -> str:
    """`cli` spells the tools' names. By default it is the driver's own."""
    declared = cohort.study.arms[arm]
    context = cohort.context(scratch)
    parts = [
        render_text(text, context).strip() for text in (cohort.study.question, declared.guidance)
    ]
    if declared.guided:
        spell = (ADAPTERS[cli] if cli else adapter_of(cohort.driver)).spell
        tools = declared.tools or []
        names = ", ".join(spell(tool, tools) for tool in tools)
        parts.append(
            f"Your tools are exactly: {names}. If you must look them up, use these exact names."
        )
    shape = _shape(cohort.study, cohort.case, cohort.names.baseline)
    parts.append(f"Reply with one JSON object of this shape: {shape}")
    return "\n\n".join(filter(None, parts))


def leaks(cohort: Cohort, expected: Json) -> Iterator[str]:
    """Yields a warning for each claim that a model could copy from its prompt."""
    for arm in cohort.names.arms:
        text = prompt(cohort, arm)
        for name, value in expected.items():
            words = [rf"(?<![\w-]){re.escape(word)}(?![\w-])" for word in _words(value)]
            if words and all(re.search(word, text) for word in words):
                yield f"The prompt of {arm} holds the expected value of {name}."


def _shape(study: Study, case: Case, baseline: str) -> str:
    """Describes the answer from declarations alone, so that an edited oracle starts no cohort."""
    grading = study.grading
    if study.shape:
        return study.shape.strip()
    answer = study.arms[baseline].answer
    asked = [*(grading.facts or case.expect), *grading.agree]
    if case.oracle and not grading.facts and isinstance(answer, dict):
        asked += [name for name in answer if name not in grading.extras]
    fields = {name: _outline(case.expect.get(name)) for name in asked}
    if grading.citations:
        fields[CITATIONS] = "[<id of a result that supports this>, ...]"
    if grading.limitations:
        fields[LIMITATIONS] = "[<what this does not establish>, ...]"
    return _object(fields)


def _outline(value: Any) -> str:
    if isinstance(value, dict):
        return _object({key: _outline(item) for key, item in value.items()})
    if isinstance(value, list):
        return f"[{_outline(value[0] if value else None)}, ...]"
    return TYPES.get(type(value), "<value>")


def _object(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f"{json.dumps(key)}: {item}" for key, item in fields.items()) + "}"


def _words(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [word for item in items for word in _words(item)]
    return [] if value in (None, "") or isinstance(value, bool) else [str(value)]
