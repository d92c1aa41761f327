"""Which copies of each reply were read. A client may give its model only the other one."""

from assay.replies.reply import Copy, Reply

# The copy behind each attribute of a reply, and behind each key of its result.
ATTRIBUTES: dict[str, Copy] = {
    "text": "text",
    "texts": "text",
    "blocks": "text",
    "links": "text",
    "data_in_text": "text",
    "structured": "structured",
}
KEYS: dict[str, Copy] = {"content": "text", "structuredContent": "structured"}


class Reads:
    """Collects lookups on replies. Hand `note` to `templates.watching`."""

    def __init__(self, replies: list[Reply]) -> None:
        # A plan names a new Reply that has the step's pages, but its message is the same object.
        self._replies = replies
        self._copies: dict[int, set[Copy]] = {id(reply.message): set() for reply in replies}
        self._by_result = {id(reply.result): reply for reply in replies if reply.result}

    def note(self, owner: object, attribute: object) -> None:
        if not isinstance(attribute, str):
            return
        if isinstance(owner, Reply):
            if attribute == "data":
                attribute = "text" if owner.structured is None else "structured"
            self._add(owner, ATTRIBUTES.get(attribute))
        elif id(owner) in self._by_result:
            self._add(self._by_result[id(owner)], KEYS.get(attribute))

    def _add(self, reply: Reply, copy: Copy | None) -> None:
        if copy and id(reply.message) in self._copies:
            self._copies[id(reply.message)].add(copy)

    def copies(self) -> list[frozenset[Copy]]:
        """Returns what has been read so far of each reply, in their order."""
        return [frozenset(self._copies[id(reply.message)]) for reply in self._replies]


class Lookups:
    """Collects which attributes templates looked up on which replies."""

    def __init__(self) -> None:
        self._seen: dict[int, set[object]] = {}

    def note(self, owner: object, attribute: object) -> None:
        if isinstance(owner, Reply) and isinstance(attribute, str):
            self._seen.setdefault(id(owner.message), set()).add(attribute)

    def on(self, reply: Reply | None) -> set[object]:
        return self._seen.get(id(reply.message), set()) if reply else set()

    def __bool__(self) -> bool:
        return bool(self._seen)
