"""Fills a template of `page/`, to make one file that needs no network."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from assay.base.escape import plain
from assay.base.words import plural
from assay.report import numbers

PAGE = Path(__file__).with_name("page")
STYLES = ("report.css", "icicle.css")


def render(template: str, scripts: Sequence[str], **context: object) -> str:
    """The page's policy lets only these scripts run, by their digest."""
    script = "".join((PAGE / name).read_text() for name in scripts)
    jinja = Environment(
        loader=FileSystemLoader(PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value, keep="\n") if type(value) is str else value,
    )
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    jinja.globals |= {"numbers": numbers, "plural": plural}
    return jinja.get_template(template).render(
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style="".join((PAGE / name).read_text() for name in STYLES),
        **context,
    )
