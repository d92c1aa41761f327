"""Cases from CSV and JSON Lines files."""

import json
import random

import pytest

from assay.base.errors import AssayError, warn
from assay.spec.load import load
from assay.spec.tables import Table

CASES = [
    {"name": "a", "params": {"Zip": "007", "ids": [1, 2], "on": "no"}, "expect": {"total": 2.5}},
    {"name": "b", "params": {"Zip": "010", "on": True}, "expect": {"total": 1000}},
]
CSV = 'name,Zip:text,params.ids,on,expect.total:number\na,007,"[1, 2]",no,2.5\nb,010,,TRUE,1000\n'


def cases_from(workspace, name, text):
    (workspace.root / name).write_bytes(text.encode())
    workspace.study["cases"] = name
    return [case.declared() for case in load(workspace.save().root).studies["study"].cases]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cases.csv", CSV),
        ("cases.csv", "\ufeffCases\r\n\r\n" + CSV.replace("name", "Name").replace("\n", "\r\n")),
        (
            "cases.csv",
            CSV.replace(",", ";")
            .replace("1; 2", "1, 2")
            .replace("2.5", "2,5")
            .replace("1000", "1.000"),
        ),
        ("cases.csv", CSV.replace("expect.total:number", "EXPECT.TOTAL:NUMBER")),
        ("cases.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, CASES))),
    ],
    ids=range(5),
)
def test_cases_from_a_file(workspace, name, text):
    assert cases_from(workspace, name, text) == CASES


def test_negative_numbers_in_a_table(workspace):
    cases = cases_from(workspace, "c.csv", "name;expect.total:number\na;-2,5\nb;\u22121.000\n")
    assert [case["expect"]["total"] for case in cases] == [-2.5, -1000]


def test_in_a_number_column_null_is_a_fact_and_empty_is_none(workspace):
    cases = cases_from(workspace, "c.csv", "name,expect.total,expect.n:number\na,1,NULL\nb,1,\n")
    assert [case["expect"] for case in cases] == [{"total": 1, "n": None}, {"total": 1}]


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [(name, "aé€µ\u2212≤漢\N{MICROSCOPE}") for name in ("utf-8", "utf-8-sig", "utf-16")],
)
def test_text_in_a_table_comes_back_as_it_was_saved(tmp_path, encoding, letters):
    chance = random.Random(1)
    for _ in range(200):
        cell = "".join(chance.choices(letters, k=chance.randint(1, 8)))
        (tmp_path / "c.csv").write_text(f"name\n{cell}\n", encoding=encoding)
        assert [row["name"] for row in Table(tmp_path / "c.csv", ["name"]).rows] == [cell]


def test_a_heading_takes_the_letter_case_of_the_study(workspace):
    workspace.study["question"] = "How many since {{ params.sinceDay }}?"
    assert cases_from(workspace, "c.csv", "NAME,SINCEDAY,EXPECT.TOTAL\ntotal,2026-03-14,5\n") == [
        {"name": "total", "params": {"sinceDay": "2026-03-14"}, "expect": {"total": 5}}
    ]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("c.csv", CSV.replace(":text", ""), "c.csv, row 2: Zip is 007, .* 'Zip:text'"),
        ("c.csv", "name;expect.total\na;2,5\n", "c.csv, row 2: expect.total is 2,5"),
        ("c.csv", CSV.replace("b,", "a,"), "c.csv:3: .* used twice"),
        ("c.jsonl", '\n{"name": "a", "expcet": 1}', "c.jsonl:2: .*Did you mean 'expect'"),
        ("c.jsonl", '{"name": "a", "name": "b"}', "c.jsonl:1: a key is repeated"),
        ("c.csv", CSV + "Total,,,,1002.5\n", "c.csv, row 4: .* a row of totals"),
        ("c.csv", "name,expect.total\n", "c.csv:1: there is nothing here"),
        *(
            ("c.csv", f"name,expect.total\na,{cell}\n", "c.csv, row 2: .* a spreadsheet may have")
            for cell in ("3/14/26", "14.03.2026", "2026/03/14", "14-Mar-26", "#DIV/0!", "#N/A")
        ),
        *(
            ("c.csv", f"name,expect.total:number\na,{cell}\n", "c.csv, row 2: .* Write a number")
            for cell in ("#N/A", "#DIV/0!", "n/a", "NaN", "-", "unknown")
        ),
    ],
    ids=range(19),
)
def test_a_bad_case_names_its_row(workspace, name, text, words):
    with pytest.raises(AssayError, match=words):
        cases_from(workspace, name, text)


@pytest.fixture
def warnings(capsys):
    warn.cache_clear()
    return lambda: capsys.readouterr().err.splitlines()


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "Жизнь"), ("cp1252", "Größe")])
def test_an_encoding_that_could_only_be_guessed_is_refused(tmp_path, encoding, word):
    (tmp_path / "c.csv").write_text(f"name\n{word}\n", encoding=encoding)
    with pytest.raises(AssayError, match=r"c\.csv:2: this is not UTF-8 text"):
        Table(tmp_path / "c.csv", ["name"])


def test_an_empty_fact_is_named_unless_it_is_meant(workspace, warnings):
    header = "name,expect.total,expect.note,expect.n:number\n"
    cases = cases_from(workspace, "c.csv", header + "a,1,<empty>,<no fact>\nb,1,<No fact>,2\n")
    assert [case["expect"] for case in cases] == [{"total": 1, "note": ""}, {"total": 1, "n": 2}]
    assert warnings() == []
    cases_from(workspace, "c.csv", header + "a,1,,2\nb,1,x,2\nc,1\n")
    note, number = warnings()
    assert "c.csv, rows 2, 4: expect.note is empty" in note
    assert "c.csv, row 4: expect.n:number is empty" in number


def test_a_misspelt_fact_column_is_refused(workspace):
    with pytest.raises(AssayError, match=r"checked against the column 'Expected\.n'"):
        cases_from(workspace, "c.csv", "name,expect.total,Expected.n\na,1,2\n")
    [case] = cases_from(workspace, "c.csv", "name,expect.total,params.expected\na,1,3\n")
    assert case["params"] == {"expected": 3}
