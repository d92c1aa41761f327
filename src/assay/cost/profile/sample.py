"""A bounded sample of one tool's replies, which is the same for the same transcripts."""

import heapq
import json
import random
from collections.abc import Iterator
from dataclasses import replace

from assay.cost.profile.spending import PaidReply
from assay.replies.reply import Call, Reply
from assay.tasks.task import ToolUse

MOST_CHARACTERS = 300_000
MOST_REPLIES = 200
FEWEST_REPLIES = 4  # however large they are
LARGEST_REPLY = 1_000_000


class Sample:
    """Priority sampling (Duffield, Lund and Thorup, 2007): a larger reply is likelier to stay."""

    def __init__(self) -> None:
        self.replies = 0
        self._characters = 0
        self._held = 0
        self._threshold = 0.0
        self._random = random.Random(0)
        # Replies wait as JSON, which takes far less memory than what has been read from them.
        self._heap: list[tuple[float, int, int, str, PaidReply]] = []

    def __len__(self) -> int:
        return len(self._heap)

    def add(self, paid: PaidReply, reply: Reply) -> None:
        self.replies += 1
        size = 1 + max(len(reply.text), len(reply.structured_json))
        if size > LARGEST_REPLY:
            return
        self._characters += size
        priority = size / (1 - self._random.random())
        if priority <= self._threshold:
            return
        call = Call(paid.use.call.tool, {})
        bare = replace(paid, use=ToolUse(paid.use.server, call, tools=paid.use.tools))
        # No cut changes an image, and it may be large.
        blocks = [block for block in reply.blocks if block.get("type") not in ("image", "audio")]
        message = json.dumps({"result": reply.result | {"content": blocks}})
        heapq.heappush(self._heap, (priority, self.replies, size, message, bare))
        self._held += size
        while len(self) > MOST_REPLIES or (
            self._held > MOST_CHARACTERS and len(self) > FEWEST_REPLIES
        ):
            self._threshold, _, size, *_ = heapq.heappop(self._heap)
            self._held -= size

    def weighted(self) -> Iterator[tuple[PaidReply, Reply, float]]:
        """Yields each reply with the number of replies that it stands for."""
        total = sum(max(size, self._threshold) for _, _, size, _, _ in self._heap)
        for _, _, size, message, paid in self._heap:
            characters = max(size, self._threshold) * self._characters / total
            yield paid, Reply(json.loads(message)), characters / size
