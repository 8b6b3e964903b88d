# The stages of a fit, each cached apart.


localrules:
    plan,


rule plan:
    """Refuse a fit that cannot work."""
    input:
        dataset=DATASET,
    output:
        FIT / "plan.json",
    log:
        LOGS / "plan/{dataset}-{fit}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    params:
        task=task("plan", span_settings, "plan"),
    script:
        "../scripts/plan.py"


rule project:
    input:
        dataset=DATASET,
    output:
        BASIS,
    log:
        LOGS / "project/{dataset}-{n_components}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        mem_mb=sized("mem_mb"),
        runtime=sized("runtime"),
    params:
        task=task("project"),
    script:
        "../scripts/project.py"


rule coordinates:
    input:
        dataset=DATASET,
        basis=BASIS,
    output:
        COORDINATES,
    log:
        LOGS / "coordinates/{dataset}-{n_components}-{shard}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        mem_mb=sized("mem_mb"),
        runtime=sized("runtime"),
    params:
        task=task("coordinates"),
    script:
        "../scripts/coordinates.py"


rule views:
    """The projection of a warp fit."""
    input:
        dataset=DATASET,
    output:
        VIEWS,
    log:
        LOGS / "views/{dataset}-{view}.log",
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        mem_mb=sized("mem_mb"),
        runtime=sized("runtime"),
    params:
        task=task("views", lambda wildcards: LENSES[wildcards.view]),
    script:
        "../scripts/views.py"


rule neighbors:
    input:
        dataset=DATASET,
        coordinates=lambda wildcards: projection(wildcards)["coordinates"],
    output:
        GRAPH,
    log:
        LOGS / "neighbors/{dataset}-{n_neighbors}-{search}-{n_components}-{shard}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        mem_mb=sized("mem_mb"),
        runtime=sized("runtime"),
    params:
        task=task("neighbors"),
    script:
        "../scripts/neighbors.py"


rule fit:
    """The convex stage and the polish."""
    input:
        unpack(span_inputs),
        dataset=DATASET,
        plan=FIT / "plan.json",
    output:
        FIT / "span.npz",
    log:
        LOGS / "fit/{dataset}-{fit}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        mem_mb=sized("mem_mb"),
        runtime=sized("runtime"),
    params:
        task=task("fit", span_settings, "solve"),
    script:
        "../scripts/fit.py"


rule disentangle:
    input:
        dataset=DATASET,
        span=FIT / "span.npz",
    output:
        FIT / "model.npz",
        settings=FIT / "settings.json",
    log:
        LOGS / "disentangle/{dataset}-{fit}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    resources:
        mem_mb=sized("mem_mb"),
        runtime=sized("runtime"),
    params:
        task=task("disentangle", lambda wildcards: CONFIG.learner(wildcards.fit), "choose_axes"),
    script:
        "../scripts/disentangle.py"
