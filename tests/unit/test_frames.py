"""`assay.compare`, and the types of the frames."""

import pandas as pd
import pytest

import assay
from assay.report.run.frames import comparisons_frame, trials_frame


def trials(before=1000, after=900, metric="input_tokens"):
    return pd.DataFrame(
        {"case": "007", "pair": pair, "arm": arm, "correct": True, metric: cost}
        for pair in range(5)
        for arm, cost in (("old", before), ("new", after))
    )


def compare(frame, **options):
    defaults = {"metric": "input_tokens", "baseline": "old", "min_pairs": 5}
    return assay.compare(frame, **defaults | options).iloc[0]


def test_a_frame_gets_a_verdict():
    row = compare(trials())
    assert (row["case"], row["verdict"], row["pairs"]) == ("007", "cheaper", 5)
    assert row["ratio"] == pytest.approx(0.9)
    assert row["candidate_arm"]["per_correct"] == 900


def test_the_options_are_those_of_the_command():
    assert "only 5 of the 20" in compare(trials(), min_pairs=None)["reason"]
    assert compare(trials(after=985))["verdict"] == "same"
    assert compare(trials(after=985), margin=0)["verdict"] == "cheaper"
    assert compare(trials().assign(plan_followed=False), require_plan=True)["pairs"] == 0
    failed = pd.concat([trials(after=500), trials()[:2].assign(pair=5, correct=[True, False])])
    assert compare(failed)["verdict"] == "inconclusive"
    assert compare(failed, tolerance=0.2)["verdict"] == "cheaper"


@pytest.mark.parametrize("metric", ["seconds", "joules"])
def test_three_decimals_are_not_thousands(metric):
    row = compare(trials(2.468, 1.234, metric), metric=metric)
    assert row["candidate_arm"]["per_correct"] == pytest.approx(1.234)


def test_a_missing_grade_is_ungraded():
    frame = trials().astype({"correct": "boolean"})
    frame.loc[1, "correct"] = pd.NA
    assert compare(frame)["reason"] == "1 of 10 trials are ungraded"


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (trials(after=-1), {}, "The frame, row 3: input_tokens is '-1'"),
        (trials().drop(columns="pair"), {}, "there is no column 'pair'"),
        (pd.DataFrame(), {}, "no row names the columns"),
        (trials(), {"baseline": "olds"}, "Did you mean 'old'"),
        (trials(), {"margin": 2}, "margin is 2"),
        (trials(), {"tolerance": -1}, "tolerance is -1"),
        (trials(), {"min_pairs": 0}, "min_pairs is 0"),
    ],
)
def test_bad_input_is_named(frame, options, words):
    with pytest.raises(assay.AssayError, match=words):
        compare(frame, **options)


def test_names_stay_text_and_unknowns_stay_unknown(tmp_path):
    table = tmp_path / "trials.csv"
    table.write_text("case,arm,correct,calls,seconds\n007,NA,,,\n1e3,null,false,2,0.5\n")
    frame = trials_frame(table)
    assert list(map(str, frame.dtypes)) == ["string", "string", "boolean", "Int64", "Float64"]
    assert frame.iloc[0].isna().tolist() == [False, False, True, True, True]
    assert frame.iloc[1].tolist() == ["1e3", "null", False, 2, 0.5]


def test_no_comparisons_still_have_typed_columns():
    types = comparisons_frame([]).dtypes[["verdict", "pairs", "ratio", "high_holds"]]
    assert list(map(str, types)) == ["string", "Int64", "Float64", "boolean"]
