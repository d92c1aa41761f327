"""Compiles what `go run` or `cargo run` would start, so that no trial has to."""

import shutil
from pathlib import Path

from assay.base.commands import run
from assay.prepare.runtimes.programs import provide
from assay.spec.config import Install

EXECUTABLE = "assay-compiled-server"
GO_FLAGS_WITH_VALUE = {
    "C", "p", "asmflags", "buildmode", "compiler", "covermode", "coverpkg", "gccgoflags", "gcflags",
    "installsuffix", "ldflags", "mod", "modfile", "overlay", "pgo", "pkgdir", "tags", "toolexec",
}  # fmt: skip
CARGO_FLAGS_WITH_VALUE = {
    "-p", "--package", "--bin", "--example", "-F", "--features", "-j", "--jobs", "--profile",
    "--target", "--target-dir", "--manifest-path", "--message-format", "--color", "--config", "-Z",
}  # fmt: skip


class Compiled(Install):
    """A repository, and the program to compile in it."""

    tool: str
    words: list[str]
    """What follows `run`, up to the server's own arguments."""
    toolchain: str
    """Changes with the tool's executable."""


def split_go(words: list[str]) -> tuple[list[str], list[str]]:
    """Returns the words after `go run` that are Go's, and those that are the server's."""
    end = 0
    while end < len(words) and words[end].startswith("-"):
        end += 2 if words[end].lstrip("-") in GO_FLAGS_WITH_VALUE else 1
    end += 1  # a package, or the first of some files
    while end < len(words) and words[end - 1].endswith(".go") and words[end].endswith(".go"):
        end += 1
    return words[:end], words[end:]


def split_cargo(words: list[str]) -> tuple[list[str], list[str]]:
    """Returns the words after `cargo run` that are Cargo's, and those that are the server's."""
    end = 0
    while end < len(words) and words[end].startswith("-"):
        if words[end] == "--":
            return words[:end], words[end + 1 :]
        end += 2 if words[end] in CARGO_FLAGS_WITH_VALUE else 1
    return words[:end], words[end:]


def compile_into(prefix: Path, root: Path, top: Path, folder: Path, install: Compiled) -> None:
    """Lets the tool choose and build the program, and then run `cp` in place of it."""
    first = [provide(root, install.tool).folder(root)]
    target = prefix.resolve() / "bin" / EXECUTABLE
    target.parent.mkdir(exist_ok=True)

    def has(name: str) -> bool:
        inside = (each for each in (folder, *folder.parents) if each.is_relative_to(top))
        return any((each / name).exists() for each in inside)

    if install.tool == "go":
        # The copy may lie inside the user's own checkout, whose go.work is not this commit's.
        env = {} if has("go.work") else {"GOWORK": "off"}
        flags = ["-trimpath", "-buildvcs=false", "-exec=cp"]
        # Go wants -C before any other flag.
        lead = install.words[:2] if install.words[:1] == ["-C"] else []
        run(["go", "run", *lead, *flags, *install.words[len(lead) :], target], folder, first, env)
        return
    flags = ["--config", 'target."cfg(all())".runner="cp"']
    if has("Cargo.lock") and "--locked" not in install.words:
        flags.append("--locked")
    # The name ends up in the program, so a random one would make each build a different runtime.
    objects = prefix.resolve() / "objects"
    env = {"CARGO_TARGET_DIR": str(objects)}
    run(["cargo", "run", *flags, *install.words, "--", target], folder, first, env)
    shutil.rmtree(objects, ignore_errors=True)
