import pytest

from assay.cost.billing import bill, tariff_of
from assay.cost.requests import ModelRequest
from assay.spec.config import CLIENTS, Client, Price

TWO_STEPS = [
    ModelRequest(1000, 0, output_tokens=10, calls=1),
    ModelRequest(1600, 1000, new_image_tokens=100, output_tokens=5),
]


def test_claude_pays_for_its_own_tokens_and_a_premium_on_cache_writes():
    written = 1200 + (600 + 100 + 50)
    output = (12 + 50) + 6
    expected = (written * 3.75 + 1200 * 0.30 + output * 15) / 1e6
    assert bill(TWO_STEPS, tariff_of(CLIENTS["claude"], {})) == pytest.approx(expected)


def test_codex_pays_the_input_price_for_what_is_new():
    expected = (1600 * 5 + 1000 * 0.50 + 15 * 30) / 1e6
    assert bill(TWO_STEPS, tariff_of(CLIENTS["codex"], {})) == pytest.approx(expected)


@pytest.mark.parametrize("key", ["gemini", "gemini-2.5-pro"])
def test_a_declared_price_without_a_cache_pays_for_everything_again(key):
    tariff = tariff_of(CLIENTS["gemini"], {key: Price(input=1, output=0, token_factor=2)})
    assert bill(TWO_STEPS, tariff) == pytest.approx((2000 + 2000 + 1000 + 100) / 1e6)


def test_an_unknown_model_has_no_tariff():
    assert tariff_of(Client(cli="codex", model="unheard-of"), {}) is None
