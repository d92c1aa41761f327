"""What an argument or a field stands for, by its name, and how well one fits the other."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from assay.replies.trace.likeness import pieces
from assay.replies.trace.locate import ID_WORDS

SURE, LIKELY, POSSIBLE = 8, 6, 3  # fits, which go up to 10

IDS = ID_WORDS - {"ref"} | {"iid", "identifier"}
NAMES = {"name", "login", "title"}
ROLES = IDS | NAMES | {"path", "url"}
VERBS = {"get", "list", "read", "search", "find", "fetch", "show", "describe", "view", "open"}
LINKS = {"by", "for", "of", "in", "with", "from"}
SYNONYMS = {
    **dict.fromkeys(("sha", "hash", "oid", "rev", "revision", "ref"), "commit"),
    **dict.fromkeys(("q", "term", "keyword", "pattern", "glob"), "query"),
    **dict.fromkeys(("dir", "folder"), "directory"),
    "repository": "repo",
    "uri": "url",
    "filename": "file name",
    "filepath": "file path",
}
PLURAL = re.compile(r"(?<=ch|sh|ss)es$|(?<=[^sui])s$")


@dataclass(frozen=True)
class Meaning:
    """`issue_id` has the role `id`, and is about an issue. So is the `id` of `get_issue`."""

    name: tuple[str, ...]
    role: str
    """Empty if the name is that of the thing itself, as `branch` is."""
    about: frozenset[str]
    near: frozenset[str]
    """Words that stand round it, and may say what it is about."""

    @property
    def is_bare(self) -> bool:
        return self.name in ((), (self.role,))

    @property
    def is_free_text(self) -> bool:
        return self.name[-1:] in (("query",), ("search",), ("text",))


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """Returns them in the singular, and with one word for several that mean the same."""
    singular = (PLURAL.sub("", re.sub("ies$", "y", word)) or word for word in pieces((text,)))
    return tuple(part for word in singular for part in SYNONYMS.get(word, word).split())


def subject_of(tool: str) -> tuple[str, ...]:
    """Returns `issue, note` for `jira_list_issue_notes_by_date`."""
    words = words_of(tool)
    verb = next((index for index, word in enumerate(words) if word in VERBS), -1)
    words = words[verb + 1 :] or words[:verb]
    return words[: next((at for at, word in enumerate(words) if at and word in LINKS), None)]


def meaning_of(name: str, owners: Iterable[str] = (), near: Iterable[str] = ()) -> Meaning:
    """`owners` are what it is about if the name does not say."""
    words = words_of(name)
    role = words[-1] if words and words[-1] in ROLES else ""
    own = words[:-1] if role else words
    return Meaning(words, role, frozenset(own[-1:] or owners), frozenset((*own, *near)))


def fit(wanted: Meaning, found: Meaning) -> int:
    """Returns 0 if the value is not worth a call."""
    if wanted.name == found.name and not wanted.is_bare:
        return 9
    if wanted.is_free_text:
        return LIKELY * found.is_free_text
    role = _role_fit(wanted.role, found.role)
    if not role:
        return 0
    if wanted.about & found.about:
        return 6 + role
    # What the description of `note_id` says of projects does not make it a project's id.
    is_open = wanted.is_bare or wanted.role not in IDS
    if is_open and wanted.near & found.about:
        return 3 + role
    is_akin = any(its.endswith(word) for its in found.about for word in wanted.about)  # as webhook
    if role == 3 and found.is_bare and (is_akin or not found.near.isdisjoint(wanted.name)):
        return 4
    is_any = wanted.role == found.role and (wanted.is_bare or wanted.role == "path")
    return POSSIBLE if is_any or (wanted.is_bare and not found.name) else 0


def _role_fit(wanted: str, found: str) -> int:
    if wanted == found or (not wanted and found in NAMES - {"title"}):
        return 3
    if "url" in (wanted, found):
        return 0
    if not (wanted and found) or {wanted, found} <= IDS or {wanted, found} <= NAMES:
        return 1 if found == "title" else 2
    return int(found != "title")
