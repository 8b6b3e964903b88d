# Known generators: Figure 1, its ingredients, and curved manifolds.


rule recover:
    """Times are CPU seconds on one thread, so these jobs may share the machine."""
    input:
        dataset=recovery_faces,
        task=task("recover", recovery_settings(), STUDYING),
    output:
        table=STUDIES / "recovery-{seed}.csv",
    log:
        LOGS / "recover/{seed}.log",
    priority: LONG
    conda:
        ENVIRONMENT
    script:
        "../scripts/recover.py"


rule figure1:
    input:
        tables=lambda wildcards: studies("recovery", subset_seeds()),
        task=plot("figure1", "recovery.figure1"),
    output:
        pictures=pictures("figure1", "recovery"),
        table=table("figure1", "recovery"),
    log:
        LOGS / "figures/figure1.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/study_figure.py"


rule ingredients:
    input:
        dataset=recovery_faces,
        task=task("ingredients", recovery_settings(seed=FRESH_SEED), STUDYING),
    output:
        table=STUDIES / "ingredients-{study}.csv",
    log:
        LOGS / "ingredients/{study}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/ingredients.py"


use rule figure1 as ingredients_figure with:
    input:
        tables=studies("ingredients", ("samples", "noise", "three", "hard", "equal", "other")),
        task=plot("ingredients_figure", "recovery.ingredients"),
    output:
        pictures=pictures("recovery_ingredients", "ingredients"),
        table=table("recovery_ingredients", "ingredients"),
    log:
        LOGS / "figures/recovery_ingredients.log",


rule tuning:
    input:
        dataset=recovery_faces,
        task=task("tuning", recovery_settings(seed=CONFIG.seed + 100), STUDYING),
    output:
        table=TABLES / "tuning.csv",
    log:
        LOGS / "tuning.log",
    conda:
        ENVIRONMENT
    threads: THREADS
    script:
        "../scripts/tuning.py"


rule manifolds:
    input:
        task=task("manifolds", {"seed": CONFIG.seed}),
    output:
        pictures=pictures("kernel_fields", "fields"),
        table=table("kernel_fields", "fields"),
        two_body=table("two_body", "two_body"),
    log:
        LOGS / "manifolds.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/manifolds.py"


rule regime:
    input:
        dataset=recovery_faces,
        task=task("regime", recovery_settings(seed=FRESH_SEED), STUDYING),
    output:
        table=STUDIES / "regime-{varied}.csv",
    log:
        LOGS / "regime/{varied}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/regime.py"


use rule figure1 as regimes_figure with:
    input:
        tables=studies("regime", ("reach", "faces", "epochs", "anchors")),
        task=plot("regimes_figure", "recovery.regimes"),
    output:
        pictures=multiext(str(FIGURES / "recovery_regimes"), ".png", ".pdf"),
        table=TABLES / "recovery_regimes.csv",
    log:
        LOGS / "figures/recovery_regimes.log",
