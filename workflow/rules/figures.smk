# Figures of fits, each with the table behind it.


rule traversals:
    input:
        unpack(lambda wildcards: sheet_inputs(CONFIG.figures[wildcards.figure])),
        task=task("traversals", figure_settings),
    output:
        pictures=pictures("{figure}", "traversals"),
        table=table("{figure}", "traversals"),
    log:
        LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(of_kind("sheet")),
    priority: figure2_first
    conda:
        ENVIRONMENT
    script:
        "../scripts/traversals.py"


rule embedding_figure:
    input:
        unpack(of_figure(coordinates="held-out-embedding.npz", table="held-out-embedding.csv")),
        task=task("embedding_figure", figure_settings),
    output:
        pictures=pictures("{figure}", "embedding"),
        table=table("{figure}", "embedding"),
    log:
        LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(of_kind("thumbnails", "embedding")),
    conda:
        ENVIRONMENT
    script:
        "../scripts/embedding_figure.py"


rule warp_figure:
    input:
        unpack(of_figure(model="model.npz")),
        task=task("warp_figure", figure_settings),
    output:
        pictures=pictures("{figure}", "warp"),
        table=table("{figure}", "warp"),
    log:
        LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(of_kind("normalised", "smile")),
    conda:
        ENVIRONMENT
    threads: stage_threads
    script:
        "../scripts/warp_figure.py"


rule usefulness_figure:
    input:
        unpack(of_figure(model="model.npz")),
        task=task("usefulness_figure", dict(CONFIG.usefulness, seed=CONFIG.seed)),
    output:
        pictures=pictures("{figure}", "usefulness"),
        table=table("{figure}", "usefulness"),
    log:
        LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(of_kind("usefulness")),
    conda:
        ENVIRONMENT
    script:
        "../scripts/usefulness_figure.py"


rule sweep:
    input:
        tables=lambda wildcards: [of_fit(f, "score.csv") for f in CONFIG.sweeps[wildcards.swept]],
        models=lambda wildcards: [of_fit(f, "model.npz") for f in CONFIG.sweeps[wildcards.swept]],
        datasets=lambda wildcards: list(map(dataset_of, CONFIG.sweeps[wildcards.swept])),
        task=task("sweep", lambda wildcards: {"labels": [*CONFIG.sweeps[wildcards.swept].values()]}),
    output:
        pictures=pictures("sweep_{swept}", "sweep"),
        table=table("sweep_{swept}", "sweep"),
    log:
        LOGS / "figures/sweep_{swept}.log",
    wildcard_constraints:
        swept=one_of(CONFIG.sweeps),
    conda:
        ENVIRONMENT
    script:
        "../scripts/sweep.py"


rule placing:
    """It fetches the pretrained network, and so is not among the default figures."""
    input:
        dataset=lambda wildcards: dataset_of(CONFIG.benchmark.photos),
        model=lambda wildcards: of_fit(CONFIG.benchmark.photos, "model.npz"),
        task=task("placing", {"seed": CONFIG.seed}, ALIGNING),
    output:
        pictures=pictures("placing", "warp"),
        table=table("placing", "warp"),
    log:
        LOGS / "figures/placing.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/placing.py"
