# Sources, and the datasets prepared from them.


localrules:
    download,
    source,


rule download:
    """Fetch every source now, for nodes that have no network."""
    input:
        task=task("download", download_settings, FITTING),
    log:
        LOGS / "download.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/download.py"


rule source:
    """Check or download a source, or else settle for its stand-in."""
    input:
        task=task("source", source_settings, FITTING),
    output:
        RECEIPT,
    log:
        LOGS / "source/{source}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    script:
        "../scripts/source.py"


rule decode:
    input:
        receipt=receipt_of,
        task=task("decode", dataset_settings, FITTING),
    output:
        images=temp(CACHE / "shard-{shard}.npy"),
        header=temp(CACHE / "shard-{shard}.npz"),
    log:
        LOGS / "decode/{dataset}-{shard}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    script:
        "../scripts/decode.py"


rule prepare:
    input:
        receipt=receipt_of,
        images=lambda wildcards: decoded("npy", wildcards),
        headers=lambda wildcards: decoded("npz", wildcards),
        task=task("prepare", dataset_settings, FITTING),
    output:
        dataset=DATASET,
        images=CACHE / "images.npy",
    log:
        LOGS / "prepare/{dataset}.log",
    priority: figure2_first
    conda:
        ENVIRONMENT
    threads: stage_threads
    script:
        "../scripts/prepare.py"
