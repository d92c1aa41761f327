"""Divides one side's transcripts into runs: a question each, with its sub-agents and its bill."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from assay.cost.profile.bills import Bills
from assay.cost.profile.spending import spending_of
from assay.tasks.read import read_all
from assay.tasks.task import Task
from assay.tasks.transcript import Transcript

Session = list[Transcript]  # an agent's, and then those of its sub-agents


@dataclass(eq=False)
class Run:
    file: Path
    question: str = ""
    place: int = 0
    """Which of its session's questions it is, or 0 if it is the whole session."""
    usd: float | None = None
    why_unbilled: str = ""
    calls: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By server and tool. The client's own tools have no server."""
    parts: dict[str, float] = field(default_factory=dict)
    """The dollars of each part of the bill."""
    models: frozenset[str] = frozenset()
    client: str | None = None
    is_answered: bool = True

    @property
    def label(self) -> str:
        return f"{self.file}, question {self.place}" if self.place else str(self.file)

    @property
    def path(self) -> Path:
        """Follows no link, since the name that the user gave it may be its task's."""
        return Path(os.path.abspath(self.file))


def plainly(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def runs_in(files: Iterable[Path]) -> list[Run]:
    # A session goes before the folder of its sub-agents, whatever order they were named in.
    ordered = sorted(files, key=lambda file: (len(file.resolve().parts), file.resolve()))
    return [run for session in _sessions(read_all(ordered)) for run in _runs_of(session)]


def _sessions(transcripts: Iterable[Transcript]) -> list[Session]:
    sessions: list[Session] = []
    strays = []
    read = set()
    for transcript in transcripts:
        file = transcript.file.resolve()
        if file in read and not transcript.tasks:  # it came with its parent, and was named too
            continue
        read.add(file)
        if not transcript.is_subagent:
            sessions.append([transcript])
        elif sessions and not transcript.parent and _is_kept_with(sessions[-1][0], file):
            sessions[-1].append(transcript)
        else:
            strays.append(transcript)

    by_id = {session[0].id: session for session in sessions if session[0].id}
    while found := [stray for stray in strays if stray.parent in by_id]:
        strays = [stray for stray in strays if stray.parent not in by_id]
        for stray in found:
            by_id[stray.parent].append(stray)
            if stray.id:  # it may have sub-agents of its own
                by_id[stray.id] = by_id[stray.parent]
    return [*sessions, *([stray] for stray in strays)]


def _is_kept_with(parent: Transcript, file: Path) -> bool:
    own = parent.file.resolve()
    return file == own or own.parent in file.parent.parents


def _runs_of(session: Session) -> Iterator[Run]:
    main = session[0]
    if main.is_subagent:
        yield Run(main.file, why_unbilled="it is a sub-agent's, and its parent was not given")
        return
    whole = _run(session)
    pieces = [_run(piece, place) for place, piece in enumerate(_by_question(session), 1)]
    listed = sum(piece.usd or 0 for piece in pieces)
    if not pieces:
        yield whole
    for piece in pieces:
        if whole.usd is None:
            yield replace(piece, usd=None, why_unbilled=whole.why_unbilled)
        elif piece.usd and all(each.usd for each in pieces):
            # A client states one bill for a session, which its questions share by their usage.
            scale = whole.usd / listed
            parts = {part: usd * scale for part, usd in piece.parts.items()}
            yield replace(piece, usd=piece.usd * scale, parts=parts)
        else:
            yield piece


def _by_question(session: Session) -> list[Session]:
    """Returns nothing if there is one question, or it is not clear what belongs to which."""
    main, *subagents = session
    if len(main.tasks) < 2 or not all(task.question for task in main.tasks):
        return []
    pieces = [[_unstated(main, [task])] for task in main.tasks]
    for subagent in subagents:
        callers = [piece for piece in pieces if _starts(piece, subagent)]
        if len(callers) != 1:
            return []
        callers[0].append(_unstated(subagent, subagent.tasks))
    return pieces


def _unstated(transcript: Transcript, tasks: list[Task]) -> Transcript:
    return replace(transcript, tasks=tasks, stated=None)


def _starts(session: Session, subagent: Transcript) -> bool:
    """A sub-agent's first question is an argument of the call that started it."""
    prompt = subagent.tasks[0].question if subagent.tasks else ""
    uses = (use for each in session for task in each.tasks for use in task.uses)
    values = (value for use in uses if use.server is None for value in use.call.args.values())
    return bool(prompt) and any(str(value).strip() == prompt.strip() for value in values)


def _run(session: Sequence[Transcript], place: int = 0) -> Run:
    main = session[0]
    responses = [response for transcript in session for response in transcript.responses]
    uses = [use for response in responses for use in response.uses]
    run = Run(
        main.file,
        "\n".join(task.question for task in main.tasks).strip(),
        place,
        calls=Counter((use.server or "", use.call.tool) for use in uses),
        models=frozenset(response.model for response in main.responses if response.model),
        client=main.client,
        is_answered=bool(main.tasks and main.tasks[-1].answer),
    )
    bills = Bills()
    for transcript in session:
        bills.add(transcript, spending_of(transcript))
    bill = bills.billed()
    if not responses:
        run.why_unbilled = "it has no response of its own"
    elif not bill:
        run.why_unbilled = "its usage is missing"
    elif not bill.cost_usd:
        run.why_unbilled = bill.reason or "its bill is zero"
    elif bill.is_partial:
        run.why_unbilled = "its bill is a partial sum"
    else:
        run.usd = bill.cost_usd
        run.parts = {part.part: part.cost_usd for part in bills.parts() if part.cost_usd}
    return run
