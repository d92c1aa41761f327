"""Images are counted as the vendors' examples are."""

import pytest
from images import png

from assay.cost.images import dearest_image_tokens, image_tokens


@pytest.mark.parametrize(
    ("provider", "width", "height", "tokens"),
    [
        ("anthropic", 200, 200, 8 * 8),
        ("anthropic", 1000, 1000, 36 * 36),
        ("anthropic", 1920, 1080, 52 * 30),
        ("anthropic", 3136, 56, 56),
        ("openai", 1024, 1024, 1229),
        ("openai", 2048, 2048, 3000),
        ("google", 384, 384, 258),
        ("google", 960, 540, 6 * 258),
        ("google", 1200, 30, 5 * 258),
        ("google", 3072, 1536, 8 * 258),
    ],
)
def test_an_image_is_counted_by_its_vendors_formula(provider, width, height, tokens):
    assert image_tokens(provider, png(width, height)) == tokens


def test_the_dearest_vendor_depends_on_the_size():
    assert dearest_image_tokens(png(200, 200)) == 258
    assert dearest_image_tokens(png(2048, 2048)) == 3000


@pytest.mark.parametrize("encoded", ["", "A", "é", "AAAA" * 20, png(0, 10)])
def test_an_unreadable_image_has_no_count(encoded):
    assert image_tokens("anthropic", encoded) is None
