"""Puts the recorded backend behind both sides.

`--record` replays the cases twice. The first time has the real credentials, and only fills the
recordings. The second has dummies and is the one that is judged, as it will be in CI.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from assay.base.commands import git
from assay.base.errors import AssayError, some_of, warn
from assay.base.words import plural
from assay.engine.diff.backend_use import Summing
from assay.engine.diff.study import ARMS
from assay.judge.changes.backend import BackendUse
from assay.measure.backend.answers import Recorder, Replayer
from assay.measure.backend.credentials import Credentials
from assay.measure.backend.masks import Masks
from assay.measure.backend.proxy import LOOPBACK, Proxy
from assay.measure.backend.recordings import FOLDER, OF_NEW_TOOLS, Recordings
from assay.measure.backend.routing import AUTHORITIES, Routing
from assay.measure.backend.sockets import Bypass, bypasses
from assay.measure.backend.upstream import Upstream, is_loopback
from assay.measure.backend.watch import Watch
from assay.measure.supervisor.supervisor import Launch
from assay.prepare.sides.revisions import Revision, Side
from assay.spec.backend import Backend, addresses
from assay.spec.calls import Calls, folder_names
from assay.spec.config import Server
from assay.spec.diff_settings import SETTINGS

BASE, HEAD = ARMS


class UnrecordedStart(Exception):
    """Every case, and the catalog too, may depend on what a server asks as it starts."""

    def __init__(self, use: BackendUse) -> None:
        self.use = use


class RecordedBackend:
    def __init__(
        self,
        project: Path,
        backend: Backend,
        sides: Mapping[str, Side],
        servers: Collection[Server],
        say: Callable[[str], None],
    ) -> None:
        self._project = project
        self._backend = backend
        self._sides = sides
        self._say = say
        self._credentials = Credentials(servers, backend)
        # A server's own setting may name the authority of its backend.
        named = [os.environ, *(server.env for server in servers)]
        files = (project / env[name] for env in named for name in AUTHORITIES if env.get(name))
        self._authorities = list(dict.fromkeys(str(file) for file in files if file.is_file()))
        self._recorder: Recorder | None = None
        self._failures: dict[str, str] = {}
        self._refused: set[str] = set()
        self._doors: dict[str, str] = {}
        self._names: dict[str, str] = {}  # of the cases as typed, by those of their folders
        self._held = ExitStack()
        self.recordings = Recordings.read(project)
        self.watch = Watch(Replayer(self.recordings, Masks({})), self._reroute, self._bypasses)

    @contextmanager
    def running(self, record: bool) -> Iterator[None]:
        with self._held as held:
            folder = Path(held.enter_context(TemporaryDirectory(prefix="assay-backend-")))
            proxy = Proxy(self._backend.hosts, self.watch.answer, self._refused.add)
            self._proxy = held.enter_context(proxy)
            self._open_doors()
            self._routing = Routing(self._backend, proxy, folder, self._authorities)
            held.enter_context(self.watch.taken())
            (self._record if record else self._replay)()
            yield
        if proxy.failure:
            raise proxy.failure

    def expect(self, cases: Mapping[str, Calls], read_only: Collection[str]) -> None:
        """Call this before each replay of the cases."""
        self._names = {safe: name for name, safe in folder_names(cases).items()}
        self.watch.writing = {
            safe
            for safe, name in self._names.items()
            if any(step.call not in read_only for step in cases[name].plan)
        }
        if self._recorder:
            self._recorder.forget_visits()

    def expect_new_tools(self) -> None:
        """They are drafted anew in each run, so what that asks is kept."""
        self.watch.draft(OF_NEW_TOOLS)

    def end_recording(self) -> None:
        assert self._recorder
        changed, self._failures = self.recordings.save(self._project), self._recorder.failures
        sent, self._recorder = plural(self._recorder.sent, "request"), None
        self._say(
            f"Sent {sent} to the backend, and wrote {plural(len(changed), 'file')} in {FOLDER}."
        )
        for reason, request in {why: each for each, why in self._failures.items()}.items():
            warn(f"Could not record {request}. {reason}")
        if changed and self._is_ignored(changed[0]):
            self._say(
                "They hold real data, so git ignores them. For CI, read them, add the lines "
                "`!backend/` and `!backend/*.har` to .assay/.gitignore, and commit them."
            )
        self.recordings = Recordings.read(self._project)
        self._replay()

    def use(self) -> BackendUse:
        cases = {self._names.get(safe, safe): runs for safe, runs in self.watch.runs.items()}
        use = self._summing().use(cases, self.watch.at_start)
        return replace(use, refused=self._all_refused())

    @contextmanager
    def starting(self) -> Iterator[None]:
        """A miss goes before any failure to start, which it may have caused."""
        try:
            yield
        finally:
            start = self.watch.process.start
            if start.misses:
                miss = self._summing().miss("", start.side, start.misses[0])
                raise UnrecordedStart(replace(self.use(), misses=[miss]))

    def advice_on_start(self) -> str:
        """Says what a server that does not start may lack."""
        if refused := self._all_refused():
            return f" It was refused {some_of(refused)}, which 'backend' does not list."
        if self._recorder:
            return ""
        return " If it checks the form of a credential, give one under 'backend.dummies'."

    def _record(self) -> None:
        for name in self._credentials.settings:
            warn(f"A fork will lack {name}, which holds no secret. Write its value in {SETTINGS}.")
        upstream = self._held.enter_context(closing(Upstream(self._authorities)))
        masks = Masks(self._credentials.values(), self.recordings.bodies())
        self._recorder = Recorder(self.recordings, masks, upstream)
        self.watch.start_over(self._recorder)
        # After an interruption, what has gone out need not go out again.
        self._held.callback(self.recordings.save, self._project)

    def _replay(self) -> None:
        self._held.enter_context(self._credentials.as_dummies())
        self.watch.start_over(Replayer(self.recordings, Masks(self._credentials.values())))

    def _open_doors(self) -> None:
        """Go sends nothing for loopback to a proxy, so its settings get another address."""
        if any(isinstance(it, Revision) and "go.mod" in it.files for it in self._sides.values()):
            for host in self._backend.hosts:
                name = host.rpartition(":")[0].strip("[]")
                if is_loopback(name) and not name.endswith(".localhost"):
                    self._doors[host] = f"{LOOPBACK}:{self._proxy.listen(host)}"

    def _reroute(self, launch: Launch) -> Launch:
        def led(text: str) -> str:
            for host, door in self._doors.items():
                text = re.sub(rf"(?<![\w.]){re.escape(host)}(?!\d)", door, text)
            return text

        env = self._routing.environment({name: led(text) for name, text in launch.env.items()})
        return replace(launch, argv=list(map(led, launch.argv)), env=env)

    def _bypasses(self, home: str) -> set[Bypass]:
        return bypasses(home, addresses(self._backend.hosts), self._routing.direct)

    def _all_refused(self) -> list[str]:
        return sorted(self._refused | self._routing.refused())

    def _summing(self) -> Summing:
        base, files = self._sides[BASE], {}
        if isinstance(base, Revision):
            paths = (Path(name) for name in base.files if name.endswith(".har"))
            files = {path.name: base.read(str(path)) for path in paths if path.parent == FOLDER}
        of_base = Recordings({})
        for name in sorted(files):
            with suppress(AssayError):  # the branch may be the one that mends it
                of_base.exchanges += Recordings({name: files[name]}).exchanges
        failures = self._recorder.failures if self._recorder else self._failures
        return Summing(self.recordings, of_base, failures)

    def _is_ignored(self, file: str) -> bool:
        with suppress(AssayError):
            return bool(git(self._project, "check-ignore", FOLDER / file))
        return False
