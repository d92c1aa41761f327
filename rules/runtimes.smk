"""Reads a server in config.yaml, and envs/. Installs into the cache, and writes a fingerprint."""


rule freeze_runtime:
    input:
        PROVENANCE,
    output:
        RUNTIME,
    log:
        "logs/freeze_runtime/{server}.log",
    localrule: True
    params:
        server=carried(lambda wildcards: RUN.workspace.config.servers[wildcards.server]),
        key=lambda wildcards: named(RUN.keys.runtime, wildcards.server),
    script:
        "../scripts/freeze_runtime.py"
