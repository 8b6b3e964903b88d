# PCA and InfoGAN, for Figures 4 and 7; and the network that judges augmentation.


rule infogan:
    input:
        dataset=DATASET,
        task=task("infogan", lambda wildcards: {"n_steps": CONFIG.infogan.n_steps}, STUDYING),
    output:
        CACHE / "infogan-{seed}.npz",
    log:
        LOGS / "infogan/{dataset}-{seed}.log",
    priority: LONG
    conda:
        ENVIRONMENT
    script:
        "../scripts/infogan.py"


rule identity:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
        gans=lambda wildcards: gans_of(wildcards.fit),
        task=task("identity", {"strength": 2}, STUDYING),
    output:
        table=FIT / "identity.csv",
    log:
        LOGS / "identity/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/identity.py"


rule baselines_figure:
    input:
        unpack(of_figure(model="model.npz", table="identity.csv")),
        gans=lambda wildcards: gans_of(CONFIG.figures[wildcards.figure].fit),
        task=task("baselines_figure", figure_settings),
    output:
        pictures=pictures("{figure}", "baselines"),
        table=table("{figure}", "baselines"),
    log:
        LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(of_kind("baselines", "infogan")),
    conda:
        ENVIRONMENT
    script:
        "../scripts/baselines_figure.py"


rule network:
    input:
        dataset=DATASET,
        model=FIT / "model.npz",
        task=task("network", part_of("augmentation", "n_labelled", "n_seeds", "n_steps"), STUDYING),
    output:
        table=FIT / "augmentation.csv",
    log:
        LOGS / "network/{dataset}-{fit}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/network.py"


use rule figure1 as augmentation_figure with:
    input:
        tables=lambda wildcards: [of_fit(f, "augmentation.csv") for f in CONFIG.augmentation.fits],
        task=plot("augmentation_figure", "comparisons.augmentation"),
    output:
        pictures=multiext(str(FIGURES / "augmentation"), ".png", ".pdf"),
        table=TABLES / "augmentation.csv",
    log:
        LOGS / "figures/augmentation.log",
