"""`assay import`: what reaches the calls file, and what stays as it was."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import write_files

from assay.base.errors import AssayError
from assay.cli import main
from assay.engine.importing.merge import import_cases
from assay.replies.reply import Call, Reply
from assay.spec.calls import CALLS, read_calls
from assay.spec.diff_settings import DiffSettings
from assay.tasks.task import ModelResponse, Task, ToolUse
from assay.tasks.transcript import Transcript

ISSUES = [{"id": "a81f03", "title": "Fix login"}, {"id": "77c2e9", "title": "Add export"}]
TOMORROW = [{"id": "0d9b41", "title": "Add export"}, {"id": "5e6f20", "title": "Fix login"}]
MINE = "# mine\nfirst:   [{call: ping}]  # keep\n"


def reply(data, **more):
    text = data if isinstance(data, str) else json.dumps(data)
    return Reply({"result": {"content": [{"type": "text", "text": text}], **more}})


def use(tool, args=None, gives="ok", server="tracker"):
    return ToolUse(server, Call(tool, args or {}), reply(gives))


def ask(text, *uses, answer=None):
    return Task(text, [ModelResponse(told="injected context", uses=list(uses))], answer)


def export(issues=ISSUES, text="What's the export issue?"):
    [id_] = (issue["id"] for issue in issues if issue["title"] == "Add export")
    listed, got = use("list", gives=issues), use("get", {"id": id_}, "a private body")
    return ask(text, listed, got, answer="It is open.")


def imported(project, *questions, server=None):
    return import_cases(project, [Transcript(Path("t"), None, list(questions))], server)


def cases(project):
    return read_calls(project, str(CALLS), DiffSettings())


def test_a_question_becomes_a_case_that_works_on_tomorrows_ids(tmp_path):
    imported(tmp_path, export())
    case = cases(tmp_path)["whats-the-export-issue"]
    assert (case.question, case.said) == ("What's the export issue?", "It is open.")
    assert case.plan[1].args_in({case.plan[0].name: reply(TOMORROW)}) == {"id": "0d9b41"}
    assert case.why_skipped({"list"}).endswith(": get")
    assert case.why_skipped({"list", "get"}) is None
    written = (tmp_path / CALLS).read_text()
    assert "private" not in written
    assert "injected" not in written
    assert "\\" not in written


def test_a_follow_up_brings_the_call_that_gave_its_id(tmp_path):
    first = ask("List", use("list", gives=ISSUES), use("ping"))
    imported(tmp_path, first, ask("Second", use("get", {"id": "77c2e9"})))
    listed, got = cases(tmp_path)["second"].plan
    assert listed.call == "list"
    assert got.args_in({listed.name: reply(TOMORROW)}) == {"id": "0d9b41"}


def test_repeats_are_merged(tmp_path):
    again = export(TOMORROW[::-1], "what's the  EXPORT issue")
    other = ask("What's the export issue?", use("search"))
    assert imported(tmp_path, export(text=""), export(), again, other).repeats == 2
    assert list(cases(tmp_path)) == ["whats-the-export-issue", "whats-the-export-issue-2"]


def test_repeats_keep_what_each_answer_quoted(tmp_path):
    imported(tmp_path, *(ask("Who?", use("list"), answer=said) for said in ("Ada", "Bo", "Ada")))
    assert cases(tmp_path)["who"].said == "Ada\n\nBo"


def test_an_edited_and_renamed_case_is_not_added_again(tmp_path):
    imported(tmp_path, export())
    file = tmp_path / CALLS
    edited = file.read_text().replace("whats-the-", "my-").replace("call: get", "call: read")
    file.write_text(edited := edited.replace("What's", "Where's") + "# a note\n")
    assert not imported(tmp_path, export()).added
    assert file.read_text() == edited


@pytest.mark.parametrize(
    "before",
    [
        MINE.encode(),
        MINE.rstrip().encode(),
        MINE.replace("\n", "\r\n").encode("utf-8-sig"),
        MINE.encode("utf-16"),
        b"---\n  first:\n    plan: [{call: ping}]\n    said: |\n      pong",
    ],
)
def test_the_users_bytes_are_kept(tmp_path, before):
    write_files(tmp_path, {CALLS: ""})
    (tmp_path / CALLS).write_bytes(before)
    imported(tmp_path, export())
    assert (tmp_path / CALLS).read_bytes().startswith(before)
    assert list(cases(tmp_path)) == ["first", "whats-the-export-issue"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a: [{call: x}\n", r"calls.yaml:2: (.|\n)*Nothing was imported"),
        ("a: {plann: []}\n", "Did you mean 'plan'"),
        ('{"a": [{"call": "x"}]}\n', "no braces round them all"),
    ],
)
def test_a_file_that_cannot_be_added_to_is_untouched(tmp_path, text, problem):
    write_files(tmp_path, {CALLS: text})
    with pytest.raises(AssayError, match=problem):
        imported(tmp_path, export())
    assert (tmp_path / CALLS).read_text() == text


def test_only_one_servers_calls_are_taken(tmp_path):
    mixed = ask("Go", use("Bash", server=None), use("send", server="mail"), use("list"))
    with pytest.raises(AssayError, match=r"mail, tracker.*--server"):
        imported(tmp_path, mixed)
    with pytest.raises(AssayError, match="Did you mean 'tracker'"):
        imported(tmp_path, mixed, server="traker")
    assert not (tmp_path / CALLS).exists()
    imported(tmp_path, mixed, server="tracker")
    assert [step.call for step in cases(tmp_path)["go"].plan] == ["list"]


def test_any_arguments_are_replayed_as_they_were(tmp_path):
    rng = random.Random(16)
    bits = ["{{ 7*7 }}", "{% x", "}}", "'", '"', "\\", "\n", "\r", "\x1b[2J", "\x85", "\u2028"]
    bits += ["é", "😀", ": ", " #", "007", "null", "1e5", "<<", "*a", " ", "${HOME}", "\ufeff"]

    def text():
        return "".join(rng.choices(bits, k=rng.randrange(4)))

    others = [1e-07, 1e22, 2.5e-9, 1.0, -3, 10**30, True, None, {}, []]
    sent = [{text(): [text(), rng.choice(others), {text(): text()}]} for _ in range(150)]
    imported(tmp_path, *(ask(f"q{n} {text()}", use("t", args)) for n, args in enumerate(sent)))
    replayed = [case.plan[0].args_in({}) for case in cases(tmp_path).values()]
    assert json.dumps(replayed) == json.dumps(sent)


def test_a_case_is_bounded(tmp_path):
    long = ask("word " * 9000, use("t"), answer="ISS-4821 " * 9000)
    result = imported(tmp_path, long, ask("Big", use("t", {"text": "x" * 200_000})))
    [case] = cases(tmp_path).values()
    assert len(case.question) < 1010
    assert len(case.said) < 2010
    assert set(case.said.split()) == {"ISS-4821", "…"}
    assert "100,000 characters" in result.left_out["big"]


# Put together here, so that no scanner takes this file for a leak.
BODY = "q7Zp2Lx9Vb4Nc8Rt1Kd6"
SHAPED = [
    "ghp_" + BODY + "abcdefghijklmnop",
    "sk-ant-" + BODY,
    "xoxb-" + "1234567890-abcdefghij",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    BODY + BODY[::-1],
]
PLANTED = [
    *((f"use {secret} now", secret) for secret in SHAPED),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\nmiiepaibaak\n", "miiepaibaak"),
    ("postgres://admin:swordfish@db/x", "swordfish"),
    ("https://9f86d081884c7d659a2f@git.test/x", "9f86d081884c7d659a2f"),
    ("my password is swordfish.", "swordfish"),
    ("**Password:** swordfish", "swordfish"),
    ('{"password": "correct horse"}', "horse"),
    ("the API key is 9f86d081884c", "9f86d081884c"),
    ("https://x.test/a?access_token=9f86d081884c&b=1", "9f86d081884c"),
    ("Authorization: Bearer 9f86d081884c", "9f86d081884c"),
    ("run --token 9f86d081884c", "9f86d081884c"),
    ("DB_PASSWORD=hunter2", "hunter2"),
    ("AWS_SECRET_ACCESS_KEY=wjalr/k7mdeng", "k7mdeng"),
]


@pytest.mark.parametrize(("text", "secret"), PLANTED)
def test_a_planted_secret_does_not_reach_the_file(tmp_path, text, secret):
    titled = use("list", gives=[{"id": "a81f03", "title": text}, ISSUES[1]])
    imported(
        tmp_path,
        ask(text, use("ping")),
        ask("answer", use("ping"), answer=text),
        ask("argument", use("run", {"a": [{"b": text}]})),
        ask("key", use("run", {text: 1})),
        ask("label", titled, use("get", {"id": "a81f03"})),
    )
    assert secret.lower() not in (tmp_path / CALLS).read_text().lower()
    skipped = {name: case.skip for name, case in cases(tmp_path).items() if case.skip}
    assert list(skipped) == ["argument", "key"]
    assert "a[].b of run" in skipped["argument"]


@pytest.mark.parametrize(
    "giveaway",
    [
        use("login", {"password": "marmalade"}),
        use("login", {"apiKey": "marmalade"}),
        use("login", {"credentials": {"x": "marmalade"}}),
        use("get", {"headers": {"Authorization": "Bearer marmalade"}}),
        use("set", {"env": [{"name": "API_TOKEN", "value": "marmalade"}]}),
        use("read", gives={"client_secret": "marmalade"}),
        use("read", gives="user,password\nann,marmalade\nbob,porridge\n"),
        use("Bash", gives='PASSWORD="marmalade"', server=None),
    ],
)
def test_a_secret_that_is_named_once_is_masked_everywhere(tmp_path, giveaway):
    later = ask("Try marmalade", use("echo", {"text": "marmalade"}), answer="`marmalade` works")
    imported(tmp_path, ask("first", giveaway), later)
    assert "marmalade" not in (tmp_path / CALLS).read_text()


def test_a_token_from_a_reply_is_taken_live_and_not_written(tmp_path):
    login = use("login", gives={"token": SHAPED[0]})
    imported(tmp_path, ask("me", login, use("me", {"token": SHAPED[0]})))
    case = cases(tmp_path)["me"]
    assert BODY not in (tmp_path / CALLS).read_text()
    assert not case.skip
    assert case.plan[1].args_in({case.plan[0].name: reply({"token": "new"})}) == {"token": "new"}


def test_ordinary_values_are_not_masked(tmp_path):
    args = {
        "key": "PROJ-1234",
        "max_tokens": 10_000_000,
        "page_token": "CiAKGjBpNDd2",
        "fileId": SHAPED[-1],
        "sha": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "path": "src/main/java/Http2ClientConnectionFactory/Builder",
        "token": "USDC",
        "query": "password reset token expired, key: PROJ-1234, next_token=abc12345678",
    }
    imported(tmp_path, ask("q", use("t", args), answer=json.dumps(args)))
    case = cases(tmp_path)["q"]
    assert case.plan[0].args == json.loads(case.said) == args


def test_the_command_shows_what_it_wrote_and_how_to_allow_it(tmp_path, monkeypatch):
    tools = [{"name": "list", "annotations": {"readOnlyHint": True}}, {"name": "get"}]
    questions = [export(text="Clear \x1b[2J it"), ask("Log in", use("list", {"password": "x"}))]
    transcript = Transcript(Path("t"), None, questions, tools=tools)
    monkeypatch.setattr("assay.tasks.read.read_all", lambda files: [transcript])
    monkeypatch.chdir(tmp_path)
    shown = CliRunner().invoke(main, ["import", "t"], color=True).output
    assert (tmp_path / CALLS).read_text().endswith(shown.partition("\nAdded 2 cases")[0])
    assert "\x1b" not in shown
    assert "log-in (a secret was masked in password of list)" in shown
    assert shown.endswith("assay diff --allow get\n")


def test_a_case_with_no_question_is_named_by_its_own_folder_or_else_by_its_calls(tmp_path):
    def stream(file, **args):
        return Transcript(tmp_path / file, "claude", [ask("", use("find", args), use("get"))])

    streams = [
        stream("runs/failing_checks/run4/out.txt", page=1),
        stream("logs/a.jsonl", state="open", path="/home/ada/notes.md"),
        stream("logs/b.jsonl", api_key="hunter2hunter2", page=2),
        stream("c.jsonl"),
    ]
    import_cases(tmp_path, streams, None)
    names = ["failing_checks", "find-open-notes-md-get", "find-2-get", "find-get"]
    assert list(cases(tmp_path)) == names


def test_a_sub_agents_prompt_is_no_question(tmp_path):
    sub_agent = Transcript(Path("t"), "claude", [export(text="Go and look")], is_subagent=True)
    import_cases(tmp_path, [sub_agent], None)
    [(name, case)] = cases(tmp_path).items()
    assert (name, case.question, case.said) == ("list-get", "", "It is open.")


def test_a_sub_agents_case_that_was_stored_with_its_prompt_and_edited_is_not_added_again(tmp_path):
    task = export(text="Go and look")
    imported(tmp_path, task)
    (tmp_path / CALLS).write_text((tmp_path / CALLS).read_text().replace("call: get", "call: read"))
    again = import_cases(tmp_path, [Transcript(Path("t"), None, [task], is_subagent=True)], None)
    assert (again.added, again.repeats) == ({}, 1)
