"""One end of a pipe or socket, read and written without blocking."""

import fcntl
import os
import sys
from contextlib import suppress

import anyio

CHUNK = 2**18


class Pipe:
    def __init__(self, fd: int) -> None:
        self.fd = fd
        self._writing = anyio.Lock(fast_acquire=True)
        os.set_blocking(fd, False)
        if sys.platform == "linux":
            with suppress(OSError):  # a large reply then needs fewer wake-ups
                fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 4 * CHUNK)

    @property
    def closed(self) -> bool:
        return self.fd < 0

    async def read(self) -> bytes:
        """Returns the next bytes to arrive, or no bytes at the end."""
        while not self.closed:
            try:
                await anyio.wait_readable(self.fd)
                return os.read(self.fd, CHUNK)
            except BlockingIOError:
                continue
            except (ConnectionError, anyio.ClosedResourceError):
                break
        return b""

    async def write(self, data: bytes) -> None:
        """Writes all the data, unless the reader has gone: its exit tells more than an error."""
        rest = memoryview(data)
        with suppress(ConnectionError, anyio.ClosedResourceError):
            async with self._writing:
                while rest and not self.closed:
                    try:
                        rest = rest[os.write(self.fd, rest) :]
                    except BlockingIOError:
                        await anyio.wait_writable(self.fd)

    def close(self) -> None:
        fd, self.fd = self.fd, -1
        if fd >= 0:
            anyio.notify_closing(fd)
            os.close(fd)
