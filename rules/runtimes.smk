"""Reads a server in config.yaml, and envs/. Installs into the cache, and writes a fingerprint."""

from assay.prepare.runtimes.programs import is_installed


def server_of(wildcards):
    return named(RUN.workspace.config.servers, wildcards.server)


def runtime_lost(wildcards):
    return rerun_keys.if_lost(RUNTIME.format(**wildcards), RUN.keys.is_installed[wildcards.server])


def client_lost(wildcards):
    return rerun_keys.if_lost(CLIENT.format(**wildcards), is_installed(RUN.root, wildcards.cli))


rule freeze_runtime:
    input:
        PROVENANCE,
    output:
        RUNTIME,
    log:
        "logs/freeze_runtime/{server}.log",
    localrule: True
    params:
        server=carried(server_of),
        key=lambda wildcards: named(RUN.keys.runtime, wildcards.server),
        lost=runtime_lost,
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
        key=lambda wildcards: rerun_keys.client(RUN.root, wildcards.cli),
        lost=client_lost,
    script:
        "../scripts/install_client.py"
