"""The stages of a fit, each cached apart."""


def basis_of(n_components):
    return [] if n_components == "none" else BASIS.replace("{n_components}", n_components)


def span_settings(wildcards):
    return CONFIG.learner(wildcards.fit) | {"disentangle": None}


rule project:
    input:
        dataset=DATASET,
    output:
        BASIS,
    log:
        LOGS + "/project/{dataset}-{n_components}.log",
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
        basis=lambda wildcards: basis_of(wildcards.n_components),
    output:
        GRAPH,
    log:
        LOGS + "/neighbors/{dataset}-{n_neighbors}-{n_components}.log",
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
        basis=lambda wildcards: basis_of(space_of(wildcards.fit)["n_components"]),
        graph=lambda wildcards: GRAPH.format(**space_of(wildcards.fit)),
    output:
        FIT + "/span.npz",
    log:
        LOGS + "/fit/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    priority: figure2_first
    params:
        task=task("fit", span_settings),
    script:
        "../scripts/fit.py"


rule disentangle:
    input:
        dataset=DATASET,
        span=FIT + "/span.npz",
    output:
        FIT + "/model.npz",
    log:
        LOGS + "/disentangle/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    params:
        task=task("disentangle", lambda wildcards: CONFIG.learner(wildcards.fit)),
    script:
        "../scripts/disentangle.py"
