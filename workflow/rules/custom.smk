# The user's own data: `liefit learn` as two jobs, and two extras.

if CONFIG.images:

    rule read_images:
        input:
            task=learning_task("read_images", STEPS[:1]),
        output:
            RUN.dataset_path,
        log:
            LOGS / "read_images.log",
        conda:
            ENVIRONMENT
        threads: THREADS
        script:
            "../scripts/learn.py"

    # Its results are no outputs, since Snakemake would delete the last good ones before it starts.
    rule learn:
        input:
            dataset=RUN.dataset_path,
            task=learning_task("learn", STEPS),
        output:
            LEARNED,
        log:
            LOGS / "learn.log",
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **SIZED,
        script:
            "../scripts/learn.py"


rule dictionary:
    input:
        dataset=RUN.dataset_path,
        task=task("dictionary", lambda wildcards: CONFIG.dictionary.model_dump()),
    output:
        model=CUSTOM / "dictionary.npz",
        picture=CUSTOM / "dictionary.png",
    log:
        LOGS / "dictionary.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/dictionary.py"


rule apply:
    input:
        learned=[] if CONFIG.model else LEARNED,
        task=task("apply", apply_settings, ALIGNING),
    output:
        directory(APPLIED),
    log:
        LOGS / f"apply/{MOVED}.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/apply.py"
