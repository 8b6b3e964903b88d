# What the user's own data gets, beyond its fit.


use rule effects as own_effects with:
    input:
        dataset=OWN / "cache/dataset.npz",
        model=OWN / "model.npz",
        probe=[],
    output:
        table=OWN / "effects.csv",
    log:
        LOGS / "effects.log",


rule own_sheet:
    input:
        model=OWN / "model.npz",
        score=OWN / "score.csv",
        datasets=[OWN / "cache/dataset.npz"],
        effects=[OWN / "effects.csv"],
    output:
        pictures=multiext(str(OWN / "traversals"), ".png", ".pdf"),
    log:
        LOGS / "sheet.log",
    conda:
        ENVIRONMENT
    params:
        task=task("traversals", lambda wildcards: Figure(fit="own", n_rows=8).model_dump()),
    script:
        "../scripts/traversals.py"


rule own_embedding:
    input:
        dataset=OWN / "cache/dataset.npz",
        model=OWN / "model.npz",
    output:
        table=OWN / "embedding.csv",
        coordinates=OWN / "cache/embedding.npy",
    log:
        LOGS / "embedding.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    params:
        task=task("own_embedding"),
    script:
        "../scripts/own_embedding.py"


rule animations:
    input:
        dataset=OWN / "cache/dataset.npz",
        model=OWN / "model.npz",
    output:
        directory(OWN / "animations"),
    log:
        LOGS / "animations.log",
    conda:
        ENVIRONMENT
    params:
        task=task("animations"),
    script:
        "../scripts/animations.py"


rule explorer:
    input:
        dataset=OWN / "cache/dataset.npz",
        model=OWN / "model.npz",
        span=OWN / "span.npz",
        score=OWN / "score.csv",
        effects=OWN / "effects.csv",
        coordinates=OWN / "cache/embedding.npy",
    output:
        OWN / "explorer.html",
    log:
        LOGS / "explorer.log",
    conda:
        ENVIRONMENT
    params:
        task=task("explorer"),
    script:
        "../scripts/explorer.py"


rule dictionary:
    input:
        dataset=OWN / "cache/dataset.npz",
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
