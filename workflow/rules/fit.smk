# The stages of a fit, each cached apart.


rule project:
    input:
        dataset=DATASET,
        task=task("project", projection_settings, FITTING),
    output:
        basis=BASIS,
        coordinates=COORDINATES,
    log:
        LOGS / "project/{dataset}-{n_components}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        **SIZED,
    script:
        "../scripts/project.py"


rule neighbors:
    input:
        dataset=DATASET,
        coordinates=lambda wildcards: projection(wildcards)["coordinates"],
        task=task("neighbors", graph_settings, FITTING),
    output:
        GRAPH,
    log:
        LOGS / "neighbors/{dataset}-{n_neighbors}-{search}-{n_components}-{shard}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        **SIZED,
    script:
        "../scripts/neighbors.py"


rule fit:
    """The convex stage and the polish."""
    input:
        unpack(span_inputs),
        dataset=DATASET,
        task=task("fit", span_settings, FITTING),
    output:
        FIT / "span.npz",
    log:
        LOGS / "fit/{dataset}-{fit}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        **SIZED,
    script:
        "../scripts/fit.py"


rule disentangle:
    input:
        dataset=DATASET,
        span=FIT / "span.npz",
        task=task("disentangle", lambda wildcards: CONFIG.learner(wildcards.fit), FITTING),
    output:
        model=FIT / "model.npz",
        settings=FIT / "settings.json",
        table=FIT / "score.csv",
    log:
        LOGS / "disentangle/{dataset}-{fit}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        **SIZED,
    script:
        "../scripts/disentangle.py"
