"""Reads a cohort's grades. Writes its verdict."""


rule compare_cohort:
    input:
        grades=GRADES,
    output:
        VERDICT,
    log:
        "logs/compare_cohort/{cohort}.log",
    localrule: True
    params:
        cohort=carried(cohort_of),
        key=lambda wildcards: RUN.keys.grades[wildcards.cohort],
    run:
        script_in_process(locals())
