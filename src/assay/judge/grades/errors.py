"""Replies that no agent could use, which a right answer must not hide.

An empty answer is right by luck when every call fails, and failing is cheap.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from assay.judge.grades.replay import Replay
from assay.judge.grades.schemas import Rejection, rejected_results
from assay.measure.receipts.conversation import Conversation, Exchange
from assay.replies.difference import show


@dataclass(frozen=True)
class BadReply:
    tool: str
    kind: Literal["error"] | Rejection
    problem: str
    handled: bool
    """Whether the plan, or the model, expected it or recovered from it."""
    habitual: bool = False
    """Whether every result of the tool is rejected in this way."""


def bad_replies(conversation: Conversation, replayed: Replay, scripted: bool) -> list[BadReply]:
    calls = conversation.calls
    found = []
    for index, exchange in enumerate(calls):
        if not (exchange.reply and exchange.reply.error):
            continue
        # A real model deals with errors in its own way. It cannot have, if no call succeeded.
        handled = any(map(_succeeded, calls))
        if scripted:
            handled = _plan_handles(index, calls, replayed)
        tool = exchange.call.tool
        problem = f"{tool} answered with the error {show(exchange.reply.text, 200)}"
        if scripted:
            problem += ". If the plan expects that, give its step `may_fail: true`"
        found.append(BadReply(tool, "error", problem, handled))
    rejected = list(rejected_results(conversation))
    rejections = Counter((tool, kind) for tool, kind, _ in rejected)
    results = Counter(exchange.call.tool for exchange in calls if _succeeded(exchange))
    for tool, kind, problem in rejected:
        who = "the TypeScript SDK rejects" if kind == "format" else "the official SDKs reject"
        problem += f", which {who}"
        habitual = rejections[tool, kind] == results[tool]
        found.append(BadReply(tool, kind, problem, handled=False, habitual=habitual))
    return found


def beyond_baseline(baseline: list[BadReply], candidate: list[BadReply]) -> str | None:
    """Describes a bad reply that the candidate does not handle, and that the baseline lacks."""
    for kind in dict.fromkeys(bad.kind for bad in candidate):  # one kind never excuses another
        before = [bad for bad in baseline if bad.kind == kind]
        after = [bad for bad in candidate if bad.kind == kind]
        if problem := _one_more(before, after):
            return problem
    return None


def _one_more(baseline: list[BadReply], candidate: list[BadReply]) -> str | None:
    # A tool that was always at fault is no worse for being called more often.
    habits = {bad.tool for bad in baseline if bad.habitual} & {bad.tool for bad in candidate}
    unhandled = [bad for bad in candidate if not bad.handled and bad.tool not in habits]
    excused = sum(not bad.handled and bad.tool not in habits for bad in baseline)
    # An error that both arms handle has its counterpart already.
    spare = _handled_by_tool(baseline) - _handled_by_tool(candidate)
    excused += sum(spare[tool] for tool in {bad.tool for bad in unhandled})
    if len(unhandled) <= excused:
        return None
    shared = {bad.problem for bad in baseline}
    return next((bad for bad in unhandled if bad.problem not in shared), unhandled[-1]).problem


def _handled_by_tool(replies: list[BadReply]) -> Counter[str]:
    return Counter(bad.tool for bad in replies if bad.handled)


def _plan_handles(index: int, calls: list[Exchange], replayed: Replay) -> bool:
    if index in replayed.errors_expected:
        return True
    later = [exchange for exchange in calls[index + 1 :] if _succeeded(exchange)]
    if later and index in replayed.read_by_plan:  # such as an error that says where to look
        return True
    return any(exchange.call == calls[index].call for exchange in later)


def _succeeded(exchange: Exchange) -> bool:
    return exchange.reply is not None and not exchange.reply.error
