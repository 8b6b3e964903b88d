"""Timings. Each takes every core, so that no other job runs beside it."""


rule speed:
    input:
        dataset=dataset_of(CONFIG.benchmark.fit),
    output:
        table=TABLES / "speed.csv",
    log:
        LOGS / "speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        task=task("speed", lambda wildcards: {"learner": CONFIG.learner(CONFIG.benchmark.fit), "repeats": CONFIG.benchmark.repeats}),
    script:
        "../scripts/speed.py"
