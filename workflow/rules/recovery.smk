# Known generators: Figure 1, its ingredients, and curved manifolds.


rule recover:
    """Times are CPU seconds on one thread, so these jobs may share the machine."""
    input:
        dataset=lambda wildcards: filled(DATASET, dataset=CONFIG.recovery.dataset),
    output:
        table=STUDIES / "recovery-{seed}.csv",
    log:
        LOGS / "recover/{seed}.log",
    priority: LONG
    conda:
        ENVIRONMENT
    params:
        task=task("recover", recovery_settings()),
    script:
        "../scripts/recover.py"


rule figure1:
    input:
        lambda wildcards: [
            STUDIES / f"recovery-{FRESH_SEED + i}.csv" for i in range(CONFIG.recovery.n_subsets)
        ],
    output:
        pictures=pictures("figure1", "recovery"),
        table=table("figure1", "recovery"),
    log:
        LOGS / "figures/figure1.log",
    conda:
        ENVIRONMENT
    params:
        task=task("recovery_figure"),
    script:
        "../scripts/recovery_figure.py"


rule ingredients:
    input:
        dataset=lambda wildcards: filled(DATASET, dataset=CONFIG.recovery.dataset),
    output:
        table=STUDIES / "ingredients-{study}.csv",
    log:
        LOGS / "ingredients/{study}.log",
    conda:
        ENVIRONMENT
    params:
        task=task("ingredients", recovery_settings(seed=FRESH_SEED)),
    script:
        "../scripts/ingredients.py"


rule ingredients_figure:
    input:
        expand(
            STUDIES / "ingredients-{study}.csv",
            study=("samples", "noise", "three", "hard", "equal", "other"),
        ),
    output:
        pictures=pictures("recovery_ingredients", "ingredients"),
        table=table("recovery_ingredients", "ingredients"),
    log:
        LOGS / "figures/recovery_ingredients.log",
    conda:
        ENVIRONMENT
    params:
        task=task("recovery_figure"),
    script:
        "../scripts/recovery_figure.py"


rule tuning:
    input:
        dataset=lambda wildcards: filled(DATASET, dataset=CONFIG.recovery.dataset),
    output:
        table=TABLES / "tuning.csv",
    log:
        LOGS / "tuning.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    params:
        task=task("tuning", recovery_settings(seed=CONFIG.seed + 100)),
    script:
        "../scripts/tuning.py"


rule manifolds:
    output:
        pictures=pictures("kernel_fields", "fields"),
        table=table("kernel_fields", "fields"),
        two_body=table("two_body", "two_body"),
    log:
        LOGS / "manifolds.log",
    conda:
        ENVIRONMENT
    params:
        task=task("manifolds", lambda wildcards: {"seed": CONFIG.seed}),
    script:
        "../scripts/manifolds.py"


rule regime:
    input:
        dataset=lambda wildcards: filled(DATASET, dataset=CONFIG.recovery.dataset),
    output:
        table=STUDIES / "regime-{varied}.csv",
    log:
        LOGS / "regime/{varied}.log",
    conda:
        ENVIRONMENT
    params:
        task=task("regimes", recovery_settings(seed=FRESH_SEED)),
    script:
        "../scripts/regimes.py"


rule regimes_figure:
    input:
        expand(STUDIES / "regime-{varied}.csv", varied=("reach", "faces", "epochs", "anchors")),
    output:
        pictures=multiext(str(FIGURES / "recovery_regimes"), ".png", ".pdf"),
        table=TABLES / "recovery_regimes.csv",
    log:
        LOGS / "figures/recovery_regimes.log",
    conda:
        ENVIRONMENT
    params:
        task=task("study_figure"),
    script:
        "../scripts/study_figure.py"
