# Double-sparse coding. Times are CPU seconds on one thread, so these jobs may share the machine.


rule sparse_study:
    output:
        table=STUDIES / "sparse-{study}.csv",
        pictures=STUDIES / "sparse-{study}.npz",
    log:
        LOGS / "sparse/{study}.log",
    priority: LONG
    conda:
        ENVIRONMENT
    params:
        task=task(
            "sparse_study", lambda wildcards: CONFIG.sparse.model_dump() | {"seed": FRESH_SEED}
        ),
    script:
        "../scripts/sparse_study.py"


rule sparse_figure:
    input:
        tables=lambda wildcards: expand(
            STUDIES / "sparse-{study}.csv", study=SPARSE_STUDIES[wildcards.topic]
        ),
        pictures=lambda wildcards: expand(
            STUDIES / "sparse-{study}.npz", study=SPARSE_STUDIES[wildcards.topic]
        ),
    output:
        pictures=pictures("sparse_{topic}", "sparse"),
        table=table("sparse_{topic}", "sparse"),
    log:
        LOGS / "figures/sparse_{topic}.log",
    wildcard_constraints:
        topic=one_of(SPARSE_STUDIES),
    conda:
        ENVIRONMENT
    params:
        task=task("sparse_figure"),
    script:
        "../scripts/sparse_figure.py"
