"""The table of metrics, and typed measurements."""

import pytest

from assay.cost.measurement import Measurement, Unknown, as_lower_bounds, measured
from assay.cost.model_input import context_metrics
from assay.measure.models.apis.api import ModelInput
from assay.spec import metrics as definitions


def numbers(measurements):
    return {measurement.metric: measurement.number for measurement in measurements}


def test_the_lists_that_results_spell_out_keep_their_order():
    assert definitions.ESTIMATES == (
        "request_tokens",
        "reply_tokens",
        "catalog_tokens",
        "context_tokens",
    )
    assert " ".join(definitions.WATCHED) == (
        "reply_tokens context_tokens input_tokens uncached_input_tokens output_tokens cost_usd "
        "seconds cpu_seconds peak_bytes"
    )


def test_a_misspelt_metric_fails_at_once():
    with pytest.raises(ValueError, match="reply_token"):
        measured(reply_token=1)
    with pytest.raises(ValueError, match="reply_token"):
        as_lower_bounds([], ["reply_token"], "clipped")


def test_an_unknown_value_is_not_zero():
    assert numbers(measured(calls=0, seconds=Unknown("it hung"))) == {"calls": 0, "seconds": None}


def test_a_lower_bound_marks_only_the_named_metrics():
    marked = as_lower_bounds(measured(calls=2, reply_tokens=9), ["reply_tokens"], "an image")
    assert marked == [Measurement("calls", 2), Measurement("reply_tokens", 9, "an image")]


def test_context_counts_a_text_again_in_each_request():
    # Each of these words is one token.
    first = ModelInput(overhead=["hello world"], catalog=["tool"])
    second = ModelInput(overhead=["hello world"], catalog=["tool"], results=["yes", "yes", "no"])
    assert numbers(context_metrics([first, second])) == {
        "context_overhead_tokens": 4,
        "context_catalog_tokens": 2,
        "context_results_tokens": 3,
        "context_tokens": 9,
        "context_repeated_tokens": 3,
        "requests": 2,
    }


def test_context_is_unknown_without_a_request():
    found = numbers(context_metrics([]))
    assert found.pop("requests") == 0
    assert set(found.values()) == {None}
