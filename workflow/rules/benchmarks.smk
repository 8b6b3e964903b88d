# Timings. Each takes every core, so that no other job runs beside it.


rule speed:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.fit),
        task=task("speed", timing_settings(learner="fit")),
    output:
        table=TABLES / "speed.csv",
    log:
        LOGS / "speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/speed.py"


rule warp_speed:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.warp),
        task=task("warp_speed", timing_settings(learner="warp")),
    output:
        table=TABLES / "warp_speed.csv",
    log:
        LOGS / "warp_speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/warp_speed.py"


rule editing_speed:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.photos),
        model=lambda wildcards: of_fit(CONFIG.benchmark.photos, "model.npz"),
        task=task("editing_speed", timing_settings(), ALIGNING),
    output:
        table=TABLES / "editing_speed.csv",
    log:
        LOGS / "editing_speed.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/editing_speed.py"


rule race:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.fit),
        task=task("race", timing_settings(learner="fit", rival="rival")),
    output:
        table=TABLES / "race.csv",
    log:
        LOGS / "race.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/race.py"


rule scaling_point:
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.fit),
        task=task("scaling_point", timing_settings(learner="fit")),
    output:
        table=STUDIES / "scaling-{varied}-{value}.csv",
    log:
        LOGS / "scaling/{varied}-{value}.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    script:
        "../scripts/scaling_point.py"


use rule figure1 as scaling_figure with:
    input:
        tables=studies("scaling", [f"{size}-{n}" for size in SCALING for n in SCALING[size]]),
        task=plot("scaling_figure", "comparisons.scaling"),
    output:
        pictures=multiext(str(FIGURES / "scaling"), ".png", ".pdf"),
        table=TABLES / "scaling.csv",
    log:
        LOGS / "figures/scaling.log",
