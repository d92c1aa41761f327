"""The HTTP client for servers and model endpoints."""

import ssl
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

from assay.base.errors import AssayError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MOST_WAIT_SECONDS = 240  # for one request. Clients give up on a request after five minutes
MOST_RETRIES = 6


def http_client(url: httpx2.URL) -> httpx2.AsyncClient:
    """Follows no redirect, which could take a secret elsewhere. The trial's limit bounds it."""
    timeout = httpx2.Timeout(None, connect=30)
    # A context is slow to make. This one reads SSL_CERT_FILE, also for loopback.
    verify = httpx2.create_ssl_context() if url.scheme == "https" else True
    try:
        return httpx2.AsyncClient(
            timeout=timeout, verify=verify, trust_env=url.host not in LOOPBACK
        )
    except (ImportError, ValueError, httpx2.InvalidURL):  # its text could hold a password
        raise AssayError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Give an http://, "
            f"https:// or socks5:// address, or add {url.host} to NO_PROXY."
        ) from None


def setup_fault(error: Exception) -> str | None:
    """Names a failure to connect that only the user can mend. Its text could hold a secret URL."""
    if isinstance(error, httpx2.ProxyError):
        return "The proxy refused the connection. Check HTTPS_PROXY, ALL_PROXY and NO_PROXY."
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"Its certificate is not trusted ({cause.verify_message}). "
                "Name the file of its authority in SSL_CERT_FILE."
            )
        cause = cause.__cause__ or cause.__context__
    return None


class Patience:
    """How long one request may still wait for a busy server."""

    def __init__(self) -> None:
        self._retries = 0
        self._waited = 0.0

    def next_wait(self, asked: float | None) -> float | None:
        """Returns the seconds to wait before trying again, or None to give up."""
        seconds = 2.0**self._retries if asked is None else asked
        self._retries += 1
        self._waited += seconds
        if self._retries > MOST_RETRIES or self._waited > MOST_WAIT_SECONDS:
            return None
        return seconds


def retry_after(headers: httpx2.Headers) -> float | None:
    """Returns the seconds that a response asks for, as milliseconds, seconds or a date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        until = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, (until - datetime.now(UTC)).total_seconds())
    return None
