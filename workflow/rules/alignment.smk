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


rule alignment:
    """It takes every core, since it is timed."""
    input:
        receipt=filled(RECEIPT, source="wings"),
        picture=FIGURES / "leaves.png",
        task=task("alignment", alignment_settings, ALIGNING),
    output:
        table=table("alignment", "alignment"),
    log:
        LOGS / "alignment.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/alignment.py"
