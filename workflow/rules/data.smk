"""Sources, and the datasets prepared from them."""




localrules:
    download,
    source,


rule download:
    """Fetch every source now, for nodes that have no network."""
    log:
        LOGS / "download.log",
    conda:
        ENVIRONMENT
    params:
        task=task("download", lambda wildcards: {"sources": sorted({d.source for d in CONFIG.datasets.values()})}),
    script:
        "../scripts/download.py"


rule source:
    """Check or download a source, or else settle for its stand-in."""
    output:
        RECEIPT,
    log:
        LOGS / "source/{source}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    params:
        task=task("source", source_settings),
    script:
        "../scripts/source.py"


rule prepare:
    input:
        lambda wildcards: filled(RECEIPT, source=CONFIG.datasets[wildcards.dataset].source),
    output:
        dataset=DATASET,
        images=RESULTS / "{dataset}/cache/images.npy",
    log:
        LOGS / "prepare/{dataset}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    params:
        task=task("prepare", lambda wildcards: CONFIG.datasets[wildcards.dataset].model_dump()),
    script:
        "../scripts/prepare.py"
