"""The words of `go run` and `cargo run` are divided between the tool and the server."""

import pytest

from assay.prepare.runtimes.starts import as_started
from assay.spec.config import Server


@pytest.mark.parametrize(
    ("line", "compiled", "passed"),
    [
        ("go run .", ".", ""),
        ("go run ./cmd/server stdio --tags x", "./cmd/server", "stdio --tags x"),
        ("go run -race -tags dev -ldflags=-s . -v", "-race -tags dev -ldflags=-s .", "-v"),
        ("go run main.go tools.go data.txt", "main.go tools.go", "data.txt"),
        ("go run . query.go", ".", "query.go"),
        ("cargo run", "", ""),
        ("cargo run -q --bin server -- --bin x", "-q --bin server", "--bin x"),
        ("cargo run --release -p server stdio", "--release -p server", "stdio"),
    ],
)
def test_the_server_gets_only_its_own_arguments(tmp_path, line, compiled, passed):
    command, *args = line.split()
    started = as_started(tmp_path, Server(install={"git": "."}, command=command, args=args))
    assert (started.install.words, started.args) == (compiled.split(), passed.split())


def test_a_command_with_no_copy_to_build_runs_as_it_is(tmp_path):
    server = Server(command="go", args=["run", "."])
    assert as_started(tmp_path, server) == server
