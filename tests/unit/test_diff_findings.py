"""The verdict, the exit code and the report of `assay diff`, and the file of accepted losses."""

from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assay.base.errors import AssayError
from assay.base.escape import CONTROLS
from assay.judge import accepted
from assay.judge.accepted import Accepted
from assay.judge.changes.catalog import lookalikes
from assay.judge.changes.cost import Cost
from assay.judge.changes.record import (
    CatalogChanges,
    CatalogEdit,
    Changed,
    Changes,
    Clipped,
    Dropped,
    Lookalike,
    Problem,
    ReplyTokens,
    merge,
)
from assay.judge.evidence import Replayed
from assay.report import markdown as markdown_writer
from assay.report import terminal as terminal_writer
from assay.report.diff.content import report_of
from assay.report.diff.result import DiffResult, Labels

TOOLS = [f"tool_{number}" for number in range(15)]
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def terminal(findings):
    return terminal_writer.terminal(report_of(findings))


def markdown(findings):
    return markdown_writer.markdown(report_of(findings))


def cost(before, after, **more):
    return Cost(baseline_usd=before, candidate_usd=after, ratio=after / before, **more)


def found(costs=None, edits=(), **changes):
    """Returns the findings on a branch that halves its replies, and saves a fifth of the task."""
    usual = {
        "replayed": 3,
        "called": TOOLS[:3],
        "offered": TOOLS,
        "catalog": CatalogChanges(before=900, after=900, edits=list(edits)),
        "reply_tokens": {tool: ReplyTokens(calls=1, before=200, after=100) for tool in TOOLS[:3]},
    }
    costs = costs or {"one": cost(1, 0.8)}
    by_client = dict.fromkeys(("claude", "codex", "gemini"), costs)
    run = Replayed(Changes(**usual | changes), cases=list(costs), costs=by_client)
    labels = Labels("main (1a2b3c4)", "the working tree", "uv run tracker")
    return DiffResult(labels, run, suite_verdict="cheaper")


def but(result, **changes):
    return replace(result, run=replace(result.run, **changes))


def drop(path="issues[].assignee", tool="list_issues", sample="ana", **more):
    return Dropped(tool=tool, path=path, count=4, of=4, sample=sample, **more)


NEEDED = drop("issues[].id", needed=True, why="get_issue takes it")
CHANGED = Changed(tool="get_issue", path="body", count=1, of=1, before="long", after="lo")
REMOVED = CatalogEdit(tool="close_issue", change="removed")
REQUIRED = CatalogEdit(tool="search", argument="project", change="required")


@pytest.mark.parametrize(
    ("findings", "verdict", "code", "opening"),
    [
        (found(), "cheaper", 0, "Cheaper: task cost -20.0%, reply tokens -50.0%. Every value was"),
        (found(dropped=[drop()]), "changed", 3, "Needs review: values dropped at 1 path."),
        (found(changed=[CHANGED]), "changed", 3, "Needs review: values changed at 1 path."),
        (found(dropped=[drop(), NEEDED]), "lost", 1, "Fails: 1 needed value dropped"),
        (found(broken=[Problem(tool="a", reason="no")]), "broken", 1, "Fails: 1 tool broke."),
        (found(clipped=[Clipped(tool="a", clients=["codex"])]), "broken", 1, "Fails: 1 tool"),
        (found(edits=[REMOVED, REQUIRED]), "broken", 1, "Fails: breaking changes to 2 tools."),
        (found(edits=[CatalogEdit(tool="new", change="added")]), "cheaper", 0, "Cheaper"),
        (found({"one": cost(1, 1.06)}), "costlier", 1, "Fails: task cost +6.0% (the limit is +5%)"),
        (found(replayed=0), "unchecked", 3, "Not checked: no call was replayed."),
        (found(unsure=[Problem(tool="a", reason="order")]), "inconclusive", 0, "Inconclusive"),
        (found({"one": cost(1, 0.8), "huge": Cost()}), "inconclusive", 0, "Inconclusive"),
        (but(found(dropped=[drop()]), faults=["damaged"]), "incomplete", 4, "Incomplete"),
        (
            but(found(), faults=["masked"], has_secret=True),
            "incomplete",
            4,
            "Incomplete: a secret was masked in a call or a reply.",
        ),
    ],
)
def test_the_verdict_the_exit_code_and_the_first_line_agree(findings, verdict, code, opening):
    assert (findings.json()["verdict"], findings.exit) == (verdict, code)
    assert terminal(findings).startswith(opening)
    for word in ("correct", "pair", "margin", "cohort"):
        assert word not in terminal(findings) + markdown(findings)


def test_the_limit_is_on_the_total_and_a_case_that_rises_is_named():
    findings = found({"large": cost(9, 9), "small": cost(1, 1.5)})
    assert findings.run.task["codex"].ratio == 1.05
    assert findings.exit == 0
    assert "Costlier case: small: task cost up to +50.0%" in terminal(findings)
    assert but(findings, max_regression=4).exit == 1


def test_one_client_over_the_limit_is_enough():
    costs = {"claude": {"one": cost(1, 0.5)}, "gemini": {"one": cost(1, 1.2)}}
    findings = but(found(), costs=costs)
    assert findings.exit == 1
    assert terminal(findings).startswith("Fails: task cost +20.0% with Gemini CLI (the limit")


def test_a_clipped_baseline_neither_makes_a_rise_nor_hides_one():
    clipped = cost(1, 3, baseline_clipped=True)
    assert found({"long": clipped, "other": cost(1, 1)}).exit == 0
    assert found({"long": clipped, "other": cost(1, 1.2)}).exit == 1


def test_nothing_changed_is_said_only_when_so():
    same = found({"one": cost(1, 1)}, reply_tokens={"a": ReplyTokens(calls=1, before=9, after=9)})
    assert terminal(same).startswith("Nothing changed")
    same.run.changes.changed.append(CHANGED)
    assert "Nothing changed" not in terminal(replace(same))


def test_accepting_clears_all_but_a_needed_value(tmp_path):
    path = tmp_path / "accepted.yaml"
    findings = found(
        dropped=[drop("z"), drop("[].a")], changed=[CHANGED], edits=[REMOVED, REQUIRED]
    )
    after = replace(findings, accepted=accepted.add(path, findings.findings))
    assert after.exit == 0
    assert "list_issues dropped: [].a" in terminal(after)
    assert yaml.safe_load(path.read_text()) == {
        "catalog": {"close_issue": ["removed"], "search": ["project required"]},
        "changed": {"get_issue": ["body"]},
        "dropped": {"list_issues": ["[].a", "z"]},
    }

    accepted.add(path, found(dropped=[NEEDED]).findings)
    assert "needed value cannot be accepted" in terminal(found(dropped=[NEEDED]))
    assert NEEDED.path not in path.read_text()
    by_hand = Accepted(dropped={"list_issues": [NEEDED.path]})
    assert replace(found(dropped=[NEEDED]), accepted=by_hand).exit == 1


@pytest.mark.parametrize(
    "entry",
    [
        {"dropped": {"list_issues": ["issues[]"]}},
        {"dropped": {"search": ["issues[].assignee"]}},
        {"changed": {"list_issues": ["issues[].assignee"]}},
    ],
)
def test_an_entry_accepts_only_what_it_names(entry):
    findings = replace(found(dropped=[drop()]), accepted=Accepted(**entry))
    assert findings.exit == 3
    assert "Not used" in terminal(findings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "before"),
    [
        ("# Why\r\n", []),
        ("---\n# Why\n", []),
        ("dropped:  # Why\n", []),
        ("# Why\ndropped:\n  list_issues:\n", []),
        ("dropped:\n  list_issues: url  # Why\n", ["url"]),
        ("dropped:\r\n  list_issues:\r\n    - url  # Why\r\n", ["url"]),
        ("dropped: {list_issues: [url]}  # Why\n", ["url"]),
    ],
)
def test_accepting_keeps_comments_and_entries(tmp_path, text, before, encoding):
    path = tmp_path / "accepted.yaml"
    path.write_bytes(text.encode(encoding))
    now = accepted.add(path, found(dropped=[drop()]).findings)
    assert now.dropped == {"list_issues": ["issues[].assignee", *before]}
    assert "# Why" in path.read_text()


AWKWARD = st.sampled_from(
    ["", "007", "1.10", "null", "NULL", "nUll", "tRue", "<<", "*", "[].a", "a: b"]
)


@settings(max_examples=60)
@given(tool=AWKWARD | st.text(max_size=6), path=AWKWARD | st.text(max_size=6))
def test_whatever_is_accepted_is_read_back(tmp_path_factory, tool, path):
    file = tmp_path_factory.mktemp("accepted") / "accepted.yaml"
    assert accepted.add(file, found(dropped=[drop(path, tool)]).findings).dropped == {tool: [path]}


def test_a_credential_in_a_path_is_accepted_alone_and_not_written(tmp_path):
    one, other = (f"keys.sk_live_{digit * 20}" for digit in "12")
    now = accepted.add(tmp_path / "accepted.yaml", found(dropped=[drop(one)]).findings)
    assert "sk_live" not in (tmp_path / "accepted.yaml").read_text()
    for held in (now, Accepted(dropped={"list_issues": [one]})):
        assert replace(found(dropped=[drop(one)]), accepted=held).exit == 0
        assert replace(found(dropped=[drop(other)]), accepted=held).exit == 3


def test_a_misspelt_key_is_named_with_its_line(tmp_path):
    (tmp_path / "accepted.yaml").write_text("# Why\ndroped:\n  a: [b]\n")
    with pytest.raises(AssayError, match=r"accepted\.yaml:2: .*Did you mean 'dropped'"):
        accepted.read(tmp_path / "accepted.yaml")


def everywhere(text, count=1):
    """Returns findings with this text in every place that a server or a user can fill."""
    names = [f"{text}{number or ''}" for number in range(count)]
    problems = [Problem(tool=name, reason=text, cases=names[:2]) for name in names]
    findings = found(
        {text: cost(1, 2), "unknown": Cost()},
        edits=[CatalogEdit(tool=name, change="narrowed", detail=text) for name in names],
        dropped=[drop(name, text, text, needed=True, why=text, cases=[text]) for name in names],
        changed=[Changed(tool=text, path=text, count=1, of=1, before=text, after=text)],
        broken=problems,
        unsure=problems,
        baseline_errors=problems,
        lookalikes=[Lookalike(tool=text, path=text, required_by=text, argument=text)],
        offered=names,
        reply_tokens={name: ReplyTokens(calls=1, before=2, after=1) for name in names},
    )
    stale = Accepted(dropped={"gone": names})
    return replace(but(findings, skipped=names), labels=Labels(text, text, text), accepted=stale)


MARKUP = [
    "`",
    "``",
    "\n",
    "\n\n# ",
    "|",
    "\\",
    "<b>",
    "</details>",
    "@me",
    "[a](b)",
    "\x1b[2J",
    " ",
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(MARKUP), max_size=6).map("".join))
def test_a_servers_text_stays_inert(text):
    findings = everywhere(text)
    assert not CONTROLS.search(terminal(findings).replace("\n", ""))
    blocks = GITHUB.parse(markdown(findings))
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not any("@me" in span.content for span in spans if span.type == "text")
    assert [block.type for block in blocks].count("heading_open") == 1
    assert not any("<b>" in block.content for block in blocks if block.type == "html_block")


def test_the_markdown_is_short_to_read_and_fits_in_a_comment():
    text = markdown(everywhere("x" * 500, count=300))
    assert len(text) < 65_536
    visible, *folds = text.split("<details>")
    assert len(visible.splitlines()) + len(folds) <= 30
    assert "more, which `assay diff --json` lists" in text


def test_a_call_that_now_works_is_not_called_a_loss_nor_uncalled():
    fixed = Changed(tool="tool_9", path="(error)", count=1, of=1, before="bad", after="[]")
    tokens = {"tool_9": ReplyTokens(calls=1, before=9, after=90)}
    text = terminal(found(changed=[fixed], reply_tokens=tokens, offered=[*TOOLS[:4], "tool_9"]))
    assert text.startswith("Needs review: 1 tool answered where the base gave an error.")
    assert "No longer fails: tool_9: the base bad" in text
    assert "Not called: tool_3. Failed on the base: tool_9." in text
    assert "loss" not in text


def test_one_edit_to_many_tools_takes_one_line():
    edits = [CatalogEdit(tool=tool, change="changed", detail="title", tokens=2) for tool in TOOLS]
    [line] = [line for line in terminal(found(edits=edits)).splitlines() if "title" in line]
    assert line.endswith("and 7 more (+30 tokens): title changed")


def test_a_loss_in_one_copy_of_a_reply_says_which():
    text = terminal(found(dropped=[drop(only_in="structured")]))
    assert "(4 of 4, only in structuredContent)" in text


def test_a_needed_value_names_a_case_that_needs_it():
    cases = [drop(cases=["browse"]), drop(cases=["assign"], needed=True, why="it is said")]
    dropped = merge([Changes(dropped=[each]) for each in cases]).dropped
    assert "it is said (in assign and 1 more)" in terminal(found(dropped=dropped))


def test_prose_is_not_taken_for_a_field_named_text():
    tools = {"type": {"inputSchema": {"required": ["text"]}}}
    assert [like.path for like in lookalikes([drop("(text)"), drop("text")], tools)] == ["text"]


@pytest.mark.parametrize("report", [terminal, markdown])
def test_a_task_that_stopped_early_shows_no_saving(report):
    assert "-20.0%" in report(found(dropped=[drop()]))
    assert "-20.0%" not in report(found(dropped=[NEEDED]))
    assert "-20.0%" not in report(found(broken=[Problem(tool="a", reason="no")]))
