# Aligning a small collection: the README's picture, and the table of errors.


rule leaves:
    input:
        task=task("leaves", lambda wildcards: dict(CONFIG.alignment, seed=FRESH_SEED), ALIGNING),
    output:
        pictures=pictures("leaves", "alignment"),
        folder=directory(RESULTS / "leaves/photos"),
        points=RESULTS / "leaves/one.csv",
    log:
        LOGS / "leaves.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/leaves.py"


rule annotation:
    input:
        receipt=filled(RECEIPT, source="wings"),
        task=task("annotation", annotation_settings, ALIGNING),
    output:
        table=STUDIES / "annotation-{method}-{collection}.csv",
    log:
        LOGS / "annotation/{method}-{collection}.log",
    wildcard_constraints:
        method=one_of(METHODS),
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/annotation.py"


rule alignment:
    input:
        tables=studies(
            "annotation", [f"{m}-{c}" for c in [BUILT_IN, *COLLECTIONS] for m in METHODS]
        ),
        picture=FIGURES / "leaves.png",
        task=task("alignment", script="scores"),
    output:
        table=table("alignment", "alignment"),
    log:
        LOGS / "alignment.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/scores.py"


rule simulated_user:
    input:
        receipt=filled(RECEIPT, source="wings"),
        task=task("simulated_user", annotation_settings, ALIGNING),
    output:
        table=STUDIES / "simulated_user-{collection}.csv",
    log:
        LOGS / "simulated_user/{collection}.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/simulated_user.py"


rule labelling:
    input:
        tables=studies("simulated_user", [BUILT_IN, *WITH_POINTS]),
        task=task("labelling", script="scores"),
    output:
        table=table("labelling", "alignment"),
    log:
        LOGS / "labelling.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/scores.py"


rule labelling_speed:
    """It takes every core, since it is timed."""
    input:
        task=task("labelling_speed", timing_settings(), ALIGNING),
    output:
        table=TABLES / "labelling_speed.csv",
    log:
        LOGS / "labelling_speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/labelling_speed.py"


rule annotation_speed:
    """It takes every core, since it is timed."""
    input:
        task=task("annotation_speed", timing_settings(), ALIGNING),
    output:
        table=TABLES / "annotation_speed.csv",
    log:
        LOGS / "annotation_speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/annotation_speed.py"
