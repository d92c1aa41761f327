"""Downloads, with time-outs, bounded retries and a size cap."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import requests
from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

from assay.base.errors import AssayError

ATTEMPTS = 4
TIMEOUTS = (15, 60)  # to connect, and between two reads
CHUNK = 2**16
TRANSIENT = {408, 429, 500, 502, 503, 504}


def download(url: str, target: Path, cap: int) -> None:
    """Saves a URL at `target`. Proxies and certificates come from the environment."""
    parts = urlsplit(url)
    shown = f"{parts.hostname}{parts.path}"  # a query or a user name may be a secret
    for attempt in range(ATTEMPTS):
        time.sleep((2**attempt - 1) / 2)
        try:
            with requests.get(url, stream=True, timeout=TIMEOUTS) as response:
                if response.ok:
                    return _receive(response, shown, target, cap)
                problem = f"HTTP {response.status_code}"
                if response.status_code not in TRANSIENT:
                    break
        except requests.RequestException as error:
            problem = type(error).__name__
    raise AssayError(f"{shown}: {problem}. Check the address, the network and any proxy settings.")


def _receive(response: requests.Response, shown: str, target: Path, cap: int) -> None:
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TransferSpeedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        length = response.headers.get("Content-Length", "")
        task = bar.add_task(escape(shown[-40:]), total=int(length) if length.isdigit() else None)

        def chunks() -> Iterator[bytes]:
            for chunk in response.iter_content(CHUNK):
                bar.advance(task, len(chunk))
                yield chunk

        save(chunks(), target, cap)


def save(chunks: Iterable[bytes], target: Path, cap: int) -> None:
    with target.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > cap:
                raise AssayError(f"it is larger than {cap:,} bytes. Check its origin and its size.")
            file.write(chunk)
