"""Figures, each with the table behind it."""


rule traversals:
    input:
        unpack(sheet_inputs),
    output:
        pictures=pictures("{figure}"),
        table=TABLES / "{figure}.csv",
    log:
        LOGS / "figures/{figure}.log",
    conda:
        ENVIRONMENT
    priority: figure2_first
    wildcard_constraints:
        figure=one_of(CONFIG.figures),
    params:
        task=task("traversals", figure_settings),
    script:
        "../scripts/traversals.py"
