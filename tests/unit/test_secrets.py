"""What is taken for a secret, in which spellings, and what a fingerprint may hold of it."""

import json
import os
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest
from pydantic import ValidationError

from assay.base.secrets import Secrets
from assay.measure.trials.launch import secrets_of
from assay.spec.config import Server
from assay.spec.variables import measured_variables

SECRET = 'a?b>c~ d+e/"é=12'


def mask(text, secret=SECRET):
    secrets = Secrets()
    secrets.add("KEY", secret)
    return secrets.mask_text(text)


@pytest.mark.parametrize(
    "spelling",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(json.dumps(SECRET)[1:-1])[1:-1],
        SECRET.replace("+", r"\u002B").replace("/", r"\/"),
        quote(SECRET),
        quote(SECRET, safe="").lower(),
        quote_plus(SECRET),
        quote(quote(SECRET)),
    ],
)
def test_a_secret_is_masked_however_it_is_escaped(spelling):
    assert mask(f"<{spelling}>") == f"<{'*' * len(spelling.encode())}>"


@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode])
@pytest.mark.parametrize("user", ["", "u:", "me:", "you:"])
@pytest.mark.parametrize("escape", [str, quote_plus])
def test_a_secret_is_masked_in_base64_wherever_it_starts(encode, user, escape):
    left = mask(escape(encode(f"{user}{SECRET}".encode()).decode().rstrip("="))).replace("*", "")
    assert len(left) <= len(user) * 4 // 3 + 2


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"args": ["--api-token=hunter2hunter2"]}, "--api-token"),
        ({"args": ["--api-token", "hunter2hunter2"]}, "--api-token"),
        ({"args": ["--db=postgres://u:hunter2hunter2@db/x"]}, "args"),
        ({"args": ["--header", "Authorization: Bearer hunter2hunter2"]}, "args"),
        ({"url": "http://u:hunter2hunter2@127.0.0.1/"}, "url"),
        ({"url": "http://127.0.0.1/?api_key=hunter2hunter2&x=1"}, "url"),
        ({"env": {"DB": "postgres://u:hunter2hunter%32@db/x"}}, "DB"),
        ({"env": {"DB": "${DSN}"}}, "DSN"),
        ({"headers": {"Authorization": "Bearer hunter2hunter2"}}, "Authorization"),
    ],
)
def test_a_secret_is_masked_and_named_until_it_is_declared_none(settings, name, monkeypatch):
    monkeypatch.setenv("DSN", "postgres://u:hunter2hunter2@db/x")
    secrets = secrets_of([Server(command="x", **settings)])
    assert secrets.mask(b"hunter2hunter2", "reply") == b"*" * 14
    assert secrets.found == {"reply": {name}}
    declared = secrets_of([Server(command="x", not_secret=[name], **settings)])
    assert declared.mask(b"hunter2hunter2") == b"hunter2hunter2"


@pytest.mark.parametrize("after", ["", ":", ":x-oauth-basic"])
def test_a_token_in_the_place_of_a_user_is_masked_on_its_own(after, monkeypatch):
    token = "9f86d081884c7d659a2f"
    address = f"https://{token}{after}@git.invalid/shop.git"
    monkeypatch.setenv("REMOTE", address)
    for written in (address, "${REMOTE}"):
        secrets = secrets_of([Server(command="x", env={"ORIGIN": written})])
        assert secrets.mask_text(f"{token} was refused") == "*" * 20 + " was refused"


def test_a_user_without_a_password_is_no_secret():
    server = Server(command="x", args=["postgres://reporting_reader@db.invalid/x"])
    assert secrets_of([server]).mask_text("reporting_reader") == "reporting_reader"


def test_flags_that_only_mention_a_key_are_no_secret():
    args = ["--max-tokens=100000000", "--key-file", "private.pem", "--no-token", "--verbosely"]
    assert secrets_of([Server(command="x", args=args)]).mask_text(str(args)) == str(args)


def test_declaring_a_setting_leaves_a_variable_inside_it_masked(monkeypatch):
    monkeypatch.setenv("PW", "hunter2hunter2")
    server = Server(command="x", env={"DB": "host=db ${PW}"}, not_secret=["DB"])
    assert secrets_of([server]).mask_text("hunter2hunter2") == "*" * 14


def test_a_name_that_the_server_does_not_use_is_refused():
    with pytest.raises(ValidationError, match=r"entry 2 of 'not_secret'.*ROOT"):
        Server(command="x", args=["${ROOT}"], not_secret=["ROOT", "ROOF"])


@pytest.mark.parametrize(
    ("settings", "values", "starts_cohort"),
    [
        ({"env": {"MAX_TOKENS": "${V}"}}, ("5", "90000"), True),
        ({"args": ["--sort-key", "${V}"]}, ("name", "date"), True),
        ({"args": ["--key=${V}"]}, ("id", "all"), True),
        ({"args": ["--option", "max_token=${V}"]}, ("100", "900"), True),
        ({"env": {"OPTIONS": "${V}"}}, ("max_token=100", "max_token=900"), True),
        ({"env": {"OPTIONS": "${V}"}}, ('{"max_token": "100"}', '{"max_token": "900"}'), True),
        ({"env": {"OPTIONS": "${V}"}}, ("password=1234", "password=4321"), False),
        ({"version": "${V}"}, ("release-2025", "release-2026"), True),
        ({"headers": {"X-Mode": "${V}"}}, ("full", "brief"), True),
        ({"env": {"SORT_KEY": "${V}"}, "not_secret": ["SORT_KEY"]}, ("id", "name"), True),
        ({"env": {"KEY_DIR": "${V}/keys", "ROOT": "${V}"}}, ("/srv/first", "/srv/second"), True),
        ({"env": {"DB": "${V}"}}, ("pg://u:pw@one/x", "pg://u:pw@two/x"), True),
        ({"env": {"DB": "${V}"}}, ("pg://u:first@db/x", "pg://u:second@db/x"), False),
        ({"env": {"GIT": "${V}"}}, (f"http://{'a' * 20}@git", f"http://{'b' * 20}@git"), False),
        ({"env": {"DB": "${V}"}}, ("pg://reader@db/x", "pg://writer@db/x"), True),
        ({"env": {"DB": "pg://u:${env:V}@db/x"}}, ("first", "second"), False),
        ({"env": {"DB_PASSWORD": "${V}"}}, ("1234", "4321"), False),
        ({"env": {"API_KEY": "${V}", "COPY": "${V}"}}, ("hunter2", "hunter3"), False),
        ({"args": ["--api-token", "${V}"]}, ("first-token", "second-token"), False),
        ({"url": "http://127.0.0.1/?key=${V}"}, ("first-token", "second-token"), False),
        ({"headers": {"Cookie": "${V}"}}, ("first-session", "second-session"), False),
    ],
)
def test_settings_are_measured_and_keys_are_not(settings, values, starts_cohort, monkeypatch):
    measured = []
    for value in values:
        monkeypatch.setitem(os.environ, "V", value)
        measured.append(measured_variables(Server(command="x", **settings)))
    assert (measured[0] != measured[1]) == starts_cohort


@pytest.mark.parametrize(
    "value",
    [
        '{"Authorization": "Bearer hunter2hunter2"}',
        '{"apiKey":"hunter2hunter2"}',
        "host=db password='hunter2hunter2'",
        "Authorization: Token hunter2hunter2",
    ],
)
def test_a_password_is_found_in_quotes_and_after_a_scheme(value):
    secrets = secrets_of([Server(command="x", env={"SETTINGS": value})])
    assert secrets.mask_text("refused hunter2hunter2") == "refused **************"


def test_a_plain_key_in_json_is_no_secret():
    secrets = secrets_of([Server(command="x", env={"SETTINGS": '{"key": "customer_id"}'})])
    assert secrets.mask_text("customer_id") == "customer_id"


def test_a_fingerprint_does_not_follow_the_detector(monkeypatch):
    """The released rule knew no `--pat`, and cohorts are named by what it measured."""
    monkeypatch.setenv("V", "first-value")
    assert measured_variables(Server(command="x", args=["--pat", "${V}"])) == {"V": "first-value"}
