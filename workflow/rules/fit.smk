"""The stages of a fit, each cached apart."""


rule project:
    input:
        dataset=DATASET,
    output:
        BASIS,
    log:
        LOGS / "project/{dataset}-{n_components}.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    priority: figure2_first
    params:
        task=task("project"),
    script:
        "../scripts/project.py"


rule neighbors:
    input:
        dataset=DATASET,
        basis=lambda wildcards: basis_of(wildcards),
    output:
        GRAPH,
    log:
        LOGS / "neighbors/{dataset}-{n_neighbors}-{n_components}.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    priority: figure2_first
    params:
        task=task("neighbors"),
    script:
        "../scripts/neighbors.py"


rule fit:
    """The convex stage and the polish."""
    input:
        dataset=DATASET,
        basis=lambda wildcards: basis_of(space_of(wildcards.fit)),
        graph=lambda wildcards: filled(GRAPH, **space_of(wildcards.fit)),
    output:
        FIT / "span.npz",
    log:
        LOGS / "fit/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    priority: figure2_first
    params:
        task=task("fit", lambda wildcards: CONFIG.learner(wildcards.fit) | {"disentangle": None}),
    script:
        "../scripts/fit.py"


rule disentangle:
    input:
        dataset=DATASET,
        span=FIT / "span.npz",
    output:
        FIT / "model.npz",
    log:
        LOGS / "disentangle/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    params:
        task=task("disentangle", lambda wildcards: CONFIG.learner(wildcards.fit)),
    script:
        "../scripts/disentangle.py"
