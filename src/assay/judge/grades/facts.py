"""The facts and limitations grades."""

import re
from typing import Any

from assay.base.schema import Json
from assay.judge.grades.claims import wrong_claim
from assay.judge.grades.rubric import Rubric
from assay.replies.difference import difference
from assay.spec.plans.templates import render, strings


def wrong_fact(rubric: Rubric, answer: Json) -> str | None:
    grading = rubric.grading
    claims = rubric.claims_in(answer)
    expected = rubric.expected_claims()
    for name in [*expected, *grading.agree]:
        if name not in claims:
            return f"{name} is missing"
        if name not in expected:
            continue
        if problem := wrong_claim(rubric, name, expected[name], claims[name]):
            return problem
    context = {"facts": rubric.facts, "answer": answer, "params": rubric.params}
    for name, claim in claims.items():
        if name in expected or name in grading.agree or grading.extras.get(name) == "any":
            continue
        if name not in grading.extras:
            return f"{name} was not asked for, and is not among grading.extras"
        if problem := difference(render(grading.extras[name], context), claim, name):
            return problem
    return None


def missing_limitation(required: dict[str, str], stated: Any) -> str | None:
    sentences = [text for _, text in strings(stated)]
    for what, pattern in required.items():
        if not any(re.search(pattern, text, re.IGNORECASE) for text in sentences):
            return f"the answer does not state this limitation: {what}"
    return None
