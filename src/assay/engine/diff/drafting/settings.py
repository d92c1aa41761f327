"""`--allow` and `--set`: checked against the catalogs, and remembered."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from assay.base.errors import AssayError, suggest, warn
from assay.base.schema import Json
from assay.base.secrets import masked_json
from assay.replies.arguments import arguments_of
from assay.spec.calls import matching
from assay.spec.diff_settings import SETTINGS, DiffSettings, remember
from assay.spec.plans.templates import check


def check_values(values: Mapping[str, object]) -> None:
    for name, value in values.items():
        if masked_json(value, name) != value:
            raise AssayError(
                f"The value of '{name}' looks like a credential, and would be committed with the "
                f"calls. Give it to the server under 'env' in {SETTINGS}, as ${{NAME}}."
            )
        check(str(value), {"scratch": None})


def allow(
    project: Path,
    saved: DiffSettings,
    patterns: Sequence[str],
    catalog: list[Json],
    say: Callable[[str], None],
) -> set[str]:
    """Returns the tools that the user allows."""
    tools = {str(tool.get("name")) for tool in catalog}
    for pattern in patterns:
        if not matching([pattern], tools):
            raise AssayError(
                f"--allow: neither side has a tool '{pattern}'. {suggest(pattern, tools)}"
            )
    kept = list(dict.fromkeys([*saved.allow, *patterns]))
    allowed = matching(kept, tools)
    if kept != saved.allow:
        if remember(project, "allow", kept):
            say(f"Allowed from now on, in {SETTINGS}: {', '.join(sorted(allowed))}.")
        else:
            warn(f"The tools could not be added to {SETTINGS}. List them there as 'allow'.")
    return allowed


def give(project: Path, saved: DiffSettings, values: Mapping[str, str], tools: list[Json]) -> Json:
    """Returns all the values that the user has named."""
    paths = {path.replace("[]", "") for tool in tools for path in arguments_of(tool)}
    names = paths | {path.rpartition(".")[2] for path in paths}
    for name in values:
        if name not in names:
            raise AssayError(f"--set: no tool has an argument '{name}'. {suggest(name, names)}")
    kept = saved.values | dict(values)
    if kept != saved.values and not remember(project, "values", kept):
        warn(f"The values could not be added to {SETTINGS}. Write them there as 'values'.")
    return kept
