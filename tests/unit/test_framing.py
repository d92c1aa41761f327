"""Lines and server-sent events, however a stream is cut into chunks."""

import io
from itertools import pairwise

import httpx2
from hypothesis import given
from hypothesis import strategies as st

from assay.measure.protocol.framing import Events, Lines

FIELD = st.sampled_from(["data: ", "data:", "data", "event: ", "id: ", ": ", "datas: ", ""])
LINE = st.tuples(FIELD, st.text(" :é{}a\u2028", max_size=5), st.sampled_from(["\n", "\r\n", "\r"]))
CUTS = st.lists(st.integers(0, 120))


def pieces(decoder, data, cuts):
    bounds = [0, *sorted(cuts), len(data) + 120]
    return [piece for start, end in pairwise(bounds) for piece in decoder.feed(data[start:end])]


@given(st.lists(st.sampled_from([b"a", b"\n", b"\r", b"\xff"])).map(b"".join), CUTS)
def test_lines_are_those_of_a_file(data, cuts):
    decoder = Lines(limit=4)
    found = pieces(decoder, data, cuts)
    if decoder.size:
        found.append(decoder.take())
    expected = io.BytesIO(data).readlines()
    assert found == [(len(line), line if len(line) <= 4 else None) for line in expected]


@given(st.lists(LINE.map("".join)).map("".join), CUTS)
def test_events_are_those_that_the_http_library_reads(text, cuts):
    data = f"{text}\n\n".encode()
    response = httpx2.Response(
        200,
        headers={"content-type": "text/event-stream"},
        content=data,
        request=httpx2.Request("GET", "http://127.0.0.1"),
    )
    expected = [event.data.encode() for event in httpx2.EventSource(response) if event.data]
    assert [event.data for event in pieces(Events(1000), data, cuts)] == expected


def test_an_event_keeps_bytes_that_are_not_utf8_and_may_open_with_a_bom():
    assert list(Events(10).feed(b"\xef\xbb\xbfdata: \xff\n\n")) == [(1, b"\xff")]


def test_an_event_past_the_limit_is_only_counted():
    assert list(Events(10).feed(b"data: 123456\ndata: 123456\n\n")) == [(13, None)]
    assert list(Events(10).feed(b"data: " + b"x" * 100 + b"\n")) == [(107, None)]
