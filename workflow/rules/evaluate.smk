"""What a fit explains and does, on held-out images."""


rule score:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
    output:
        table=FIT / "score.csv",
    log:
        LOGS / "score/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    params:
        task=task("score"),
    script:
        "../scripts/score.py"


rule effects:
    input:
        dataset=filled(DATASET, dataset="{on}"),
        model=FIT / "model.npz",
    output:
        table=FIT / "effects-{on}.csv",
    log:
        LOGS / "effects/{dataset}-{fit}-{on}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    params:
        task=task("effects", lambda wildcards: {"n_measured": CONFIG.n_measured}),
    script:
        "../scripts/effects.py"
