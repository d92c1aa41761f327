"""One trial's calls and grades, for a terminal."""

from collections.abc import Iterator

from assay.judge.grades.format import GradedTrial
from assay.measure.receipts.conversation import Conversation
from assay.replies.reply import compact
from assay.report.numbers import number
from assay.report.run import sentences

MAX_CHARACTERS = 600


def describe(conversation: Conversation, graded: GradedTrial | None, whole: bool) -> Iterator[str]:
    def cut(text: str) -> str:
        more = len(text) - MAX_CHARACTERS
        if more > 0 and not whole:
            text = f"{text[:MAX_CHARACTERS]}... ({more:,} more characters: use --whole)"
        return text.replace("\n", "\n     ")

    receipt = conversation.receipt
    title = f"{sentences.title(receipt)}, arm {receipt.arm}"
    yield f"{title}: {receipt.status}. {receipt.detail}".strip()
    submitted = iter(graded.submitted if graded else ())
    for index, exchange in enumerate(conversation.calls, 1):
        yield f"\n{index}. {exchange.call.tool} {cut(compact(exchange.call.args))}"
        reply = exchange.reply
        if exchange.frame:
            kind = "error" if reply and reply.error else "reply"
            seconds = exchange.frame.at - exchange.request.at
            yield f"   {kind}: {exchange.frame.bytes:,} bytes after {seconds:.3f} s"
        if reply:
            yield f"   text: {cut(reply.text)}"
            if reply.structured is not None:
                same = reply.structured == reply.data_in_text
                yield f"   data: {'as in the text' if same else cut(reply.structured_json)}"
            submission = next(submitted, None)
            if submission:
                yield f"   The model got {sentences.submission(submission)}."
    if receipt.status != "completed" and receipt.stderr.tail:
        yield f"\nstderr: {cut(receipt.stderr.tail[-MAX_CHARACTERS:])}"
    if graded is None:
        yield "\nIt has no grades in results/. `assay run` makes them, if its cohort is current."
        return
    yield f"\nanswer: {graded.answer}"
    for name, grade in graded.grades.items():
        yield f"{name}: {grade.result}" + (f": {grade.reason}" if grade.reason else "")
    if graded.duplicate_bytes:
        yield f"Note: {sentences.duplicates(graded.duplicate_bytes)}."
    known = {name: value for name, value in graded.metrics.items() if value is not None}
    yield "\n" + ", ".join(f"{name} {number(value)}" for name, value in known.items())
