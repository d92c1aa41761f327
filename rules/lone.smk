"""The same stages for one case or cohort, when its file is asked for. `all` uses none of these."""

LONE_FACTS = "results/facts/{case}.json"
LONE_BLOCK = "results/blocks/{cohort}/{number}.json"
LONE_COHORT = "results/cohorts/{cohort}.json"
LONE_GRADES = "results/grades/{cohort}.json"
LONE_VERDICT = "results/verdicts/{cohort}.json"


def always(wildcards):
    """Redo the stages whenever they are asked for, which repeats no trial.

    Snakemake could not tell whether a copy that `all` left is current.
    """
    workflow.dag.forcerules.update([rules.find_facts.rule, rules.run_lone_block.rule])
    return []


def cohort_of(wildcards):
    return named(RUN.cohorts, wildcards.cohort)


def cohort_of_case(wildcards):
    return named(RUN.cohort_by_case, wildcards.case)


def for_cohort(function):
    return lambda wildcards: function([cohort_of(wildcards)])


def lone_facts_of(wildcards):
    return LONE_FACTS.format(case=cohort_of(wildcards).names.case_path)


def lone_blocks_of(wildcards):
    return packing.lone_blocks(cohort_of(wildcards), RUN.block_pairs)


def lone_block_of(wildcards):
    return named(lone_blocks_of(wildcards), wildcards.number)


def lone_block_files(wildcards):
    return expand(LONE_BLOCK, cohort=wildcards.cohort, number=lone_blocks_of(wildcards))


rule find_facts:
    input:
        always,
        artifact=lambda wildcards: artifacts_of([cohort_of_case(wildcards)]),
    output:
        LONE_FACTS,
    log:
        "logs/find_facts/{case}.log",
    localrule: True
    run:
        with in_process_job(log[0]):
            from assay.prepare.oracles.facts import Facts

            facts = in_own_thread(stages.find_facts, cohort_of_case(wildcards))
            Facts(facts=facts, oracle=RUN.keys.facts[wildcards.case]).write(output[0])


rule run_lone_block:
    input:
        always,
        runtimes=for_cohort(runtimes_of),
        clients=for_cohort(clients_of),
        artifacts=for_cohort(artifacts_of),
    output:
        LONE_BLOCK,
    log:
        "logs/run_lone_block/{cohort}/{number}.log",
    threads: for_cohort(cores_for)
    resources:
        mem_mb=for_cohort(memory_for),
        runtime=lambda wildcards: minutes_for_block(lone_block_of(wildcards)),
        slurm_extra=for_cohort(slurm_flags_for),
    params:
        block=carried(lone_block_of),
    script:
        "../scripts/run_lone_block.py"


rule finish_lone_cohort:
    input:
        runtimes=for_cohort(runtimes_of),
        facts=lambda wildcards: lone_facts_of(wildcards) if cohort_of(wildcards).adaptive else [],
        blocks=lone_block_files,
    output:
        LONE_COHORT,
    log:
        "logs/finish_lone_cohort/{cohort}.log",
    threads: for_cohort(cores_for)
    resources:
        mem_mb=for_cohort(memory_for),
        runtime=for_cohort(minutes_to_finish),
        slurm_extra=for_cohort(slurm_flags_for),
    params:
        cohorts=for_cohort(Carried),
    script:
        "../scripts/finish_lone_cohort.py"


rule grade_cohort:
    input:
        ledger=LONE_COHORT,
        facts=lone_facts_of,
    output:
        LONE_GRADES,
    log:
        "logs/grade_cohort/{cohort}.log",
    localrule: True
    run:
        with in_process_job(log[0]):
            from assay.prepare.oracles.facts import Facts
            from assay.measure.receipts.ledger import Ledger

            facts = Facts.read(input.facts).facts
            ledger = Ledger.read(input.ledger)
            grader = RUN.keys.grader[wildcards.cohort]
            grades = in_own_thread(stages.grade, cohort_of(wildcards), facts, ledger, grader)
            grades.write(output[0])


rule compare_cohort:
    input:
        grades=LONE_GRADES,
    output:
        LONE_VERDICT,
    log:
        "logs/compare_cohort/{cohort}.log",
    localrule: True
    run:
        with in_process_job(log[0]):
            from assay.judge.grades.format import Grades

            verdicts = stages.compare([cohort_of(wildcards)], [Grades.read(input.grades)])
            verdicts.comparisons[0].write(output[0])
