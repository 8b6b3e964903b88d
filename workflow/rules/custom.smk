# What the user's own data gets, beyond its fit: the steps of `liefit learn`, and two extras.

if CONFIG.images:

    rule measure:
        input:
            dataset=CUSTOM_DATASET,
            model=RUN.work / "model.npz",
            task=task("measure", step_settings("measure"), script="step"),
        output:
            STEPS["measure"],
        log:
            LOGS / "measure.log",
        conda:
            ENVIRONMENT
        threads: max(1, ALL_CORES // 2)
        script:
            "../scripts/step.py"

    use rule measure as stability with:
        input:
            dataset=CUSTOM_DATASET,
            model=RUN.work / "model.npz",
            task=task("stability", step_settings("check"), script="step"),
        output:
            RUN.halves,
        log:
            LOGS / "stability.log",
        threads: THREADS

    use rule measure as results with:
        input:
            [path for step in ("read", "fit", "check", "measure") for path in STEPS.get(step, ())],
            task=task("results", step_settings("report"), script="step"),
        output:
            # Without `update`, Snakemake would delete the last good ones before it starts.
            [update(path if path.suffix else directory(path)) for path in STEPS["report"]],
        log:
            LOGS / "results.log",


rule dictionary:
    input:
        dataset=CUSTOM_DATASET,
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
        model=[] if CONFIG.model else CUSTOM / "model.npz",
        task=task("apply", apply_settings),
    output:
        directory(APPLIED),
    log:
        LOGS / "apply.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/apply.py"
