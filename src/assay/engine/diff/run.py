"""`assay diff` from end to end: build both sides, replay the calls on each, and judge them."""

import os
import shlex
import sys
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from assay.base.errors import AssayError, some_of, warn
from assay.base.escape import plain
from assay.base.files import lock, write
from assay.base.paths import DIFF, DIFF_LOCK, DIFF_PAGE, DIFF_WORK
from assay.base.schema import Json
from assay.base.secrets.references import References
from assay.engine.diff.asking import meant
from assay.engine.diff.backend import RecordedBackend, UnrecordedStart
from assay.engine.diff.backend_use import with_backend
from assay.engine.diff.builds import Builds
from assay.engine.diff.cases import Chosen, cases_of, choose
from assay.engine.diff.consent import Consent
from assay.engine.diff.drafting.drafter import Build, Drafter
from assay.engine.diff.drafting.settings import allow, check_values, give
from assay.engine.diff.replay import LAST_RUN, Replay, clear, key_of, replay
from assay.engine.diff.spelling import Spelling
from assay.engine.diff.study import ARMS, make_folder, server_of, write_workspace
from assay.judge import MAX_REGRESSION, accepted
from assay.judge.changes.record import Changes, Problem
from assay.judge.evidence import Replayed, replayed_in
from assay.measure import service
from assay.measure.trials.listing import Catalog, list_catalog
from assay.measure.trials.observer import Observer
from assay.prepare.runtimes import published
from assay.prepare.runtimes.runtime import Runtime
from assay.prepare.sides.command_line import in_build
from assay.prepare.sides.revisions import Published, Revision, Side, sides_of
from assay.prepare.sides.start import Start, project_at, starts_of
from assay.report.diff.calls import INDEX
from assay.report.diff.content import report_of
from assay.report.diff.evidence import page_of
from assay.report.diff.result import DiffResult, Labels
from assay.report.markdown import markdown
from assay.report.page import page
from assay.spec.calls import CALLS, Calls, read_calls, read_only_tools
from assay.spec.config import Server
from assay.spec.diff_settings import SETTINGS, DiffSettings, read_settings, remember
from assay.spec.load import load

ACCEPTED = DIFF / "accepted.yaml"
REPORT = DIFF / "report.md"
BASE, HEAD = ARMS
MAX_RUNS = 8  # each finds one more link in a chain of stale ids


@dataclass(frozen=True)
class Request:
    """What was typed on the command line."""

    base: str | None = None
    head: str | None = None
    command: list[str] = field(default_factory=list)
    calls: str | None = None
    allow: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    draft: bool = False
    record: bool = False
    accept: bool = False
    max_regression: float = MAX_REGRESSION


def run_diff(folder: Path, request: Request) -> DiffResult:
    """Compares the two sides, and leaves the report in the project's `.assay/`."""
    is_published = all(":" in (name or "") for name in (request.base, request.head))
    project = folder if request.command or is_published else project_at(folder)
    if project != folder:
        _say(f"The project is {project}.")
    for file in (REPORT, DIFF_PAGE, DIFF_WORK / INDEX):
        (project / file).unlink(missing_ok=True)  # an older one must not pass for this run's
    calls = request.calls and os.path.relpath(folder / request.calls, project)
    job = Diff(project, replace(request, calls=calls))
    make_folder(project)
    with lock(project / DIFF_LOCK, "this project's comparison"):
        with job.builds:
            result = replace(job.run(), accept_command=job.accept_command(request))
        write(project / REPORT, markdown(report_of(result)))
        write(project / DIFF_PAGE, page(page_of(result)))
        write(project / DIFF_WORK / INDEX, result.index.model_dump_json())
    _say(f"Report: {os.path.relpath(project / REPORT, folder)}")
    return result


class Diff:
    """Reads all that the user wrote when it is made, so that a slip costs no build."""

    def __init__(self, project: Path, request: Request) -> None:
        self.project = project
        self.root = project / DIFF_WORK
        self.request = request
        self.sides = dict(zip(ARMS, sides_of(project, request.base, request.head), strict=True))
        self.saved = read_settings(project)
        self.settings = _with_command(self.saved, request.command, self.sides[HEAD])
        source = "the command line" if self.settings.command != self.saved.command else SETTINGS
        given = Start(self.settings.command, str(source)) if self.settings.command else None
        starts = starts_of(self.sides[BASE], self.sides[HEAD], given)
        self.starts = dict(zip(ARMS, starts, strict=True))
        self.servers = {
            arm: server_of(side, self.starts[arm], _of_arm(self.settings, arm), project)
            for arm, side in self.sides.items()
        }
        self.builds = Builds(self.root, self.servers)
        self.observers: list[Observer] = [self.builds]
        self.consent = Consent(project, starts, self.settings)
        check_values(self.saved.values | request.values)
        self.cases: dict[str, Calls] = {}
        self.spelling = Spelling([], [])  # until the catalogs are known
        if request.calls or (project / CALLS).exists():
            self.cases = read_calls(project, request.calls or str(CALLS), self.settings)
        self._accepted(self.sides[BASE].label)
        self.backend = self._backend()
        self.observers += [self.backend.watch] if self.backend else []

    def accept_command(self, typed: Request) -> str:
        """Repeats what was typed, but for what is remembered."""
        words = ["assay", "diff", "--accept", *filter(None, (typed.base, typed.head))]
        words += ["--calls", typed.calls] if typed.calls else []
        if typed.max_regression != MAX_REGRESSION:
            words += ["--max-regression", f"{typed.max_regression:g}"]
        if typed.command and not isinstance(self.sides[HEAD], Revision):
            are_flags = typed.command[0].startswith("-")  # and the settings hold no secret
            words += ["--", *((self.settings.args if are_flags else self.settings.command) or [])]
        return shlex.join(words)

    def _backend(self) -> RecordedBackend | None:
        request, listed = self.request, self.settings.backend
        if not listed:
            if request.record:
                raise AssayError(
                    f"--record needs the hosts to record. List them in {SETTINGS}, as in "
                    "`backend: {hosts: [api.example.org]}`."
                )
            return None
        if self.settings.service and (port := self.settings.service.port):
            own = [f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
            live = [*listed.direct, *(host for host in own if host not in listed.hosts)]
            listed = listed.model_copy(update={"direct": live})
        backend = RecordedBackend(self.project, listed, self.sides, self.servers.values(), _say)
        will_draft = request.draft or not (request.calls or (self.project / CALLS).exists())
        if will_draft and not (request.record or backend.recordings.exchanges):
            raise AssayError("There is no recording of the backend to draft from. Add --record.")
        return backend

    def _accepted(self, against: str) -> accepted.Accepted:
        base = self.sides[BASE]
        on_base = base.read(str(ACCEPTED)) if isinstance(base, Revision) else None
        return accepted.read(self.project / ACCEPTED, on_base, against)

    def run(self) -> DiffResult:
        self._announce()
        write_workspace(self.project, self.servers, {}, self.settings)
        published.look_up(self.root, self.servers.values())
        runtimes = {arm: self._build(arm) for arm in ARMS}
        command = _command_line(self.servers[HEAD], runtimes[HEAD])
        base, head = (_label(self.sides[arm], runtimes[arm]) for arm in ARMS)
        labels = Labels(base, head, command)
        try:
            return self._compare(labels, runtimes)
        except UnrecordedStart as start:
            return self._judge(labels, Replayed(backend=start.use))

    def _compare(self, labels: Labels, runtimes: dict[str, Runtime]) -> DiffResult:
        backend = self.backend
        with (
            service.running(self.settings.service, self.project, self.root / "logs/service.log"),
            backend.running(self.request.record) if backend else nullcontext(),
        ):
            try:
                before = self._catalog(BASE, runtimes[BASE])
            except AssayError as error:
                advice = f"Give another command after `--`, or what it needs in {SETTINGS}."
                if isinstance(self.sides[BASE], Published):
                    advice += " If a newer dependency broke it, hold that back with 'base_pins'."
                advice += backend.advice_on_start() if backend else ""
                raise AssayError(
                    f"The base, {labels.base}, does not start with "
                    f"`{_command_line(self.servers[BASE], runtimes[BASE])}`. {advice}\n{error}"
                ) from None
            self._remember()
            try:
                after = self._catalog(HEAD, runtimes[HEAD])
            except AssayError as error:
                broken = Changes(broken=[Problem(tool="", reason=str(error))])
                use = backend.use() if backend else None
                return DiffResult(labels, Replayed(broken, backend=use))
            drafter = self._drafter(before.tools + after.tools)
            self._draft(drafter, self._ready(BASE, runtimes[BASE], before))
            self.spelling = Spelling(before.tools, after.tools)
            chosen = self._choose_cases(before, after, drafter.allowed)
            if chosen.has_drafted:
                self.consent.ask()
            read_only = read_only_tools(before.tools, after.tools)
            done = self._replay(chosen.cases, runtimes, read_only)
            branch = self._ready(HEAD, runtimes[HEAD], after)
            if backend:
                backend.expect_new_tools()
            new_tools = drafter.try_new(branch, before.tools, self.cases)
            if backend and self.request.record:
                backend.end_recording()
                done = self._replay(chosen.cases, runtimes, read_only)
            use = backend.use() if backend else None
        everything, done = done.grades, done.without(use.left_out if use else ())
        run = replayed_in(done.grades, self.request.max_regression)
        run = replace(
            with_backend(run, use, everything.values()) if use else run,
            skipped=[f"{name} ({reason})" for name, reason in chosen.skipped.items()],
            cases=run.cases if chosen.cases else (),  # or one stands in, to list the tools
            unrun=chosen.unrun,
            is_drafted=chosen.is_drafted,
            new_tools=new_tools,
        )
        suite = done.verdicts.suite
        result = self._judge(labels, run, suite.verdict if suite else "inconclusive")
        done.save(self.root, result.findings)
        return replace(result, repeats=[it for it in done.repeats if it.case in done.grades])

    def _judge(self, labels: Labels, run: Replayed, verdict: str = "inconclusive") -> DiffResult:
        side = self.sides[BASE]
        against = (side.commit or "")[:12] if isinstance(side, Revision) else labels.base
        result = DiffResult(labels, run, self._accepted(against), verdict)
        if self.request.accept:
            chosen = meant(accepted.acceptable(result.findings))
            accepted.add(self.project / ACCEPTED, chosen, against)
            result = replace(result, accepted=self._accepted(against))
        return result

    def _replay(
        self, cases: dict[str, Calls], runtimes: dict[str, Runtime], read_only: set[str]
    ) -> Replay:
        """Replays again while that shows arguments which must be live."""
        root, request = self.root, self.request
        write_workspace(self.project, self.servers, self.spelling.of_cases(cases), self.settings)
        key = key_of(root, runtimes, self.settings)
        # What is accepted must be what the user has just read. A recording says it again.
        clear(root, unless_key=key if request.accept and not self.backend else None)
        for _ in range(MAX_RUNS):
            if self.backend:
                self.backend.expect(cases, read_only)
            done = replay(root, cases, runtimes, read_only, self.observers, request.max_regression)
            if not done.rewritten:
                break
            names = some_of(list(done.rewritten))
            _say(f"Taking ids or cursors from the live replies, in {names}.")
            cases = cases | done.rewritten
            write_workspace(
                self.project, self.servers, self.spelling.of_cases(cases), self.settings
            )
        write(root / LAST_RUN, key)
        return done

    def _announce(self) -> None:
        _say(f"Comparing {self.sides[HEAD].label} with {self.sides[BASE].label}.")
        before, after = self.starts.values()
        if after.words:
            _say(f"The server starts with `{shlex.join(after.words)}`, from {after.source}.")
        if before.words and before.words != after.words:
            _say(f"The base starts with `{shlex.join(before.words)}`, from {before.source}.")

    def _build(self, arm: str) -> Runtime:
        try:
            return self.builds.make(arm)
        except AssayError as error:
            said = str(error).removeprefix(f"config.yaml: cannot prepare the server '{arm}': ")
            raise AssayError(f"Cannot build {self.sides[arm].label}: {said}") from None

    def _catalog(self, arm: str, runtime: Runtime) -> Catalog:
        [cohort] = load(self.root).cohorts()  # for its fixtures, set-up and limits
        following = cohort.study.arms[arm] if self.settings.setup else None
        for observer in self.observers:
            observer.server_starts(arm)
        starting = self.backend.starting() if self.backend else nullcontext()
        with starting, self.builds.started(arm, runtime):
            catalog = list_catalog(self.root, arm, self.servers[arm], runtime, cohort, following)
        for observer in self.observers:
            observer.server_ended(arm)
        return catalog

    def _remember(self) -> None:
        """Keeps a command that has worked. That of a package would not fit the next one named."""
        if not isinstance(self.sides[HEAD], Revision):
            return
        for key in ("command", "args"):
            words = getattr(self.settings, key)
            if words == getattr(self.saved, key):
                continue
            if remember(self.project, key, words):
                _say(f"Remembered in {SETTINGS}.")
            else:
                warn(f"The command could not be added to {SETTINGS}. Write it there as '{key}'.")

    def _drafter(self, tools: list[Json]) -> Drafter:
        """Takes the tools of both sides."""
        project, request = self.project, self.request
        allowed = allow(project, self.saved, request.allow, tools, _say)
        values = give(project, self.saved, request.values, tools)
        settings = self.settings.model_copy(update={"values": values})
        misses = self.backend.watch.misses if self.backend else lambda: 0
        return Drafter(project, settings, allowed, self.consent, _say, misses)

    def _ready(self, arm: str, runtime: Runtime, catalog: Catalog) -> Build:
        return Build(self.servers[arm], runtime, catalog.tools, lambda: self.builds.restore(arm))

    def _draft(self, drafter: Drafter, base: Build) -> None:
        file = self.request.calls or str(CALLS)
        if self.request.draft or not (self.project / file).exists():
            drafter.draft(base, file, self.cases)
            self.cases = read_calls(self.project, file, self.settings)
        elif self.request.values:
            _say(f"{file} is kept as it is. To add cases with those values: assay diff --draft")

    def _choose_cases(self, before: Catalog, after: Catalog, allowed: set[str]) -> Chosen:
        read_only = read_only_tools(before.tools, after.tools) | allowed
        cases = self.cases
        of_base = cases_of(self.sides[BASE], self.request.calls or str(CALLS))
        chosen = choose(
            cases, of_base, read_only_tools(before.tools) | allowed, read_only, self.spelling
        )
        waiting = [cases[name] for name in chosen.skipped if not cases[name].skip]
        if tools := sorted({tool for calls in waiting for tool in calls.tools_outside(read_only)}):
            _say(
                f"Cases are skipped for calling {some_of(tools)}. If it is safe to call one many "
                f"times, allow it: assay diff --allow {shlex.quote(tools[0])}"
            )
        return chosen


def _with_command(settings: DiffSettings, words: list[str], head: Side) -> DiffSettings:
    """Returns the settings with the words after `--`. Flags alone add to the usual command."""
    if not words:
        return settings
    if len(words) == 1 and not os.path.exists(words[0]):  # a whole command line, in quotes
        words = DiffSettings.model_validate({"command": words[0]}).command or words
    references = References()
    words = references.command(words)
    os.environ.update(references.values)
    for variable in references.values:
        warn(f"The command holds a secret, which is not kept. Next time, export it as {variable}.")
    if words[0].startswith("-"):
        return settings.model_copy(update={"args": words})
    if isinstance(head, Revision):
        words = in_build(words, head)
    return settings.model_copy(update={"command": words})


def _of_arm(settings: DiffSettings, arm: str) -> DiffSettings:
    if arm == BASE and settings.base_pins is not None:
        return settings.model_copy(update={"pins": settings.base_pins})
    return settings


def _command_line(server: Server, runtime: Runtime) -> str:
    return shlex.join([server.command or runtime.command or "", *server.args])


def _label(side: Side, runtime: Runtime) -> str:
    """Names a package by the release that was installed. A revision's label has its commit."""
    if isinstance(side, Published) and runtime.release:
        return f"{side.registry}:{runtime.release}"
    return side.label


def _say(line: str) -> None:
    print(plain(line), file=sys.stderr, flush=True)
