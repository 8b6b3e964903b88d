# What a fit explains and does, on held-out images.


rule scores:
    input:
        tables=[of_fit(fit, "score.csv") for fit in CONFIG.fits],
        task=task("scores"),
    output:
        table=table("scores", "scores"),
    log:
        LOGS / "scores.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/scores.py"


rule probe:
    input:
        dataset=DATASET,
        task=task("probe", code=STUDYING),
    output:
        CACHE / "probe.npz",
    log:
        LOGS / "probe/{dataset}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/probe.py"


rule effects:
    input:
        dataset=filled(DATASET, dataset="{on}"),
        model=FIT / "model.npz",
        probe=probe_of,
        task=task("effects", {"n_measured": CONFIG.n_measured}, STUDYING),
    output:
        table=FIT / "effects-{on}.csv",
    log:
        LOGS / "effects/{dataset}-{fit}-{on}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    script:
        "../scripts/effects.py"


rule embedding:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
        task=task("embedding", lambda wildcards: {"warp": CONFIG.is_warp(wildcards.fit)}, STUDYING),
    output:
        coordinates=FIT / "held-out-embedding.npz",
        table=FIT / "held-out-embedding.csv",
    log:
        LOGS / "embedding/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/embedding.py"
