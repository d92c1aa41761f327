"""`corpus.json`: the artifacts, pinned."""

from pathlib import PurePosixPath
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, NonNegativeInt, model_validator

from assay.base.schema import Schema, matching
from assay.spec.fields import Function, GitId, Name, Sha256, Url


class Artifact(Schema):
    """An input file.

    It has one origin: `path`, `url`, `github`, `npm`, `pypi`, `generator` or `mirrored`.
    """

    sha256: Sha256 | None = None
    """The digest of the file itself, not of the package that holds it."""
    git_blob: GitId | None = None
    """The file's git blob id, which is enough as a pin."""
    bytes: NonNegativeInt | None = None
    """The file's size, which also caps a download."""
    licence: str | None = None
    """The terms under which the file may be used."""
    note: str | None = None
    """Anything a reader should know about the file."""
    path: str | None = None
    """A local file, relative to the workspace."""
    url: Url | None = None
    """An address to download the file from."""
    github: Annotated[str, matching(r"[\w.-]+/[\w.-]+", "write it as owner/name")] | None = None
    """The GitHub repository that holds the file."""
    commit: GitId | None = None
    """The commit to take the file from, in the `github` repository."""
    npm: Annotated[str, matching(r"@?\w[^@]*@\d.*", "write it as name@version")] | None = None
    """The npm package that holds the file, as `name@version`."""
    pypi: Annotated[str, matching(r"\w[\w.-]*==.+", "write it as name==version")] | None = None
    """The PyPI package whose wheel holds the file, as `name==version`."""
    member: str | None = None
    """The file's path inside the repository or package."""
    generator: Function | None = None
    """A `file.py:function` that is given a path, and writes the file there."""
    mirrored: str | None = None
    """The name of a file with no public origin, which only `ASSAY_MIRROR` can give."""
    optional: bool = False
    """If the file cannot be fetched, report its cases as unverified, and go on."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self.need_one_of("path", "url", "github", "npm", "pypi", "generator", "mirrored")
        if not (self.sha256 or self.git_blob):
            raise ValueError("'sha256' is missing. Add it.")
        if bool(self.npm or self.pypi or self.github) != bool(self.member):
            raise ValueError("'member' goes with 'github', 'npm' or 'pypi', and each needs it.")
        if bool(self.github) != bool(self.commit):
            raise ValueError("'github' and 'commit' go together.")
        return self

    @property
    def digest(self) -> str:
        return self.sha256 or str(self.git_blob)

    def file_name(self, name: str) -> str:
        """Returns the name that a server sees: the one at the origin, or else `name`."""
        origin = self.member or self.path or self.mirrored or unquote(urlsplit(self.url or "").path)
        return PurePosixPath(origin).name.removeprefix("..") or name


class Corpus(Schema):
    """The artifacts that cases can use."""

    schema_file: str | None = Field(None, alias="$schema")
    """The path of this file's schema, for an editor."""
    artifacts: dict[Name, Artifact] = {}
    """Artifacts by name."""
