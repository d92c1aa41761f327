"""Compares what the arms got at one step of a plan, over their repeats."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from assay.cost.projection.conversation import would_clip
from assay.judge.changes.pages import bookkeeping, join_pages
from assay.judge.changes.playback import Playback, given, good_replies
from assay.judge.changes.record import Changed, Changes, Clipped, Dropped, Problem
from assay.replies.compare import Difference, Differences, compare
from assay.replies.compare.order import asks_for_order
from assay.replies.difference import show
from assay.replies.parsed import Parsed
from assay.replies.reply import Copy, Reply, compact
from assay.spec.metrics import Cli
from assay.tasks.task import ToolUse

# The paths of what is no value in a reply.
WHOLE_REPLY = "(reply)"
ERROR = "(error)"
ATTACHMENTS = "(attachments)"


@dataclass(frozen=True)
class Attempt:
    """One call of one trial, or all the pages of a step."""

    trial: Playback
    calls: list[ToolUse]

    @property
    def replies(self) -> list[Reply]:
        return good_replies(self.calls)

    @property
    def refusals(self) -> list[Reply]:
        return [each.reply for each in self.calls if each.reply and each.reply.error]

    @property
    def error(self) -> str | None:
        errors = (reply.text for reply in self.refusals)
        return next((f"answers with the error {show(text, 200)}" for text in errors), None)

    @property
    def worked(self) -> bool:
        return bool(self.calls) and len(self.replies) == len(self.calls)


@dataclass(frozen=True)
class StepComparer:
    clients: Sequence[Cli]
    when: float | None
    builds: Sequence[tuple[str, str]]

    def compare(
        self, step: int, paged: bool, baseline: Sequence[Playback], candidate: Sequence[Playback]
    ) -> Changes:
        found = Changes()
        wanted = max((trial.steps.get(step, []) for trial in baseline), key=len)
        if not wanted:
            return found
        before, after = (
            zip(*(_attempts(trial, step, paged, wanted) for trial in side), strict=True)
            for side in (baseline, candidate)
        )
        for repeats in zip(before, after, strict=True):
            self._compare_call(found, paged, *repeats)
        return found

    def _compare_call(
        self, found: Changes, paged: bool, before: Sequence[Attempt], after: Sequence[Attempt]
    ) -> None:
        tool = next(attempt.calls[0].call.tool for attempt in before if attempt.calls)
        worked = [attempt for attempt in before if attempt.worked]
        works = [attempt for attempt in after if attempt.worked]
        old_error = next((attempt.error for attempt in before if attempt.error), None)
        new_error = next((attempt.error for attempt in after if attempt.error), None)
        if not worked:
            if old_error and works and not new_error:
                now = show(works[0].replies[0].text)
                found.changed.append(
                    Changed(tool=tool, path=ERROR, count=1, of=1, before=old_error, after=now)
                )
            elif old_error:
                found.baseline_errors.append(Problem(tool=tool, reason=old_error))
                if new_error and self._errors_differ(before, after):
                    reason = f"it fails on both sides, but now {new_error}"
                    found.unsure.append(Problem(tool=tool, reason=reason))
            return
        found.replayed += len(worked[0].calls)
        found.called.append(tool)
        if new_error and old_error and works:
            found.unsure.append(
                Problem(tool=tool, reason=f"on both sides, it sometimes {new_error}")
            )
        elif new_error:
            found.broken.append(Problem(tool=tool, reason=new_error))
        is_skipped = any(not attempt.calls and attempt.trial.completed for attempt in after)
        if is_skipped and len(worked) == len(before):
            sample = f"no call was made with {show(worked[0].calls[0].call.args)}"
            found.dropped.append(Dropped(tool=tool, path=WHOLE_REPLY, count=1, of=1, sample=sample))
        if works:
            if clients := [
                cli for cli in self.clients if _clips(cli, works) and not _clips(cli, worked)
            ]:
                found.clipped.append(Clipped(tool=tool, clients=list(clients)))
            old, new = ([attempt.replies for attempt in side] for side in (worked, works))
            is_ordered = asks_for_order(tool, worked[0].calls[0].call.args)
            self._compare_replies(found, tool, paged, is_ordered, old, new)

    def _errors_differ(self, before: Sequence[Attempt], after: Sequence[Attempt]) -> bool:
        """An error that says less costs less, and may no longer tell the model what to do."""
        old, new = (
            [given(reply, "text") for attempt in side for reply in attempt.refusals]
            for side in (before, after)
        )
        return compare(old, new, when=self.when, builds=self.builds) != Differences()

    def _compare_replies(
        self,
        found: Changes,
        tool: str,
        paged: bool,
        is_ordered: bool,
        old: list[list[Reply]],
        new: list[list[Reply]],
    ) -> None:
        """Takes the pages of each repeat."""
        if set(map(_spelt, new)) <= set(map(_spelt, old)):
            return
        has_two = any(reply.structured is not None for pages in old + new for reply in pages)
        copies: list[Copy] = ["structured", "text"] if has_two else ["structured"]
        by_copy = {copy: self._compare_copy(copy, paged, is_ordered, old, new) for copy in copies}
        for copy, each, only in _once({copy: of.dropped for copy, of in by_copy.items()}):
            found.dropped.append(
                Dropped(
                    tool=tool,
                    path=each.path,
                    count=each.count,
                    of=each.of,
                    sample=each.before,
                    only_in=copy if only else None,
                )
            )
        for copy, each, only in _once({copy: of.changed for copy, of in by_copy.items()}):
            found.changed.append(
                Changed(
                    tool=tool,
                    path=each.path,
                    count=each.count,
                    of=each.of,
                    before=each.before,
                    after=each.after or "",
                    only_in=copy if only else None,
                )
            )
        found.unsure += [
            Problem(tool=tool, reason=why) for of in by_copy.values() for why in of.unsure
        ]
        _compare_attachments(found, tool, old, new)

    def _compare_copy(
        self,
        copy: Copy,
        paged: bool,
        is_ordered: bool,
        old: list[list[Reply]],
        new: list[list[Reply]],
    ) -> Differences:
        repeats = [[given(reply, copy) for reply in pages] for pages in old + new]
        whole: list[Parsed] = [pages[0] for pages in repeats]
        if paged:
            without = {keys for pages in repeats for keys in bookkeeping(pages)}
            whole = [join_pages(pages, without) for pages in repeats]
        return compare(
            whole[: len(old)],
            whole[len(old) :],
            when=self.when,
            builds=self.builds,
            is_ordered=is_ordered,
        )


def _attempts(trial: Playback, step: int, paged: bool, wanted: list[ToolUse]) -> list[Attempt]:
    """Finds a trial's counterpart of each wanted call: by its arguments, or else by its turn."""
    calls = trial.steps.get(step, [])
    if paged:
        return [Attempt(trial, calls)]
    alike: dict[str, deque[int]] = defaultdict(deque)
    for index, exchange in enumerate(calls):
        alike[compact(exchange.call.args)].append(index)
    queues = (alike[compact(exchange.call.args)] for exchange in wanted)
    matched = [queue.popleft() if queue else None for queue in queues]
    spare = iter(sorted(set(range(len(calls))) - set(matched)))
    indexes = [next(spare, None) if index is None else index for index in matched]
    return [Attempt(trial, [] if index is None else [calls[index]]) for index in indexes]


def _spelt(pages: list[Reply]) -> bytes:
    return to_json([reply.result for reply in pages])


def _once(by_copy: dict[Copy, list[Difference]]) -> Iterator[tuple[Copy, Difference, bool]]:
    """Yields each difference once, with its copy and whether the other copy is free of it."""
    first, second = by_copy["structured"], by_copy.get("text")

    def has_twin(difference: Difference, others: list[Difference]) -> bool:
        return any(
            difference.path == other.path
            or (difference.count, difference.original) == (other.count, other.original)
            for other in others
        )

    for difference in first:
        yield "structured", difference, second == []
    for difference in second or []:
        if not has_twin(difference, first):
            yield "text", difference, not first


def _compare_attachments(
    found: Changes, tool: str, old: list[list[Reply]], new: list[list[Reply]]
) -> None:
    """Counts images, links and the like. What is in them is not read."""
    before = min(map(_attachments, old), key=len)
    after = min(map(_attachments, new), key=len)
    text = "\n".join(reply.text + reply.structured_json for reply in new[0])
    is_steady = all(_attachments(pages) == before for pages in old)
    for kind in dict.fromkeys(kind for kind, _ in before):
        was, now = ([held for each, held in side if each == kind] for side in (before, after))
        missing = len(was) - len(now)
        sample = kind
        if kind == "resource_link" and is_steady:
            lost = [uri for uri in was if uri not in now and uri not in text]
            missing, sample = len(lost), show(lost[:1])[1:-1]
        if missing > 0:
            path = f"{ATTACHMENTS}.{kind}"
            found.dropped.append(
                Dropped(tool=tool, path=path, count=missing, of=len(was), sample=sample)
            )
        elif kind != "resource_link" and is_steady and not set(was) <= set(now):
            found.unsure.append(
                Problem(tool=tool, reason=f"its {kind} differs, and only text is compared")
            )


def _attachments(pages: list[Reply]) -> list[tuple[str, str]]:
    """Returns the type of each block that is no text, with its content or its address."""
    found = []
    for block in (block for reply in pages for block in reply.blocks):
        match block:
            case {"data": held} | {"resource": {"blob": held}} | {"uri": held}:
                found.append((str(block.get("type")), str(held)))
    return found


def _clips(cli: Cli, attempts: list[Attempt]) -> bool:
    return any(would_clip(each, cli) for attempt in attempts for each in attempt.calls)
