"""Whose fault a provider's error is, and where a request goes."""

import json

import httpx2
import pytest
from upstream import NO_CREDIT, OVERLOADED, RATE_LIMIT, anthropic_error, google_error, openai_error

from assay.base.errors import AssayError
from assay.measure.models.faults import fault_of
from assay.measure.models.prices import price
from assay.measure.models.upstream import address
from assay.measure.protocol.network import Patience, http_client, retry_after
from assay.measure.receipts.format import NOBODYS_FAULT, Usage


def invalid(message):
    return anthropic_error(400, "invalid_request_error", message)


def in_stream(code, message):
    return 200, {
        "type": "response.failed",
        "response": {"error": {"code": code, "message": message}},
    }


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (NO_CREDIT, "credit_spent"),
        (invalid("You have reached your specified API usage limits."), "credit_spent"),
        (anthropic_error(402, "billing_error", "Check your payment details."), "credit_spent"),
        (openai_error(429, "insufficient_quota", "You exceeded your quota."), "credit_spent"),
        (in_stream("insufficient_quota", "You exceeded your quota."), "credit_spent"),
        (openai_error(400, "model_not_found", "The model does not exist."), "model_unknown"),
        (anthropic_error(404, "not_found_error", "model: claude-0"), "model_unknown"),
        (
            google_error(400, "INVALID_ARGUMENT", "No.", {"reason": "API_KEY_INVALID"}),
            "key_refused",
        ),
        (
            google_error(400, "INVALID_ARGUMENT", "Thinking level is unsupported."),
            "setting_refused",
        ),
        (openai_error(400, "unsupported_value", "No such effort."), "setting_refused"),
        (RATE_LIMIT, "rate_limited"),
        (google_error(429, "RESOURCE_EXHAUSTED", "Try later."), "rate_limited"),
        (in_stream("rate_limit_exceeded", "Please try again in 2s."), "rate_limited"),
        (OVERLOADED, "provider_outage"),
        ((200, OVERLOADED[1]), "provider_outage"),
        (invalid("prompt is too long: 210000 tokens > 200000 maximum"), "model_refused"),
        (invalid("tools.3.custom.input_schema: JSON schema is invalid"), "model_refused"),
        (in_stream("cyber_policy", "Flagged."), "model_refused"),
        (in_stream("bio_policy", "Flagged."), "model_refused"),
        (in_stream("misalignment_policy_violation", "Flagged."), "model_refused"),
    ],
)
def test_the_body_tells_whose_fault_it_is(error, status):
    code, body = error
    fault = fault_of(code, json.dumps(body))
    assert fault.status == status
    assert (fault.status in NOBODYS_FAULT) == (status != "model_refused")
    assert body.get("response", body)["error"]["message"] in fault.said


def test_each_way_to_ask_for_a_wait():
    code, body = google_error(429, "RESOURCE_EXHAUSTED", "Later.", {"retryDelay": "17s"})
    assert fault_of(code, json.dumps(body)).wait == 17
    assert fault_of(200, '{"message": "Please try again in 250ms."}').wait == 0.25
    asked = [
        ({"retry-after": "3"}, 3),
        ({"retry-after": "3", "retry-after-ms": "2500"}, 2.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
    ]
    for headers, seconds in asked:
        assert retry_after(httpx2.Headers(headers)) == seconds


def test_patience_ends():
    patience = Patience()
    assert [patience.next_wait(None) for _ in range(7)] == [1, 2, 4, 8, 16, 32, None]
    assert Patience().next_wait(3600) is None


@pytest.mark.parametrize(
    ("endpoint", "target", "whole"),
    [
        ("https://a.test", "/v1/messages?beta=true", "https://a.test/v1/messages?beta=true"),
        ("https://a.test/api/v1/", "/v1/responses", "https://a.test/api/v1/responses"),
        (
            "https://a.test/openai/responses?api-version=1",
            "/v1/responses",
            "https://a.test/openai/responses?api-version=1",
        ),
        ("https://a.test/x?v=1", "/v1/messages?b=2", "https://a.test/x/v1/messages?b=2&v=1"),
    ],
)
def test_a_query_follows_the_path(endpoint, target, whole):
    assert str(address(httpx2.URL(endpoint), target)) == whole


def test_a_gateways_name_for_a_model_has_its_price():
    assert price(Usage(input=1000), "openai/gpt-5.5", "anthropic") == pytest.approx(0.005)


def test_a_socks_proxy_is_taken_and_an_unknown_kind_is_named(monkeypatch):
    url = httpx2.URL("https://provider.test")
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:9")
    assert not http_client(url).is_closed
    monkeypatch.setenv("ALL_PROXY", "gopher://me:planted@127.0.0.1:9")
    with pytest.raises(AssayError, match="ALL_PROXY") as refused:
        http_client(url)
    assert "planted" not in str(refused.value)
