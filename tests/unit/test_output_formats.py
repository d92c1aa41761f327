"""The formats of an output schema, as RFC 3339 and RFC 9562 give them."""

import pytest

from assay.judge.grades.schemas import FORMATS


@pytest.mark.parametrize(
    ("name", "taken", "refused"),
    [
        ("date-time", "2025-04-01T10:00:00.5+02:00", "2025-04-01"),
        ("date-time", "2025-04-01 10:00:00Z", "2025-04-01T10:00:00"),
        ("date", "2025-04-01", "1 April 2025"),
        ("uuid", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "f81d4fae"),
    ],
)
def test_a_format_is_checked(name, taken, refused):
    assert [FORMATS.conforms(each, name) for each in (taken, None, refused)] == [True, True, False]
