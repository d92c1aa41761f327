"""Imports go one way."""

import ast

from helpers import ROOT


def imports(package):
    found = set()
    for file in (ROOT / "src" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found.add(node.module.partition(".")[0])
    return found


def test_the_harness_and_its_subject_share_no_code():
    assert "mcp" in imports("assay") & imports("assay_server")
    assert not imports("assay") & {"assay_server", "snakemake"}
    assert "assay" not in imports("assay_server")
