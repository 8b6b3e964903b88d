# What the user's own data gets, beyond its fit.

OWN_DATASET = OWN_FIT / "cache/dataset.npz"
OWN_EFFECTS = [] if CONFIG.estimator == "warp" else [OWN / "effects.csv"]


use rule effects as own_effects with:
    input:
        dataset=OWN_DATASET,
        model=OWN_FIT / "model.npz",
        probe=[],
    output:
        table=OWN / "effects.csv",
    log:
        LOGS / "effects.log",


rule metadata:
    input:
        dataset=OWN_DATASET,
    output:
        OWN_FIT / "cache/metadata.npz",
    log:
        LOGS / "metadata.log",
    priority: 10  # on the way to the explorer
    conda:
        ENVIRONMENT
    params:
        task=task("metadata", metadata_settings),
    script:
        "../scripts/metadata.py"


rule stability:
    input:
        dataset=OWN_DATASET,
        model=OWN_FIT / "model.npz",
        metadata=OWN_FIT / "cache/metadata.npz" if CONFIG.group else [],
    output:
        table=OWN_FIT / "cache/stability.csv",
    log:
        LOGS / "stability.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: THREADS
    params:
        task=task("stability", lambda wildcards: {"seed": CONFIG.seed}),
    script:
        "../scripts/stability.py"


rule own_embedding:
    input:
        dataset=OWN_DATASET,
        model=OWN_FIT / "model.npz",
        metadata=OWN_FIT / "cache/metadata.npz",
    output:
        table=OWN / "embedding.csv",
        coordinates=OWN_FIT / "cache/embedding.npy",
        covariates=finding("covariates.json"),
    log:
        LOGS / "embedding.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: max(1, ALL_CORES // 2)
    params:
        task=task("own_embedding"),
    script:
        "../scripts/own_embedding.py"


rule own_sheet:
    input:
        models=[OWN_FIT / "model.npz"],
        stability=finding("stability.csv"),
        score=OWN_FIT / "score.csv",
        datasets=[OWN_DATASET],
        effects=OWN_EFFECTS,
    output:
        pictures=multiext(str(OWN / "traversals"), ".png", ".pdf"),
    log:
        LOGS / "sheet.log",
    conda:
        ENVIRONMENT
    params:
        task=task("traversals", own_sheet_settings),
    script:
        "../scripts/traversals.py"


rule animations:
    input:
        dataset=OWN_DATASET,
        model=OWN_FIT / "model.npz",
        stability=finding("stability.csv"),
    output:
        directory(OWN / "animations"),
    log:
        LOGS / "animations.log",
    conda:
        ENVIRONMENT
    params:
        task=task("animations", lambda wildcards: {"names": CONFIG.names}),
    script:
        "../scripts/animations.py"


rule findings:
    input:
        dataset=OWN_DATASET,
        model=OWN_FIT / "model.npz",
        metadata=OWN_FIT / "cache/metadata.npz",
        coordinates=OWN_FIT / "cache/embedding.npy",
        stability=finding("stability.csv"),
        covariates=finding("covariates.json"),
        effects=OWN_EFFECTS,
    output:
        table=OWN / "transformations.csv",
        stability=OWN / "stability.csv",
        covariates=OWN / "covariates.csv",
        pictures=[OWN / f"{name}.{kind}" for name in FINDINGS for kind in ("png", "pdf")],
    log:
        LOGS / "findings.log",
    conda:
        ENVIRONMENT
    params:
        task=task("findings", look_settings),
    script:
        "../scripts/findings.py"


rule explorer:
    input:
        dataset=OWN_DATASET,
        model=OWN / "model.npz",
        metadata=OWN_FIT / "cache/metadata.npz",
        coordinates=OWN_FIT / "cache/embedding.npy",
        stability=finding("stability.csv"),
        covariates=finding("covariates.json"),
        effects=OWN_EFFECTS,
        span=OWN_FIT / "span.npz",
        score=OWN_FIT / "score.csv",
    output:
        OWN / "explorer.html",
    log:
        LOGS / "explorer.log",
    priority: 10
    conda:
        ENVIRONMENT
    params:
        task=task("explorer", explorer_settings),
    script:
        "../scripts/explorer.py"


if APART:

    rule publish:
        """The model under the user's names."""
        input:
            model=OWN_FIT / "model.npz",
            stability=finding("stability.csv"),
            copied=[OWN_FIT / "score.csv", OWN_FIT / "settings.json"],
        output:
            model=OWN / "model.npz",
            copies=[OWN / "score.csv", OWN / "settings.json"],
        log:
            LOGS / "publish.log",
        conda:
            ENVIRONMENT
        params:
            task=task("publish", lambda wildcards: {"names": CONFIG.names}),
        script:
            "../scripts/publish.py"


rule dictionary:
    input:
        dataset=OWN_DATASET,
    output:
        model=OWN / "dictionary.npz",
        picture=OWN / "dictionary.png",
    log:
        LOGS / "dictionary.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    params:
        task=task("dictionary", lambda wildcards: CONFIG.dictionary.model_dump()),
    script:
        "../scripts/dictionary.py"


rule apply:
    input:
        [] if CONFIG.model else OWN / "model.npz",
    output:
        directory(APPLIED),
    log:
        LOGS / "apply.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    params:
        task=task("apply", apply_settings),
    script:
        "../scripts/apply.py"
