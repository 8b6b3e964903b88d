# PCA and InfoGAN: Figures 4 and 7.


rule infogan:
    input:
        dataset=DATASET,
    output:
        CACHE / "infogan-{seed}.npz",
    log:
        LOGS / "infogan/{dataset}-{seed}.log",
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
