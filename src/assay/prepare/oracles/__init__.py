"""Stage: artifacts to oracle facts. Each built-in oracle is a module of `formats`."""

from importlib import import_module
from pathlib import Path

from pydantic import ValidationError

from assay.base.errors import AssayError, suggest
from assay.base.schema import Json
from assay.spec.fields import ORACLES


def read(kind: str, path: Path, params: Json) -> Json:
    """Returns the facts that a built-in oracle finds in a file."""
    if kind not in ORACLES:
        raise AssayError(f"Unknown oracle '{kind}'. {suggest(kind, ORACLES)}")
    oracle = import_module(f"{__name__}.formats.{kind}")
    known = oracle.Parameters.model_fields
    if unknown := params.keys() - known.keys():
        name = min(unknown)
        raise AssayError(f"The {kind} oracle has no parameter '{name}'. {suggest(name, known)}")
    try:
        parameters = oracle.Parameters(**params)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()
        )
        raise AssayError(f"Check the {kind} oracle's parameters. {'; '.join(problems)}.") from None
    facts: Json = oracle.read(path, parameters)
    return facts
