"""Credentials that a reply holds: beside their names, in a vendor's shape, or new on a branch."""

import json
import zipfile

import pytest
from click.testing import CliRunner

from assay.base.secrets import masked, masked_json
from assay.cli import main
from assay.judge.changes.record import Changes
from assay.judge.changes.replies import compare_replies
from assay.judge.evidence import Replayed
from assay.judge.rules import findings_on
from assay.replies.reply import Reply

HEX = "0f3a9c71" * 8


def findings(old, new):
    blocks = ([{"type": "text", "text": json.dumps(data)}] for data in (old, new))
    changes = Changes()
    compare_replies(changes, "get", *([[Reply({"result": {"content": it}})]] for it in blocks))
    return {finding.rule: finding for finding in findings_on(Replayed(changes))}


@pytest.mark.parametrize(
    "pair",
    [
        '{"name": "API_KEY", "value": "%s"}',
        '{"value":"%s","key":"db-password"}',
        '{"Name": "/prod/db/password", "Type": "SecureString", "Value": "%s"}',
        '{"ParameterKey": "ClientSecret", "ParameterValue": "%s"}',
        json.dumps('{"name": "API_KEY", "value": "%s"}'),
        "- name: GITHUB_TOKEN\n  value: %s\n",
        '<add key="Password" value="%s" />',
    ],
)
def test_a_value_beside_a_credentials_name_is_masked(pair):
    assert masked(pair % "madeupvalue") == pair % "[masked]"
    if pair[0] == "{":
        assert masked_json(json.loads(pair % "madeupvalue")) == json.loads(pair % "[masked]")


def test_a_value_beside_another_name_is_kept():
    rows = [{"name": "REGION", "value": "north-europe"}, {"name": "API_KEY", "value": None}]
    assert masked(json.dumps(rows)) == json.dumps(rows)
    assert masked_json(rows) == rows


def test_a_finding_does_not_quote_a_paired_value():
    rows = [{"name": "API_KEY", "value": "anotherinvention"}, {"name": "TZ", "value": "UTC"}]
    dropped = findings(rows, [{"name": row["name"]} for row in rows])["value-dropped"]
    assert "anotherinvention" not in dropped.message


@pytest.mark.parametrize(
    "start", ["dapi", "SK", "glsa_", "pscale_pw_", "PMAK-", "dp.pt.", "sgp_", "ABSK", "abc8Q~"]
)
def test_a_vendors_key_is_masked_and_a_digest_is_not(start):
    assert masked(f"use {start}{HEX} for {HEX}") == f"use [masked] for {HEX}"


def test_a_credential_that_a_branch_adds_needs_review():
    found = findings({"id": 7}, {"id": 7, "api_key": HEX})["credential-exposed"]
    assert found.level == "review"
    assert "api_key" in found.message
    assert HEX[:8] not in found.message


@pytest.mark.parametrize("token", [HEX, HEX[::-1]])
def test_a_credential_that_the_base_gave_too_is_not_new(token):
    assert "credential-exposed" not in findings({"token": HEX}, {"token": token, "more": 1})


def test_an_oracles_output_is_masked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.saz", "w") as archive:
        archive.writestr("raw/1_c.txt", f"GET http://localhost/?api_key={HEX} HTTP/1.1\r\n\r\n")
        archive.writestr("raw/1_s.txt", "HTTP/1.1 200 OK\r\n\r\n")
    output = CliRunner().invoke(main, ["oracle", "saz", str(tmp_path / "a.saz")]).output
    assert "api_key=[masked]" in output
    assert HEX not in output
