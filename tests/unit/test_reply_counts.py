"""What is counted in one reply."""

import pytest
from images import png

from assay.cost.copies import duplicate_bytes
from assay.cost.messages import has_uncounted_media, media_bytes, reply_tokens
from assay.replies.reply import Reply
from assay.spec.plans.reads import Reads
from assay.spec.plans.templates import render, watching


def reply(*blocks, **rest):
    return Reply({"result": {"content": list(blocks), **rest}})


def text(words):
    return {"type": "text", "text": words}


def test_a_link_counts_as_its_text():
    link = {"type": "resource_link", "uri": "a://b", "name": "b", "_meta": {"long": "x " * 99}}
    spelt = text('{"type":"resource_link","uri":"a://b","name":"b"}')
    assert reply_tokens(reply(link)) == reply_tokens(reply(spelt))
    assert (media_bytes(reply(link)), has_uncounted_media(reply(link))) == (0, False)


def test_an_image_counts_once_beside_the_larger_copy():
    image = {"type": "image", "data": png(100, 100)}
    assert reply_tokens(reply(text("hello world"), image)) == 2 + 258
    assert 258 < reply_tokens(reply(image, structuredContent={"copy": image})) < 258 + 15
    assert not has_uncounted_media(reply(image))


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image", "data": "AAAA"},
        {"type": "audio", "data": "AAAA"},
        {"type": "resource", "resource": {"uri": "a://b", "blob": "AAAA"}},
    ],
)
def test_other_media_is_only_bytes(block):
    found = reply(block)
    assert (reply_tokens(found), media_bytes(found), has_uncounted_media(found)) == (0, 3, True)


@pytest.mark.parametrize(
    ("texts", "structured", "smaller"),
    [
        (['{"a": 1, "b": 2}'], {"b": 2, "a": 1}, '{"b":2,"a":1}'),
        (["café"], {"result": "café"}, '"café"'),
        (["[1, 2]"], {"rows": [1, 2]}, '"[1, 2]"'),
        (['{"data": {"a": 1, "b": 2}}'], {"a": 1, "b": 2}, '{"a":1,"b":2}'),
        (["1", "2"], {"result": [1, 2]}, r'"1\n2"'),
        (["2 rows"], {"rows": [1, 2]}, ""),
        (['{"a": 1}'], {"a": 1, "b": 2}, ""),
        (["alone"], None, ""),
        ([], {"result": []}, ""),
    ],
)
def test_the_smaller_of_two_equal_copies_is_waste(texts, structured, smaller):
    found = reply(*map(text, texts), structuredContent=structured)
    assert duplicate_bytes(found) == len(smaller.encode())


@pytest.mark.parametrize(
    ("template", "copy"),
    [
        ("{{ r.structured }}", "structured"),
        ("{{ r['result'].structuredContent }}", "structured"),
        ("{{ r.message.result.content }}", "text"),
        ("{{ r.blocks }}", "text"),
    ],
)
def test_a_copy_is_read_by_any_way_to_it(template, copy):
    both = reply(text("hi"), structuredContent={"n": 1})
    reads = Reads([both])
    with watching(reads.note):
        render(template, {"r": both})
    assert reads.copies() == [{copy}]


def test_data_split_over_the_two_copies_is_no_saving():
    north, south = (" ".join(f"{side}{n}={n * 37}" for n in range(200)) for side in "ns")
    whole = reply_tokens(reply(text(f"{north} {south}")))
    split = reply(text(north), structuredContent={"south": south})
    assert reply_tokens(split) == pytest.approx(whole, rel=0.02)
    repeated = reply(text(f"Readings:\n{north}"), structuredContent={"north": north})
    assert reply_tokens(repeated) == pytest.approx(whole / 2, rel=0.02)
