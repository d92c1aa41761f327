"""Reads a server in config.yaml, and envs/. Installs into the cache, and writes a fingerprint."""

from assay.prepare.runtimes.programs import is_installed


def server_of(wildcards):
    return named(RUN.workspace.config.servers, wildcards.server)


def runtime_key(wildcards):
    return named(RUN.keys.runtime, wildcards.server)


def client_key(wildcards):
    return keys.client(RUN.root, wildcards.cli)


rule freeze_runtime:
    input:
        when_stale(RUNTIME, runtime_key, lambda wildcards: RUN.keys.is_installed[wildcards.server]),
    output:
        RUNTIME,
    log:
        "logs/freeze_runtime/{server}.log",
    localrule: True
    params:
        server=carried(server_of),
        key=runtime_key,
    script:
        "../scripts/freeze_runtime.py"


rule install_client:
    input:
        when_stale(CLIENT, client_key, lambda wildcards: is_installed(RUN.root, wildcards.cli)),
    output:
        CLIENT,
    log:
        "logs/install_client/{cli}.log",
    localrule: True
    params:
        key=client_key,
    script:
        "../scripts/install_client.py"
