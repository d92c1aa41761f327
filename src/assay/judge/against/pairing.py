"""Groups the runs of two sides into tasks: by question, or else by name."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from assay.judge.against.names import in_order, task_names
from assay.judge.against.runs import Run, plainly


@dataclass
class TaskRuns:
    """One task's repeats on each side, in the order of their names. Either side may have none."""

    name: str
    old: list[Run] = field(default_factory=list)
    new: list[Run] = field(default_factory=list)


def tasks_of(old: Sequence[Run], new: Sequence[Run]) -> list[TaskRuns]:
    """Runs that hold different questions are never one task, whatever their names."""
    sides = [sorted(side, key=lambda run: (in_order(run.path), run.place)) for side in (old, new)]
    by_path = task_names(*({run.path for run in side} for side in sides))
    names = {
        run: "_".join(named[run.path])
        for side, named in zip(sides, by_path, strict=True)
        for run in side
    }
    asked: dict[str, set[str]] = {}
    for run, name in names.items():
        if run.question:
            asked.setdefault(name, set()).add(plainly(run.question))

    baseline = set(old)
    tasks: dict[tuple[str, str], TaskRuns] = {}
    for run, name in names.items():
        # A stream holds no question, so it takes that of its namesakes, if they have but one.
        questions = {plainly(run.question)} if run.question else asked.get(name, set())
        key = (min(questions), "") if len(questions) == 1 else ("", name)
        title = " ".join(run.question.split()) or name or "the task"
        task = tasks.setdefault(key, TaskRuns(title))
        (task.old if run in baseline else task.new).append(run)
    return [tasks[key] for key in sorted(tasks)]
