"""Reads a pin in corpus.json. Writes the artifact into the cache, and a note of where it is."""


def pin_of(wildcards):
    return named(RUN.workspace.corpus.artifacts, wildcards.artifact)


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
        key=lambda wildcards: keys.artifact(RUN.root, wildcards.artifact, pin_of(wildcards)),
    run:
        script_in_process(locals())
