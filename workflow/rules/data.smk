# Sources, and the datasets prepared from them.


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
        task=task(
            "download",
            lambda wildcards: {
                "sources": sorted({d.source for d in CONFIG.datasets.values()} & set(SOURCES))
            },
        ),
    script:
        "../scripts/download.py"


rule source:
    """Check or download a source, or else settle for its stand-in."""
    output:
        RECEIPT,
    log:
        LOGS / "source/{source}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    params:
        task=task("source", source_settings),
    script:
        "../scripts/source.py"


rule decode:
    input:
        receipt_of,
    output:
        images=temp(CACHE / "shard-{shard}.npy"),
        header=temp(CACHE / "shard-{shard}.npz"),
    log:
        LOGS / "decode/{dataset}-{shard}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    params:
        task=task("decode", dataset_settings),
    script:
        "../scripts/decode.py"


rule prepare:
    input:
        receipt=receipt_of,
        images=lambda wildcards: sharded(CACHE / "shard-{shard}.npy", wildcards),
        headers=lambda wildcards: sharded(CACHE / "shard-{shard}.npz", wildcards),
    output:
        dataset=DATASET,
        images=CACHE / "images.npy",
    log:
        LOGS / "prepare/{dataset}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    params:
        task=task("prepare", dataset_settings),
    script:
        "../scripts/prepare.py"
