"""An edit of a user's YAML file changes what was asked, and nothing else."""

import json
import random

import pytest

from assay.base.errors import AssayError
from assay.spec.document import Document
from assay.spec.editing import editing, inline

TYPED = """\
# Ours.
env:   { A: 'b',
         ON: TRUE }   # aligned
404: &gone 007

# Safe to call.
allow:  # by review
  - 'one'  # reads
  - 1.10

# The end.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le")]
)
@pytest.mark.parametrize("start", ["", "first: 1\n"])
def test_all_else_keeps_its_bytes(tmp_path, newline, mark, encoding, start):
    def saved(text):
        return (mark + start + text).replace("\n", newline).encode(encoding)

    path = tmp_path / "file.yaml"
    path.write_bytes(saved(TYPED))
    with editing(path) as document:
        document["allow"].append("007")
        document["args"] = inline(["-x", "y"])
    expected = TYPED.replace("1.10\n", "1.10\n  - '007'\n") + 'args: ["-x", y]\n'
    assert path.read_bytes() == saved(expected)


def test_an_entry_can_be_replaced_or_removed(tmp_path):
    path = tmp_path / "file.yaml"
    path.write_text("\ufeffa: old  # why\nb:\n- 1\n# kept\nc:  3")
    with editing(path) as document:
        document["a"] = "new"
        del document["b"]
    assert path.read_text() == "\ufeffa: new  # why\n# kept\nc:  3\n"


def test_a_new_file_is_made_only_by_a_change(tmp_path):
    path = tmp_path / "new" / "file.yaml"
    with editing(path, "# Opening\n"):
        pass
    assert not path.exists()
    with editing(path, "# Opening\n") as document:
        document["a"] = 1
    assert path.read_text() == "# Opening\na: 1\n"


def test_a_link_and_its_files_mode_are_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with editing(tmp_path / "link") as document:
        document["a"] = 1
    assert (tmp_path / "real").read_text() == "a: 1\n"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["{a: 1, b: 2}\n", "b: 1\n...\n", "a: &x [1]\nb: *x\n", "- a\n"])
def test_what_would_not_read_back_is_refused(tmp_path, text):
    path = tmp_path / "file.yaml"
    path.write_text(text)
    with pytest.raises(AssayError, match="is as it was"), editing(path) as document:
        document["a"] = 5
    assert path.read_text() == text


@pytest.mark.parametrize("style", [inline, lambda value: value])
def test_any_value_reads_back(tmp_path, style):
    rng = random.Random(21)
    bits = ["{{", "'", '"', "\\", "\n", "\r", "\x1b", "\x85", "\u2028", "\ufeff", "é", ": ", " #"]
    bits += ["007", "nUll", "True", "1e5", "<<", "*a", " ", "=", "2026-01-01", "1_0", "[]", "a"]

    def text():
        return "".join(rng.choices(bits, k=rng.randrange(3)))

    others = [1e-07, 1e22, 1.0, -3, 10**30, True, None, {}, []]
    values = {f"k{n}": {text(): [text(), rng.choice(others)]} for n in range(200)}
    with editing(tmp_path / "file.yaml") as document:
        document.update({key: style(value) for key, value in values.items()})
    assert json.dumps(Document(tmp_path, "file.yaml").value) == json.dumps(values)
