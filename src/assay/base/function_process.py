"""Calls a user's function in a process of its own, which has a command's time limit."""

import json
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from assay.base import commands, functions
from assay.base.errors import AssayError


def call_for_json(root: Path, reference: str, *arguments: Any) -> str:
    """Returns the function's result as JSON. It comes in a file, since the function may print."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "call").write_bytes(pickle.dumps((root.absolute(), arguments)))
        commands.run_tied([sys.executable, "-P", "-m", __name__, reference, folder], cwd=root)
        if (folder / "error").exists():
            raise AssayError(json.loads((folder / "error").read_text()))
        if not (folder / "result").exists():
            raise AssayError(f"{reference} ended its process. Return the result instead.")
        return (folder / "result").read_text()


def _answer(reference: str, folder: Path) -> None:
    root, arguments = pickle.loads((folder / "call").read_bytes())
    try:
        result = functions.call(root, reference, *arguments)
        (folder / "result").write_text(json.dumps(result, allow_nan=False))
    except AssayError as error:
        (folder / "error").write_text(json.dumps(str(error)))
    except (ValueError, TypeError) as error:
        problem = f"it must give its result as a JSON object ({error})."
        (folder / "error").write_text(json.dumps(problem))


if __name__ == "__main__":
    _answer(sys.argv[1], Path(sys.argv[2]))
