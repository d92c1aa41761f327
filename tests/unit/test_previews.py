"""The part of a reply that the page shows."""

from hypothesis import given
from hypothesis import strategies as st

from assay.report.run.previews import WHOLE, preview


@given(st.sampled_from([0, 1, 299, 301, 3_990, 4_001, 50_000]), st.sampled_from([0, 5, 20_000]))
def test_it_holds_the_first_difference_and_accounts_for_every_character(shared, tail):
    text = "é" * shared + "A" + "z" * tail
    shown = preview([text], ["é" * shared + "B"])
    assert shown.text[shown.differs_at or 0] == "A"
    assert text[shown.skipped : len(text) - shown.more] == shown.text
    assert (shown.text == text) or len(text) > WHOLE
    assert len(shown.text) <= WHOLE


def test_a_reply_that_was_cut_short_differs_at_its_end():
    shown = preview(["a" * 9_000], ["a" * 9_000 + "more"])
    assert (shown.skipped + shown.differs_at, shown.more) == (9_000, 0)


def test_equal_texts_do_not_hide_a_change_in_the_structured_copy():
    shown = preview(["Done.", '{"id":1}'], ["Done.", '{"id":2}'])
    assert (shown.text, shown.differs_at, shown.structured) == ('{"id":1}', 6, True)
    assert not preview(["Done."], ["Done.", '{"id":2}']).equal
    assert preview(['{"a": 1}', '{"a":2}'], ['{"a": 1}']).differs_at is None
    assert preview(["Done."], ["Done."]).equal
    assert not preview(["Done."], None).equal
