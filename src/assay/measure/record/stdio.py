"""Stands in for a stdio server.

This process becomes the server, so the client's signals and the exit code need no passing on.
A copier, which is no child of the server, sits on its stdin and stdout.
"""

import os
import select
import signal
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NoReturn

from assay.base.errors import AssayError, warn
from assay.base.secrets import Secrets
from assay.measure.record.writer import Sender, Writer

CHUNK_BYTES = 2**16  # what a pipe holds


def stand_in(command: list[str], folder: Path, secrets: Secrets) -> NoReturn:
    try:
        _insert_copier(folder, secrets)
    except OSError as error:
        warn(f"assay record is not recording, but goes on. {error}")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, _given_environment())
    except OSError as error:
        raise AssayError(
            f"Cannot start '{command[0]}': {error.strerror}. Give the server's full path."
        ) from None


def _given_environment() -> dict[bytes, bytes]:
    """Returns the client's variables, without the LC_CTYPE that Python sets when it has none."""
    environment = dict(os.environb)
    with suppress(OSError):  # only Linux keeps the original
        given = Path("/proc/self/environ").read_bytes().split(b"\0")
        environment = dict(entry.split(b"=", 1) for entry in given if entry.find(b"=") > 0)
    return environment


def _insert_copier(folder: Path, secrets: Secrets) -> None:
    server_stdin, to_server = os.pipe()
    from_server, server_stdout = os.pipe()
    child = os.fork()
    if child == 0:
        code = 1
        try:
            os.close(server_stdin)
            os.close(server_stdout)
            if os.fork() == 0:
                _copy_both_ways(to_server, from_server, Writer(folder, secrets))
            code = 0
        finally:
            os._exit(code)
    with suppress(ChildProcessError):  # there is no status if the client ignores SIGCHLD
        if os.waitpid(child, 0)[1]:
            raise OSError("No process could be started.")
    os.dup2(server_stdin, 0)
    os.dup2(server_stdout, 1)


def _copy_both_ways(to_server: int, from_server: int, writer: Writer) -> None:
    # A signal to the whole group is for the server, whose last words must still get through.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    requests = Thread(target=_copy, args=(0, to_server, "client", writer))
    requests.start()
    _copy(from_server, 1, "server", writer)
    requests.join()
    writer.close()


def _copy(source: int, target: int, sender: Sender, writer: Writer) -> None:
    """Copies until either end is closed, and then closes the other."""
    ends = select.poll()
    ends.register(source, select.POLLIN)
    ends.register(target, 0)  # only tells when its reader has gone
    with suppress(OSError):
        while target not in dict(ends.poll()) and (data := os.read(source, CHUNK_BYTES)):
            writer.add(sender, data)  # first, so that a request is entered before its reply
            write_all(target, data)
    writer.add(sender, b"")
    os.close(source)
    os.close(target)


def write_all(target: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(target, data) :]
        except BlockingIOError:  # the client chose how its pipe behaves
            select.select([], [target], [])
