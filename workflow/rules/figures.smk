"""Figures, each with the table behind it."""


def sheet_inputs(wildcards):
    figure = CONFIG.figures[wildcards.figure]
    shown = [CONFIG.fits[figure.fit].dataset, *filter(None, [figure.also])]
    return {
        "model": of_fit(figure.fit, "model.npz"),
        "score": of_fit(figure.fit, "score.csv"),
        "datasets": expand(DATASET, dataset=shown),
        "effects": [of_fit(figure.fit, f"effects-{name}.csv") for name in shown],
    }


def figure_settings(wildcards):
    return CONFIG.figures[wildcards.figure].model_dump()


rule traversals:
    input:
        unpack(sheet_inputs),
    output:
        pictures=pictures("{figure}"),
        table=TABLES + "/{figure}.csv",
    log:
        LOGS + "/figures/{figure}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    wildcard_constraints:
        figure=one_of(CONFIG.figures),
    params:
        task=task("traversals", figure_settings),
    script:
        "../scripts/traversals.py"
