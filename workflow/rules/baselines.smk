# PCA and InfoGAN, for Figures 4 and 7; and the network that judges augmentation.


rule infogan:
    input:
        dataset=DATASET,
    output:
        CACHE / "infogan-{seed}.npz",
    log:
        LOGS / "infogan/{dataset}-{seed}.log",
    priority: LONG
    conda:
        ENVIRONMENT
    params:
        task=task("infogan", lambda wildcards: {"n_steps": CONFIG.infogan.n_steps}),
    script:
        "../scripts/infogan.py"


rule identity:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
        gans=lambda wildcards: gans_of(wildcards.fit),
    output:
        table=FIT / "identity.csv",
    log:
        LOGS / "identity/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    params:
        task=task("identity", lambda wildcards: {"strength": 2}),
    script:
        "../scripts/identity.py"


rule baselines_figure:
    input:
        unpack(of_figure(model="model.npz", table="identity.csv")),
        gans=lambda wildcards: gans_of(CONFIG.figures[wildcards.figure].fit),
    output:
        pictures=pictures("{figure}", "baselines"),
        table=table("{figure}", "baselines"),
    log:
        LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(of_kind("baselines", "infogan")),
    conda:
        ENVIRONMENT
    params:
        task=task("baselines_figure", figure_settings),
    script:
        "../scripts/baselines_figure.py"


rule network:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
    output:
        table=FIT / "augmentation.csv",
    log:
        LOGS / "network/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    params:
        task=task(
            "augmentation", lambda wildcards: CONFIG.augmentation.model_dump(exclude={"fits"})
        ),
    script:
        "../scripts/augmentation.py"


rule augmentation_figure:
    input:
        lambda wildcards: [of_fit(fit, "augmentation.csv") for fit in CONFIG.augmentation.fits],
    output:
        pictures=multiext(str(FIGURES / "augmentation"), ".png", ".pdf"),
        table=TABLES / "augmentation.csv",
    log:
        LOGS / "figures/augmentation.log",
    conda:
        ENVIRONMENT
    params:
        task=task("study_figure"),
    script:
        "../scripts/study_figure.py"
