"""Follows a plan. Drivers make its calls, and the grader replays it over the recorded replies."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any

from assay.base.errors import AssayError
from assay.base.schema import Json
from assay.replies.reply import Call, Reply
from assay.spec.plans.steps import Pages, Step
from assay.spec.plans.templates import TemplateError, render

Calls = Generator[Call, Reply, None]


class TooManyPages(AssayError):
    pass


class Plan:
    """Ask for `call`, give its reply to `advance`, and repeat until `call` is None."""

    def __init__(
        self,
        steps: Sequence[Step],
        context: Json,
        until_error: bool,
        offers: Callable[[str], bool] | None = None,
        read: Callable[[Reply], Reply] | None = None,
    ) -> None:
        """`offers` tells which tools the plan may call, and `read` completes each reply."""
        self._read = read
        self._offers = offers
        self._until_error = until_error
        self.context = dict(context)  # gains the named replies
        self.step: Step | None = None  # the one that `call` belongs to
        self._calls = self._follow(steps)
        self.call = next(self._calls, None)

    def advance(self, reply: Reply) -> None:
        if reply.error and self._until_error:
            self.call = None
            return
        try:
            self.call = self._calls.send(self._read(reply) if self._read else reply)
        except StopIteration:
            self.call = None

    def _follow(self, steps: Sequence[Step]) -> Calls:
        for step in steps:
            self.step = step
            name = step.name or "_"
            if step.when is not None and not render(step.when, self.context):
                self.context.setdefault(name, None)  # a skipped recovery leaves the reply before it
                continue
            replies: list[Reply] = []
            for item in self._items(step):
                self.context["item"] = item
                if step.pages:
                    yield from self._follow_pages(step, step.pages, name, replies)
                else:
                    reply = yield self._call_of(step)
                    replies.append(reply)
            self.context[name] = _last_with_pages(replies)

    def _follow_pages(self, step: Step, pages: Pages, name: str, replies: list[Reply]) -> Calls:
        """Adds each page to `replies`."""
        self.context[name] = None
        for _ in range(pages.max):
            reply = yield self._call_of(step)
            replies.append(reply)
            if reply.error:
                return
            self.context[name] = _last_with_pages(replies)
            if not render(pages.more, self.context):
                return
        raise TooManyPages(f"{step.call} had more after {len(replies)} pages.")

    def _items(self, step: Step) -> list[Any]:
        if step.each is None:
            return [None]
        items = render(step.each, self.context)
        if not isinstance(items, list):
            raise TemplateError(f"'each' of {step.call} must give a list.")
        return items

    def _call_of(self, step: Step) -> Call:
        tool = step.tool_in(self.context)
        if self._offers and not self._offers(tool):
            # Otherwise an arm could save on its catalog, and still use what it hid.
            raise TemplateError(f"calls '{tool}', which this arm does not offer.")
        return Call(tool, step.args_in(self.context))


def _last_with_pages(replies: list[Reply]) -> Reply:
    if not replies:
        return Reply({})
    return replace(replies[-1], pages=list(replies))
