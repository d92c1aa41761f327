"""No credential reaches a reader or git, and no id or change is hidden on the way."""

import json
import random
import string
import uuid

import pytest

from assay.base.escape import cell, plain
from assay.base.secrets import Secrets, masked, masked_json
from assay.base.secrets.references import References
from assay.base.words import Quoted
from assay.judge.changes.record import Changes
from assay.judge.changes.replies import compare_replies
from assay.replies.difference import show
from assay.replies.reply import Reply
from assay.report.markdown import markdown
from assay.report.page import page
from assay.report.parts import Bullets, Report, Row, Table, Verbatim
from assay.report.run.previews import preview
from assay.report.terminal import terminal

# In pieces, so that no scanner takes this file for a leak.
PAT = "ghp" + "_" + "Zq7Invented0Key4Tests9XyW2b8Lm3Np5Rs"
CARRIERS = [
    "ghp_{}",
    "sk_live_{}",
    "xoxb-1234-{}",
    "postgres://app:{}@db.example.org/main",
    "https://example.org/a?api_key={}&page=2",
    "https://discord.com/api/webhooks/123/{}",
    "Authorization: Bearer {}",
    '{{"client_secret": "{}"}}',
    "<password>{}</password>",
    "DB_PASS={}",
    "server --pat {}",
    "mysql -uroot -p{} shop",
    "curl -u admin:{} example.org",
    "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
]


def word(rng, length):
    return "q7" + "".join(rng.choices(string.ascii_letters + string.digits, k=length - 2))


def differences(before, after, copies=({}, {})):
    old, new = (
        Reply({"result": {"content": [{"type": "text", "text": json.dumps(data)}], **copy}})
        for data, copy in zip((before, after), copies, strict=True)
    )
    found = Changes()
    compare_replies(found, "tool", [[old]], [[new]])
    return found


@pytest.mark.parametrize("carrier", CARRIERS)
def test_no_part_of_a_credential_is_written_wherever_the_text_is_cut(carrier):
    rng = random.Random(carrier)
    for _ in range(15):
        secret = word(rng, rng.randint(24, 40))
        text = f"{'.' * rng.randint(0, 130)} {carrier.format(secret)} {'.' * rng.randint(0, 200)}"
        parts = [Bullets([Quoted(text)]), Verbatim(text), Table(["a", "b"], [Row([text, "1"])])]
        report = Report(text, parts)
        written = [terminal(report), terminal(report, 70), markdown(report), cell(text), show(text)]
        written += [page(report), json.dumps(masked_json({text: [text]}))]
        written += [differences({"note": text, "n": 1}, {"n": 1}).dropped[0].sample]
        pieces = [secret[at : at + 6] for at in range(len(secret) - 5)]
        assert not [each for each in written if any(piece in each for piece in pieces)]
        assert masked(masked(text)) == masked(text)


def test_ids_hashes_and_commits_stay():
    rng = random.Random(1)
    for _ in range(200):
        ids = [rng.randbytes(size).hex() for size in (4, 12, 16, 20, 32)]
        ids += [str(uuid.UUID(bytes=rng.randbytes(16))), f"cus_{word(rng, 14)}", word(rng, 44)]
        place = rng.choice(["{}", "commit {}", '"id": "{}"', "/a/{}/b", "next_page_token={}"])
        for text in map(place.format, ids):
            assert plain(text) == text
            assert masked_json({"sha": text}) == {"sha": text}


@pytest.mark.parametrize(
    "text",
    [
        "Reply tokens: 12,345 to 1,200",
        "key: PROJ-1234",
        "argument password is now required",
        "argument api_key was removed",
        "the token is invalid",
        "token: '{{ login.token }}'",
        "postgres://me:${PASSWORD}@db",
        "docker run -u 1000:1000 task-runner-for-long-jobs",
    ],
)
def test_words_about_a_secret_stay(text):
    assert masked(text) == text


def test_a_changed_credential_is_told_and_not_shown():
    [change] = differences({"password": "swordfish"}, {"password": "marlin"}).changed
    assert (change.before, change.after) == ("[masked]", "[masked] (what is masked differs)")


def test_two_lost_credentials_are_not_taken_for_one():
    copies = [{"structuredContent": data} for data in ({"password": "swordfish"}, {})]
    found = differences({"api_key": PAT}, {}, copies)
    assert [each.path for each in found.dropped] == ["password", "api_key"]


def test_a_credential_in_a_lost_row_is_masked_by_its_name():
    rows = [{"user": "ana", "password": "swordfish"}, {"user": "bo", "password": "marlin"}]
    assert differences(rows, rows[:1]).dropped[0].sample == "bo, [masked]"


def test_replies_that_differ_in_a_credential_are_not_shown_as_equal():
    shown = preview([f"key {PAT}"], [f"key {PAT}x"])
    assert (shown.text, shown.equal) == ("key [masked]", False)


def test_json_keeps_an_entry_for_each_masked_key():
    assert list(masked_json({PAT: 1, f"{PAT}x": 2, "[masked]": 3}).values()) == [1, 2, 3]


@pytest.mark.parametrize(
    ("typed", "kept", "values"),
    [
        (f"--pat {PAT}", "--pat ${MCP_PAT}", [PAT]),
        (f"--github={PAT}", "--github=${MCP_PASSWORD}", [PAT]),
        (PAT, "${MCP_PASSWORD}", [PAT]),
        ("--token a --token b", "--token ${MCP_TOKEN} --token ${MCP_TOKEN_2}", ["a", "b"]),
        ("pg://me:pw@db/pw", "pg://me:${MCP_PASSWORD}@db/pw", ["pw"]),
        ("-u me:pw", "-u me:${MCP_PASSWORD}", ["pw"]),
        ("--token ${MINE} --auth none --max-tokens 100000000", None, []),
        ("--rev da39a3ee5e6b4b0d3255bfef95601890afd80709 --key-file a.pem", None, []),
    ],
)
def test_a_typed_command_is_kept_without_its_secrets(typed, kept, values):
    references = References()
    assert references.command(["server", *typed.split()]) == ["server", *(kept or typed).split()]
    assert list(references.values.values()) == values


@pytest.mark.parametrize("secret", ["7", "id", "text", "Tr0ub4d"])
def test_a_short_secret_is_masked_in_a_frame_and_not_in_its_structure(secret):
    def frame(said):
        content = [{"type": "text", "text": f"as {said}, 77 idle texts"}]
        return json.dumps({"jsonrpc": "2.0", "id": 7, "result": {"content": content}}).encode()

    secrets = Secrets()
    secrets.learn([("DB_PASSWORD", secret)])
    assert secrets.mask(frame("nobody"), "reply") == frame("nobody")
    assert not secrets.found
    assert secrets.mask(frame(secret), "reply") == frame("*" * len(secret))
    assert secrets.found == {"reply": {"DB_PASSWORD"}}


@pytest.mark.parametrize(
    ("name", "value", "part"),
    [
        ("Authorization", "Bearer x9", "x9"),
        ("DATABASE", "pg://me:p%40w@db", "p@w"),
        ("Cookie", "lang=en; session=alpha-bravo-charlie", "alpha-bravo-charlie"),
        ("CREDENTIALS", '{"project_id": "shop-prod", "private_key": "kilo-lima"}', "kilo-lima"),
    ],
)
def test_a_part_of_a_declared_secret_is_masked_alone(name, value, part):
    secrets = Secrets()
    secrets.learn([(name, value)])
    assert secrets.mask_text(f"shop-prod refused {part}") == f"shop-prod refused {'*' * len(part)}"


@pytest.mark.parametrize(
    ("name", "value"), [("MAX_TOKENS", "5"), ("USE_TOKEN", "1"), ("AUTH", "disabled")]
)
def test_a_short_setting_is_no_secret(name, value):
    secrets = Secrets()
    secrets.learn([(name, value)])
    assert secrets.mask_text(f"it is {value}") == f"it is {value}"


def test_a_declared_secret_is_masked_in_our_text_unless_it_is_one_of_our_words():
    Secrets().learn([("A_PASSWORD", "xk29vq4w"), ("B_PASSWORD", "structuredContent")])
    assert masked_json({"structuredContent": "as xk29vq4w"}) == {"structuredContent": "as [masked]"}


def test_the_data_of_the_page_is_masked():
    written = page(Report("A report", [], data={"calls": [f"as {PAT}"]}))
    assert '["as [masked]"]' in written
    assert PAT not in written
