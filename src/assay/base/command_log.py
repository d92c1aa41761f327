"""What helper programs print: all of it for a build's log, and its ends for an error."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from assay.base.errors import AssayError
from assay.base.secrets import Secrets, masked
from assay.base.secrets.declared import environment_secrets

# A compiler's first error is the cause of the others, while an installer's comes last.
HEAD_CHARACTERS = 700
TAIL_CHARACTERS = 1500


@dataclass
class _Log:
    file: Path
    secrets: Secrets
    started: bool = False


_log: ContextVar[_Log | None] = ContextVar("log", default=None)


@contextmanager
def logged(file: Path, secret_variables: Iterable[str]) -> Iterator[None]:
    """Keeps the output of the programs that are run meanwhile, and names the file in an error.

    They get the whole environment, so each variable with a name like NPM_TOKEN is masked too.
    """
    log = _Log(file, environment_secrets((name, f"${{{name}}}") for name in secret_variables))
    token = _log.set(log)
    try:
        yield
    except AssayError as error:
        if not log.started:
            raise
        raise AssayError(f"{error}\nThe whole log is in {file}") from None
    finally:
        _log.reset(token)


def note(command: str, *streams: str) -> str:
    """Adds a program's output to the log, if one is kept. Returns enough of it for an error."""
    texts = [for_log(stream.strip()) for stream in streams if stream.strip()]
    if log := _log.get():
        log.file.parent.mkdir(parents=True, exist_ok=True)
        with log.file.open("a" if log.started else "w", encoding="utf-8") as file:
            print(f"$ {command}", *texts, sep="\n", end="\n\n", file=file)
        log.started = True
    return "\n".join(map(_ends, texts))


def for_log(text: str) -> str:
    """Masks what a program that has the whole environment said."""
    log = _log.get()
    return masked((log.secrets if log else environment_secrets()).mask_text(text), "log")


def _ends(text: str) -> str:
    if len(text) <= HEAD_CHARACTERS + TAIL_CHARACTERS:
        return text
    return f"{text[:HEAD_CHARACTERS]}\n[...]\n{text[-TAIL_CHARACTERS:]}"
