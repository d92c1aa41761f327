"""The findings as lines, of which one stands for the same edit to many tools."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from assay.base.words import Line, Quoted, plural, quoted_list
from assay.judge.findings import Finding
from assay.judge.rules import all_rules
from assay.report.parts import Label

FEW = 3
FEW_TOOLS = 8


def line_of(finding: Finding) -> Line:
    return [Label(all_rules()[finding.rule].label), *finding.line]


def lines_of(findings: Sequence[Finding]) -> Iterator[tuple[Finding, Line]]:
    """Yields each line with the first finding that it stands for."""
    for name, found in groupby(findings, key=lambda finding: finding.rule):
        rule, groups = all_rules()[name], _alike(list(found))
        shown = len(groups)
        if rule.in_bulk and len(groups) > FEW + 1:
            shown = 0 if rule.level == "note" else FEW
        for group in groups[:shown]:
            yield from zip(group, _of_one_edit(group), strict=False)
        if rest := [finding for group in groups[shown:] for finding in group]:
            count = f"{len(rest):,} more" if shown else plural(len(rest), "edit")
            yield rest[0], _by_example(rest, f"{count}, in ")


def _alike(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Replies are alike by their path or their error, and catalog entries by all that is said."""
    groups: dict[object, list[Finding]] = {}
    for each in findings:
        is_of_reply = each.cases and each.tool
        key = each.path or each.line[-1] if is_of_reply else tuple(each.line[1:])
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def _of_one_edit(group: Sequence[Finding]) -> Iterator[Line]:
    label, _, *said = line_of(group[0])
    subjects = [each.line[0] for each in group]
    is_of_names = said and all(isinstance(subject, Quoted) for subject in subjects)
    if is_of_names and all(each.line[1:] == said for each in group):
        yield [label, *quoted_list(subjects, FEW_TOOLS), *said]
    elif len({each.tool for each in group}) > FEW:
        yield _by_example(group, "the same happens in ")
    else:
        yield from map(line_of, group)


def _by_example(group: Sequence[Finding], opening: str) -> Line:
    label, *example = line_of(group[0])
    tools = list(dict.fromkeys(each.tool or "the server" for each in group))
    return [label, opening, *quoted_list(tools, FEW), ". For example, ", *example]
