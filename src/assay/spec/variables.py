"""What a fingerprint may hold of the variables that a server reads. A digest can be guessed."""

import os
import re

from assay.base.secrets import MIN_LENGTH, REFERENCE, SECRET_NAME, passwords_in
from assay.spec.config import Server

# Even a short value is a secret under such a name, or in a URL's login.
PASSWORD_NAME = re.compile(r"passw|secret|credential|authorization|api[_-]?key|^://", re.I)


def measured_variables(server: Server) -> dict[str, str | None]:
    """Returns the values whose change starts a new cohort. Keys are left out: they get rotated."""
    measured = {name: os.environ.get(name) for name in REFERENCE.findall(server.version or "")}
    keys = set()
    for name, written in server.settings():
        text = REFERENCE.sub(r"${\1}", written)  # the colon of ${env:NAME} is none of a URL's
        passwords = passwords_in(text)
        for variable in REFERENCE.findall(text):
            value = os.environ.get(variable)
            is_whole = text == f"${{{variable}}}"
            names = f"{name} {variable}"
            if variable in server.not_secret or (is_whole and name in server.not_secret):
                measured[variable] = value
            elif any(_fills(found, variable, value or "") for found in passwords):
                keys.add(variable)
            elif _is_setting(value or "", names, in_header=name in server.headers):
                measured[variable] = value and _without_passwords(value)
            elif is_whole and SECRET_NAME.search(names):
                keys.add(variable)  # wherever else it is used
    return {variable: value for variable, value in measured.items() if variable not in keys}


def first_release_variables(server: Server) -> dict[str, str | None]:
    """Returns what the first release put in their place, by which its cohorts are found."""
    texts = [value for name, value in server.env.items() if not SECRET_NAME.search(name)]
    names = REFERENCE.findall(" ".join([*texts, *server.args, server.url or ""]))
    return {name: os.environ.get(name) for name in names if not SECRET_NAME.search(name)}


def _is_setting(value: str, names: str, in_header: bool) -> bool:
    if PASSWORD_NAME.search(names):
        return False
    return len(value) < MIN_LENGTH or not (in_header or SECRET_NAME.search(names))


def _fills(password: re.Match[str], variable: str, value: str) -> bool:
    """Tells whether the variable gives a password within a longer text."""
    return variable in REFERENCE.findall(password["password"]) and _is_password(password, value)


def _is_password(found: re.Match[str], value: str) -> bool:
    """A short value after a name such as `sort_key` or `max_token` is a setting."""
    return len(value) >= MIN_LENGTH or bool(PASSWORD_NAME.search(found[0]))


def _without_passwords(value: str) -> str:
    for found in passwords_in(value):
        if _is_password(found, found["password"]):
            value = value.replace(found[0], found[0].replace(found["password"], ""))
    return value
