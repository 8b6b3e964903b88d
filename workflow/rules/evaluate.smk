# What a fit explains and does, on held-out images.


rule score:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
        span=FIT / "span.npz",
        stability=finding("stability.csv") if CONFIG.own_path else [],
    output:
        table=FIT / "score.csv",
    log:
        LOGS / "score/{dataset}-{fit}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    params:
        task=task("score"),
    script:
        "../scripts/score.py"


rule scores:
    input:
        [of_fit(fit, "score.csv") for fit in CONFIG.fits],
    output:
        table=table("scores", "scores"),
    log:
        LOGS / "scores.log",
    conda:
        ENVIRONMENT
    params:
        task=task("gather"),
    script:
        "../scripts/gather.py"


rule probe:
    input:
        dataset=DATASET,
    output:
        CACHE / "probe.npz",
    log:
        LOGS / "probe/{dataset}.log",
    conda:
        ENVIRONMENT
    params:
        task=task("probe"),
    script:
        "../scripts/probe.py"


rule effects:
    input:
        dataset=filled(DATASET, dataset="{on}"),
        model=FIT / "model.npz",
        probe=probe_of,
    output:
        table=FIT / "effects-{on}.csv",
    log:
        LOGS / "effects/{dataset}-{fit}-{on}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    params:
        task=task("effects", lambda wildcards: {"n_measured": CONFIG.n_measured}),
    script:
        "../scripts/effects.py"


rule embedding:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
    output:
        coordinates=FIT / "held-out-embedding.npz",
        table=FIT / "held-out-embedding.csv",
    log:
        LOGS / "embedding/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    params:
        task=task("embedding"),
    script:
        "../scripts/embedding.py"
