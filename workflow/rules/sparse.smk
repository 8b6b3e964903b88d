# Double-sparse coding. Times are CPU seconds on one thread, so these jobs may share the machine.


rule sparse_study:
    input:
        task=task("sparse_study", lambda wildcards: dict(CONFIG.sparse, seed=FRESH_SEED), STUDYING),
    output:
        table=STUDIES / "sparse-{study}.csv",
        pictures=STUDIES / "sparse-{study}.npz",
    log:
        LOGS / "sparse/{study}.log",
    priority: LONG
    conda:
        ENVIRONMENT
    script:
        "../scripts/sparse_study.py"


use rule figure1 as sparse_figure with:
    input:
        tables=lambda wildcards: studies("sparse", SPARSE_STUDIES[wildcards.topic]),
        pictures=lambda wildcards: studies("sparse", SPARSE_STUDIES[wildcards.topic], "npz"),
        task=plot("sparse_figure", "sparse.{topic}"),
    output:
        pictures=pictures("sparse_{topic}", "sparse"),
        table=table("sparse_{topic}", "sparse"),
    log:
        LOGS / "figures/sparse_{topic}.log",
    wildcard_constraints:
        topic=one_of(SPARSE_STUDIES),
