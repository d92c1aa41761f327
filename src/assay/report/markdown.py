"""`report.md`."""

from collections.abc import Iterator

from assay.metrics import ESTIMATES
from assay.report import words
from assay.report.inert import markdown
from assay.report.summary import Summary
from assay.verdicts.comparison import Comparison


def report_md(summary: Summary) -> str:
    comparisons = summary.comparisons
    lines = ["# Assay report", ""]
    for it in comparisons:
        lines.append(f"- **{it.verdict}**: {markdown(words.sentence(it))}")
        lines += [f"  - {markdown(note)}" for note in words.notes(it)]
    lines += [f"- {markdown(line)}" for line in summary.asides()]
    lines += ["", f"{', '.join(ESTIMATES)} are estimates, counted with o200k."]
    lines += ["A peak_bytes that comes from a cgroup includes page cache."]
    for it in comparisons:
        lines += _details(it)
    return "\n".join(lines) + "\n"


def _details(it: Comparison) -> Iterator[str]:
    before, after = it.baseline_arm, it.candidate_arm
    yield from ("", f"## {markdown(words.title(it))}: {markdown(it.candidate)}", "")
    yield f"| Median | {markdown(it.baseline)} | {markdown(it.candidate)} |"
    yield "|---|--:|--:|"
    yield f"| correct | {before.correct} of {before.trials} | {after.correct} of {after.trials} |"
    for metric in before.medians | after.medians:
        left, right = (words.number(arm.medians.get(metric)) for arm in (before, after))
        yield f"| {metric} | {left} | {right} |"
    yield ""
    for name, arm in zip(it.arms, (before, after), strict=True):
        for number, result in enumerate(arm.submitted, 1):
            got = words.submission(result)
            yield f"- Of result {number} in {markdown(name)}, the model got {got}."
    for pair in it.excluded:
        yield f"- Pair {pair.pair} is excluded: {markdown(pair.reason)}"
