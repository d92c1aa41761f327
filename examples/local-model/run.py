"""Runs this folder's study with a small model on loopback. Arguments go to `assay run`."""

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from assay.base.commands import search_path, without_passwords
from assay.base.errors import AssayError, explain
from assay.base.files import digest_file, lock
from assay.base.paths import CACHE
from assay.prepare.runtimes.programs import provide

ROOT = Path(__file__).resolve().parent
MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DIGESTS = {
    "config.json": "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "model.safetensors": "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
}
# config.yaml names the same address.
HOST, PORT = "127.0.0.1", 8931
# No secret. llama-server checks it, which shows that an agent's key reaches its endpoint.
KEY = "local-model-key"
START_SECONDS = 300
STOP_SECONDS = 20
NOTICE = (
    "This run proves plumbing only: its figures say nothing about a production model.\n"
    f"The model runs on {HOST}, and no vendor's API is contacted."
)


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))  # so that cleanup runs
    say(NOTICE)
    try:
        weights = model()
        say("Preparing llama.cpp.")
        with serving(provide(ROOT, "llama.cpp").folder(ROOT) / "llama-server", weights):
            code = study(sys.argv[1:])
    except (AssayError, OSError) as error:
        say(f"Error: {explain(error)}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    say(NOTICE)  # again, beside the figures
    return code


def model() -> Path:
    """The GGUF file, which gets its name only when it is whole."""
    folder = ROOT / CACHE / "models"
    target, source = folder / "smollm2-1.7b-instruct-q8_0.gguf", folder / "source"
    with lock(folder / "lock", "the model"):
        if target.exists():
            return target
        try:
            from convert import convert

            fetch(source)
        except ModuleNotFoundError as error:
            raise AssayError(f"{error.name} is missing. Run `make local-model`.") from None
        say("Converting it to Q8_0 (1.8 GB).")
        # A fixed name, so that the next run overwrites what a killed one left.
        partial = source / "partial.gguf"
        convert(source, partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
        shutil.rmtree(source)
    return target


def fetch(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    say(f"Fetching {MODEL} (3.4 GB).")
    for name, expected in DIGESTS.items():
        try:
            path = Path(hf_hub_download(MODEL, name, local_dir=folder, token=False))
        except Exception as error:  # the hub's errors and its HTTP client's have no common base
            raise AssayError(without_passwords(f"cannot fetch {MODEL}: {error}")) from None
        if (found := digest_file(path)) != expected:
            path.unlink()
            raise AssayError(
                f"{name} of {MODEL} has the digest {found}, not {expected}. "
                "Run again. If it stays so, the model has changed: review DIGESTS in run.py."
            )


@contextmanager
def serving(program: Path, weights: Path) -> Iterator[None]:
    # Otherwise whatever holds the port could pass the health check, and be measured.
    try:
        socket.create_server((HOST, PORT)).close()
    except OSError as error:
        raise AssayError(f"cannot listen on {HOST}:{PORT}: {error.strerror}.") from None
    options = {
        "--model": weights,
        "--chat-template-file": ROOT / "tools.jinja",
        "--host": HOST,
        "--port": PORT,
        "--api-key": KEY,
        "--threads": os.environ.get("LOCAL_MODEL_THREADS", "1"),
        "--parallel": 1,
        "--ctx-size": 4096,
        "--temp": 0,
    }
    argv = [str(program), "--jinja", *(str(word) for pair in options.items() for word in pair)]
    log = ROOT / "logs" / "llama-server.log"
    log.parent.mkdir(exist_ok=True)
    say(f"Starting llama-server on {HOST}:{PORT}.")
    with log.open("wb") as file, running(argv, stdout=file, stderr=file) as server:
        deadline = time.monotonic() + START_SECONDS
        while not healthy():
            if server.poll() is not None:
                raise AssayError(f"llama-server exited with {server.returncode}. See {log}.")
            if time.monotonic() > deadline:
                raise AssayError(f"llama-server was not ready in {START_SECONDS} s. See {log}.")
            time.sleep(0.25)
        yield


def healthy() -> bool:
    connection = HTTPConnection(HOST, PORT, timeout=2)  # unlike urllib, it ignores proxy settings
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def study(arguments: list[str]) -> int:
    # Both `assay` and the `python` that runs server.py must come from this environment.
    path = search_path([Path(sysconfig.get_path("scripts"))])
    env = os.environ | {"PATH": path, "LOCAL_MODEL_KEY": KEY}
    with running(["assay", "run", *arguments], cwd=ROOT, env=env) as assay:
        code = assay.wait()
    return code if code >= 0 else 128 - code


@contextmanager
def running(argv: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, preexec_fn=tether(), **options)
    try:
        yield process
    finally:
        try:
            process.terminate()
            process.wait(STOP_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            process.kill()
            process.wait()


def tether() -> Callable[[], object] | None:
    """No cleanup runs after SIGKILL, but Linux can then end the child itself."""
    if sys.platform != "linux":
        return None
    prctl, pr_set_pdeathsig = ctypes.CDLL(None).prctl, 1
    return lambda: prctl(pr_set_pdeathsig, signal.SIGTERM)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
