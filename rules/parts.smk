"""Writes the file of one case or cohort, from the usual rules with that as their scope."""


def source_of(wildcards):
    if wildcards.folder == "facts":
        named(RUN.cases, wildcards.path)
        return FACTS.format(scope=wildcards.path)
    if wildcards.folder == "blocks":
        cohort, _, number = wildcards.path.rpartition("/")
        named(RUN.cohorts, cohort)
        return BLOCK.format(scope=cohort, number=number)
    named(RUN.cohorts, wildcards.path)
    source = {"cohorts": BATCH, "grades": GRADES, "verdicts": VERDICTS}[wildcards.folder]
    return source.format(scope=wildcards.path, number=1)


rule pick_part:
    input:
        when_stale(PART, code_key),
        source=source_of,
    output:
        PART,
    log:
        "logs/pick_part/{folder}/{path}.log",
    wildcard_constraints:
        folder="|".join(parts.FOLDERS),
    localrule: True
    params:
        key=code_key,
    run:
        with in_process_job(input, output, params, log):
            parts.pick(input.source, output[0])
