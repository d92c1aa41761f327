"""The times of a trial's phases, from the times of its frames."""

from collections import defaultdict

from assay.measure.receipts.entries import Note
from assay.measure.receipts.format import GREETINGS, Frame, Times

Phase = tuple[str | None, int]  # a method, and the repeat in which it was asked


def times_of(frames: list[Frame], note: Note) -> Times:
    answered_at = {frame.answers: frame.at for frame in frames}
    spent: dict[Phase, float] = defaultdict(float)
    unfinished: set[Phase] = set()
    startup = None
    for index, frame in enumerate(frames):
        if frame.sender != "client" or frame.kind != "request":
            continue
        phase = frame.method, frame.repeat
        if index not in answered_at:
            unfinished.add(phase)
            continue
        spent[phase] += answered_at[index] - frame.at
        if frame.method in GREETINGS:
            startup = round(answered_at[index] - note.server_started, 6)
    seconds = {phase: round(total, 6) for phase, total in spent.items() if phase not in unfinished}
    calls = {repeat: total for (method, repeat), total in seconds.items() if method == "tools/call"}
    return Times(
        startup=startup,
        catalog=seconds.get(("tools/list", 0)),
        calls=calls.get(0),
        warm=[total for repeat, total in calls.items() if repeat > 0],
        bare=note.bare_seconds,
        total=note.seconds,
    )
