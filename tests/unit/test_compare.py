"""`assay compare`, on files as spreadsheets save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.base.errors import AssayError
from assay.judge.verdicts.from_csv import Options, compare_file
from assay.spec.tables import Table

CLEAN = "case,pair,arm,correct,input_tokens,seconds\n" + "".join(
    f"größe,{n},old,true,12000,2.5\ngröße,{n},new,true,9000,1.25\n" for n in range(1, 6)
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(tmp_path, text, metric="input_tokens"):
    (file := tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    found = compare_file(file, Options(metric, "old", min_pairs=5))
    return [comparison for suite in found for comparison in suite.comparisons]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("000", ".000"),
        GERMAN.replace("000", "\u202f000"),
        "sep=;\n" + GERMAN,
        CLEAN.replace("12000", '"12,000"').replace("9000", '"9,000.0"'),
        CLEAN.replace("12000", "1.2E+04"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Trials, May,,\n\n" + CLEAN.replace("\n", ",\n,,,,,\n\n"),
        CLEAN.replace(",", " , ").replace("input_tokens", "Input Tokens").replace("true", "Yes"),
        CLEAN.upper().replace("GRÖSSE", "größe").replace("3,OLD", "03,old"),
    ],
    ids=range(12),
)
def test_saved_variants_give_the_same_verdict(tmp_path, text):
    [found] = read(tmp_path, text)
    assert (found.case, found.verdict, found.ratio, found.pairs) == (
        "größe",
        "cheaper",
        pytest.approx(0.75),
        5,
    )
    assert (found.baseline_arm.per_correct, found.baseline_arm.medians["seconds"]) == (12000, 2.5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("2,new,true,9000", "2,new,true,9.000"), "row 5: .* could be 9 or 9000"),
        (CLEAN.replace("2,new,true,9000", "2,new,true,9,000"), "row 5: it has more cells"),
        (CLEAN.replace("2,new,true,9000", "2,new,true,-9"), "row 5: input_tokens is '-9'"),
        (CLEAN.replace("2,new,true", "2,new,maybe"), "row 5: correct is 'maybe'"),
        (CLEAN.replace("2,new", "2,OLD"), "row 5: it repeats the trial in row 4"),
        (
            CLEAN.replace("größe,2,new,true,9000,1.25\n", ""),
            "row 4: pair 2 of größe has no row for 'new'",
        ),
        (CLEAN.replace("input_tokens", "input_token"), "row 1: .*Did you mean 'input_token'"),
        (CLEAN.replace("old", "base"), "no row has the arm 'old'"),
        (b"PK\3\4\0\0\xff\x81", "not UTF-8 text. Save it as CSV"),
        ("Trials\n", "no row names the columns"),
        ("", "it is empty"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_names_its_row(tmp_path, text, words):
    with pytest.raises(AssayError, match=words):
        read(tmp_path, text)


def test_a_number_that_nothing_explains_is_not_guessed(tmp_path):
    with pytest.raises(AssayError, match=r"row 2: cost is '1,234', which could be 1\.234 or 1234"):
        read(tmp_path, "case;pair;arm;correct;cost\na;1;old;yes;1,234\na;1;new;yes;900\n", "cost")


@given(st.lists(st.integers(0, 10**11), max_size=5), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_formatted_numbers_read_back(tmp_path_factory, cents, marks):
    cents.append(150)  # shows the decimal mark
    style = str.maketrans(".,", marks)
    file = tmp_path_factory.getbasetemp() / "numbers.csv"
    file.write_text("n;x\n" + "".join(f"1;{f'{n / 100:,.2f}'.translate(style)}\n" for n in cents))
    assert Table(file, ["n", "x"]).numbers("x", whole=None) == [n / 100 for n in cents]
