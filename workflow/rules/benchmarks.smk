# Timings. Each takes every core, so that no other job runs beside it.


rule speed:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.fit),
    output:
        table=TABLES / "speed.csv",
    log:
        LOGS / "speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        task=task(
            "speed",
            lambda wildcards: {
                "learner": CONFIG.learner(CONFIG.benchmark.fit),
                "repeats": CONFIG.benchmark.repeats,
            },
        ),
    script:
        "../scripts/speed.py"


rule warp_speed:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.warp),
    output:
        table=TABLES / "warp_speed.csv",
    log:
        LOGS / "warp_speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        task=task(
            "warp_speed",
            lambda wildcards: CONFIG.benchmark.model_dump(include={"repeats", "scale"})
            | {"learner": CONFIG.learner(CONFIG.benchmark.warp)},
        ),
    script:
        "../scripts/warp_speed.py"


rule editing_speed:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.photos),
        model=lambda wildcards: of_fit(CONFIG.benchmark.photos, "model.npz"),
    output:
        table=TABLES / "editing_speed.csv",
    log:
        LOGS / "editing_speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        task=task(
            "editing_speed",
            lambda wildcards: CONFIG.benchmark.model_dump(include={"repeats", "scale"}),
        ),
    script:
        "../scripts/editing_speed.py"


rule race:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.fit),
    output:
        table=TABLES / "race.csv",
    log:
        LOGS / "race.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        task=task(
            "race",
            lambda wildcards: {
                "learner": CONFIG.learner(CONFIG.benchmark.fit),
                "rival": CONFIG.learner(CONFIG.benchmark.rival),
            },
        ),
    script:
        "../scripts/race.py"


rule scaling_point:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.fit),
    output:
        table=STUDIES / "scaling-{varied}-{value}.csv",
    log:
        LOGS / "scaling/{varied}-{value}.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    params:
        task=task(
            "scaling",
            lambda wildcards: {
                "learner": CONFIG.learner(CONFIG.benchmark.fit),
                "scale": CONFIG.benchmark.scale,
            },
        ),
    script:
        "../scripts/scaling.py"


rule scaling_figure:
    input:
        [STUDIES / f"scaling-{size}-{value}.csv" for size in SCALING for value in SCALING[size]],
    output:
        pictures=multiext(str(FIGURES / "scaling"), ".png", ".pdf"),
        table=TABLES / "scaling.csv",
    log:
        LOGS / "figures/scaling.log",
    conda:
        ENVIRONMENT
    params:
        task=task("scaling_figure"),
    script:
        "../scripts/scaling_figure.py"
