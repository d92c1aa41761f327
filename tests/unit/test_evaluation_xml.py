"""Cases from the question-and-answer file of mcp-builder."""

import random
from xml.sax.saxutils import escape

import pytest

from assay.base.errors import AssayError
from assay.judge.grades.assessment import grade_answer
from assay.judge.grades.grader import rubric_of
from assay.measure.drivers.prompt import prompt
from assay.spec.load import load
from assay.spec.plans.templates import literal, render_text

PAIRS = [("Who wrote “Q&A”?", "Zoë"), ("Is {{ x }} < {% y %}?\nSay True or False.", "False")]


def xml(pairs=PAIRS):
    body = "".join(
        f"<qa_pair>\n  <question>{escape(q)}</question>\n  <answer> {escape(a)} </answer>\n"
        "</qa_pair>\n"
        for q, a in pairs
    )
    return f"<evaluation>\n{body}</evaluation>\n"


@pytest.fixture
def read(workspace):
    workspace.config["agents"] = {"a": {"cli": "claude", "model": "m", "key_variable": "KEY"}}
    workspace.study = {
        "cases": "evaluation.xml",
        "arms": {"old": {"server": "toy"}, "new": {"server": "toy"}},
        "drivers": ["agent:a"],
        "budget": {"trial": {"tokens": 1}, "study": {"tokens": 1}},
    }

    def read(text, encoding="utf-8"):
        (workspace.root / "evaluation.xml").write_bytes(text.encode(encoding))
        return load(workspace.save().root).cohorts()

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (xml(), "utf-8"),
        (xml().replace("\n", "\r\n"), "utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-8"?>\n' + xml(), "utf-16"),
        (xml().replace("Q&amp;A", "<![CDATA[Q&A]]>").replace("wrote", "wr<!-- & -->ote"), "utf-8"),
        (xml().replace("qa_pair>", "QA_Pair>").replace("</answer>", "</answer><id/>"), "utf-8"),
        (xml().replace("\n<qa", "<qa").replace("\n  <", "<").replace(">\n", ">"), "utf-8"),
    ],
    ids=["plain", "bom-crlf", "utf-16", "cdata-comment", "other-tags", "one-line"],
)
def test_each_pair_is_a_case(read, text, encoding):
    cohorts = read(text, encoding)
    found = [(prompt(c, "old").split("\n\n")[0], c.case.expect["answer"]) for c in cohorts]
    assert found == PAIRS
    assert cohorts[0].case.name == "who-wrote-q-a-ac3a333a"


def test_a_case_keeps_its_name_and_prompt_when_others_move_or_its_answer_is_mended(read):
    before = {c.case.name: prompt(c, "old") for c in read(xml())}
    edited = [("誰?", "x"), PAIRS[1], ("Who wrote Q&A?", "y"), (PAIRS[0][0], "12")]
    after = {c.case.name: prompt(c, "old") for c in read(xml(edited))}
    assert len(after) == 4
    assert before.items() <= after.items()


@pytest.mark.parametrize(
    ("fact", "right", "wrong"),
    [
        ("Website Redesign", [" website\n REDESIGN"], ["Website", "The Website Redesign", None]),
        ("1200", [1200, 1200.0, "1,200"], [1201, "1.200", "12,00", [1200]]),
        ("1.10", ["1.10", 1.1], ["1.1", 1.11]),
        ("007", ["007"], [7, "7"]),
        ("True", [True, "true"], [1, False]),
        ("1", [1], [True]),
        ("9007199254740993", [9007199254740993], [9007199254740992]),
    ],
)
def test_an_answer_is_compared_as_text(read, fact, right, wrong):
    [cohort] = read(xml([("What?", fact)]))
    rubric = rubric_of(cohort, cohort.case.expect)
    results = [grade_answer(rubric, {"answer": a}, [])["facts"].result for a in right + wrong]
    assert results == ["passed"] * len(right) + ["failed"] * len(wrong)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xml().replace("&amp;", " & "), r":3: this is not XML.*write &amp; for &"),
        (xml().replace("Zoë", "<b>Zoë</b>"), ":4: <answer> holds the tag <b>"),
        (xml().replace("Zoë", ""), ":2: this <qa_pair> has no <answer>"),
        (xml().replace("qa_pair", "qa-pair"), ":3: this <question> has no <qa_pair>"),
        (xml().replace("</qa_pair>", "", 1), ":6: the <qa_pair> on line 2 is still open"),
        (xml(PAIRS[:1] * 2), ":6: this repeats the question of line 2"),
        ('<!DOCTYPE e [<!ENTITY a "aa">]>' + xml(), ":1: remove the DOCTYPE"),
        ("<a>" * 100, ":1: tags nest more than 64 deep"),
        ("<evaluation/>", ":1: there is no <qa_pair>"),
        ("", ":1: this is not XML"),
        (" " * (2**24 + 1), ": the file is over 16 MiB"),
    ],
    ids=range(11),
)
def test_a_fault_names_its_line(read, text, message):
    with pytest.raises(AssayError, match=f"^evaluation.xml{message}"):
        read(text)


def test_a_script_cannot_answer_with_no_plan(workspace, read):
    workspace.study["drivers"] = ["sdk"]
    with pytest.raises(AssayError, match=r"evaluation.xml:2: .*'plan'.*use an agent driver"):
        read(xml())


def test_any_text_survives_as_a_literal():
    draw = random.Random(0)
    pieces = ["{{", "}}", "{%", "%}", "{#", '"', "'", "\\", "\n", "\r", "\t", " ", "n", "é", "🔬"]
    for _ in range(200):
        text = "".join(draw.choices(pieces, k=8))
        assert render_text(literal(text), {}) == text
