"""Reads a pin in corpus.json. Writes the artifact into the cache, and a note of where it is."""

from assay.prepare.corpus.cache import cached


def pin_of(wildcards):
    return named(RUN.workspace.corpus.artifacts, wildcards.artifact)


def artifact_lost(wildcards):
    in_cache = cached(RUN.root, wildcards.artifact, pin_of(wildcards)).exists()
    return rerun_keys.if_lost(ARTIFACT.format(**wildcards), in_cache)


rule fetch_artifact:
    input:
        PROVENANCE,
    output:
        ARTIFACT,
    log:
        "logs/fetch_artifact/{artifact}.log",
    localrule: True
    params:
        pin=carried(pin_of),
        key=lambda wildcards: rerun_keys.artifact(pin_of(wildcards)),
        lost=artifact_lost,
    script:
        "../scripts/fetch_artifact.py"
