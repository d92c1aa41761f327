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


rule install_client:
    input:
        PROVENANCE,
    output:
        CLIENT,
    log:
        "logs/install_client/{cli}.log",
    localrule: True
    params:
        key=lambda wildcards: keys.program(RUN.root, wildcards.cli),
    script:
        "../scripts/install_client.py"
