"""The short environment that a trial's processes start with."""

import os

# Version managers' shims, such as pyenv's, need these to find the real program.
SHIMS = ("LOGNAME", "USER", "PYENV_ROOT", "PYENV_VERSION", "ASDF_DATA_DIR", "VOLTA_HOME")
# A Python from a cluster's module does not start without these.
LIBRARIES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS"),
)


def inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def environment(scratch: str, path: str) -> dict[str, str]:
    return inherited(*SHIMS, *LIBRARIES, *CERTIFICATES) | {
        "PATH": path,
        "HOME": f"{scratch}/home",
        "TMPDIR": f"{scratch}/tmp",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        # With a new HOME, FastMCP would wait for the package registry at every start.
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
