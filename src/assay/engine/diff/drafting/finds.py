"""The values that replies, folders and written calls give, each with what it stands for."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from assay.engine.diff.drafting.meaning import meaning_of, subject_of, words_of
from assay.engine.diff.drafting.visits import Found, Visit
from assay.judge.changes.playback import given
from assay.replies.parsed import Parsed
from assay.replies.paths import is_row, leaves, spell
from assay.replies.trace.locate import KEY, PROSE, Place, columns_of, is_opaque
from assay.spec.plans.steps import Step
from assay.spec.plans.templates import is_template

MOST_ROWS = 8
MOST_COLUMNS = 300
MOST_LINES = 100
MOST_FILES = 200
LONGEST = 200

KINDS = {"type", "kind"}  # fields that say what their row is
MARKER = re.compile(r"\s*(?:[-*+•#│├└─]+\s+|\d+[.)]\s+)*(?:\[([A-Za-z]+)\]\s+)?")
PAIR = re.compile(r"""([A-Za-z][\w ]{0,30}?)['"*]*(?::\**\s+|=)(?:(['"`])(.+?)\2|([^\s,;()|]+))""")
TOKEN = re.compile(r"[\w/@][\w./@:+=-]*(?<![.:])")
FIRST_ALONE = re.compile(r"[*`]*([^\s:*`]+)[*`]*(?:$|:\s|\t|\s+[-–—(|]|\s\s)")  # noqa: RUF001
DIGEST = re.compile(r"(?=.*[a-f])[0-9a-f]{7,40}")
WORD = re.compile(r"[^\W\d_]{4,}")


def in_reply(visit: Visit) -> list[Found]:
    parsed = given(visit.reply, "text")
    if parsed.data is None and visit.reply.structured is not None:
        parsed = replace(given(visit.reply, "structured"), prose=parsed.prose)
    subject = subject_of(visit.tool)
    # `search(type=table)` lists tables.
    chosen = [str(it.value) for want, it in visit.guess.items() if want.argument.choices]
    owners = [*subject[-1:], *(word for each in chosen for word in words_of(each)[-1:])]
    # The ids that `list_project_members(project_id)` gives are not those of projects.
    given_words = {word for want in visit.guess for word in want.meaning.name}
    subject = (*(word for word in subject[:-1] if word not in given_words), *subject[-1:])
    finds = [*_in_data(parsed, owners, subject), *_in_prose(parsed.prose, owners, subject)]
    finds += [Found(link.get("uri"), meaning_of("url", owners)) for link in visit.reply.links]
    finds = [each for each in finds if _is_usable(each.value)]
    finds += [*_in_folder_asked(visit, finds), *_search_words(finds)]
    return [replace(each, source=visit) for each in finds]


def _is_usable(value: Any) -> bool:
    """A hidden file is left alone, since `.env` and its kin hold credentials."""
    if isinstance(value, str):
        is_hidden = re.search(r"(^|/)\.\w", value)
        return 0 < len(value.strip()) <= LONGEST and value.isprintable() and not is_hidden
    return isinstance(value, int) and not isinstance(value, bool)


def _in_data(parsed: Parsed, owners: list[str], subject: tuple[str, ...]) -> Iterator[Found]:
    columns = dict(islice(columns_of(parsed).items(), MOST_COLUMNS))
    names = {path: re.findall(r"[^.[\]]+", path.removesuffix(KEY)) for path in columns}
    kinds = {
        (path.rpartition(".")[0], cell.row): words_of(str(cell.value))[-1:]
        for path, cells in columns.items()
        if KINDS.intersection(words_of(path)[-1:])
        for cell in cells[:MOST_ROWS]
    }
    outermost = min((len(each) for each in names.values()), default=0)
    for path, cells in columns.items():
        *parents, name = names[path] or [""]
        holder = path.rpartition(".")[0]
        about = list(words_of(parents[-1])[-1:] if parents else ())
        # The tool's name says what its rows are, whatever they are wrapped in.
        is_main = len(names[path]) == outermost or (holder.endswith("[]") and path.count("[]") == 1)
        if path.endswith(KEY) or (is_main and path.endswith("[]") and path.count("[]") == 1):
            about, name = [*about, *words_of(name)[-1:]], ""
        for row, cell in enumerate(cells[:MOST_ROWS]):
            own = [*about, *kinds.get((holder, cell.row), ()), *(owners if is_main else ())]
            meaning = meaning_of(name, own, subject if is_main else ())
            yield Found(cell.value, meaning, place=Place(path, row), row=cell.row)


def _in_prose(prose: str, owners: list[str], subject: tuple[str, ...]) -> Iterator[Found]:
    heading: tuple[str, ...] = ()
    for number, whole in enumerate(prose.splitlines()[:MOST_LINES]):
        marker = MARKER.match(whole)
        assert marker  # all of it is optional
        line = whole[marker.end() :].strip()[: 5 * LONGEST]
        if line.endswith(":"):
            heading = words_of(line)
        about = words_of(marker[1]) if marker[1] else (*owners, *heading[-1:])
        named = [(pair[1], pair[3] or pair[4]) for pair in PAIR.finditer(line)]
        if marker[1] and "  " not in line:
            named.append(("", line))
        if first := FIRST_ALONE.match(line):
            named.append(("", first[1].removeprefix("#")))
        named += [("id", token) for token in TOKEN.findall(line) if _is_id(token)]
        named += [("number", token) for token in re.findall(r"#(\d+)\b", line)]
        if " " in line and not line.endswith(":"):
            named.append(("title", line))
        for name, value in named:
            role = "path" if not name and "/" in value else name
            look = ["commit"] if DIGEST.fullmatch(value) else []
            meaning = meaning_of(role, [*about, *look], (*subject, *heading))
            yield Found(value, meaning, place=Place(PROSE), row=(number,))


def _is_id(token: str) -> bool:
    return is_opaque(token) and bool(re.search(r"\d", token)) and "/" not in token


def _in_folder_asked(visit: Visit, finds: list[Found]) -> Iterator[Found]:
    """A listing names its entries, and the next call takes their paths."""
    for want, choice in visit.guess.items():
        is_folder = want.meaning.role == "path" or want.meaning.name == ("directory",)
        if (
            not is_folder
            or not isinstance(choice.value, str)
            or "file" in choice.found.meaning.about
        ):
            continue
        for each in finds:
            is_entry = sum(map(is_row, each.row)) == 1 and each.meaning.name in ((), ("name",))
            if is_entry and each.meaning.about & {"file", "directory"}:
                path = posixpath.join(choice.value, str(each.value))
                yield Found(path, meaning_of("path", each.meaning.about), row=each.row)


def _search_words(finds: Iterable[Found]) -> Iterator[Found]:
    for each in finds:
        is_label = each.meaning.role in ("name", "title") or not each.meaning.name
        if is_label and each.may_be_written and (word := WORD.search(str(each.value))):
            yield Found(word[0], meaning_of("query", near=each.meaning.about), row=each.row)


def in_folder(top: Path, spelt: str) -> Iterator[Found]:
    """Yields a file or a folder, which the server knows as `spelt`, and what it holds."""
    for path in sorted(islice(_walk(top), MOST_FILES), key=_is_binary):
        inner = path.relative_to(top).as_posix()
        about = ["directory"] if path.is_dir() else ["file", *words_of(path.suffix)]
        if _is_binary(path):
            about += ["media", "image"]
        if (path / ".git").exists():
            about.append("repo")
        meaning = meaning_of("path", about)
        yield Found(posixpath.normpath(posixpath.join(spelt, inner)), meaning)
        yield Found(path.name if path == top else inner, meaning_of("", about))
        if word := WORD.search(path.stem) if path.is_file() else None:
            yield Found(word[0], meaning_of("query", near=about))


def _is_binary(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return b"\0" in file.read(1024)
    return False


def _walk(top: Path) -> Iterator[Path]:
    yield top
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(filter(_is_usable, folders))
        yield from (Path(folder, name) for name in (*sorted(filter(_is_usable, files)), *folders))


def in_steps(steps: Iterable[Step]) -> Iterator[Found]:
    """Yields the plain values of calls that the user wrote."""
    for step in steps:
        for place, value in leaves({} if step.may_fail else step.args):
            if _is_usable(value) and not is_template(str(value)):
                name = spell(place).replace("[]", "").rpartition(".")[2]
                yield Found(value, meaning_of(name, subject_of(step.call)[-1:]))
