"""`corpus.json`: the artifacts, pinned."""

from pathlib import PurePosixPath
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, NonNegativeInt, model_validator

from assay.model import Model
from assay.workspace.fields import Function, Name, Sha256, Url, matching


class Artifact(Model):
    """An input file. It has one origin: `path`, `url`, `npm`, `pypi` or `generator`."""

    sha256: Sha256
    """The digest of the file itself, not of the package that holds it."""
    bytes: NonNegativeInt | None = None
    """Its size. A download stops as soon as it passes this."""
    licence: str | None = None
    """The terms under which it may be used."""
    note: str | None = None
    """Anything a reader should know about it."""
    path: str | None = None
    """A local file, relative to the workspace."""
    url: Url | None = None
    """An address to download it from."""
    npm: Annotated[str, matching(r"@?\w[^@]*@\d.*", "write it as name@version")] | None = None
    """The npm package that holds it, as `name@version`."""
    pypi: Annotated[str, matching(r"\w[\w.-]*==.+", "write it as name==version")] | None = None
    """The PyPI package whose wheel holds it, as `name==version`."""
    member: str | None = None
    """Its path inside that package's archive."""
    generator: Function | None = None
    """A `file.py:function` that is given a path, and writes the file there."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self.need_one_of("path", "url", "npm", "pypi", "generator")
        if bool(self.npm or self.pypi) != bool(self.member):
            raise ValueError("'member' goes with 'npm' or 'pypi', and each of those needs it.")
        return self

    def file_name(self, name: str) -> str:
        """What a server sees it called: as at its origin, or else its `name` in the corpus."""
        origin = self.member or self.path or unquote(urlsplit(self.url or "").path)
        return PurePosixPath(origin).name.removeprefix("..") or name


class Corpus(Model):
    """The artifacts that cases can use."""

    schema_file: str | None = Field(None, alias="$schema")
    """Points an editor to this file's schema."""
    artifacts: dict[Name, Artifact] = {}
    """Artifacts by name."""
