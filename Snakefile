"""liefit's workflow. `snakemake --cores 8` makes every figure; config.yaml has the settings."""


configfile: workflow.source_path("config.yaml")


include: "workflow/rules/setup.smk"
include: "workflow/rules/paths.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/benchmarks.smk"


rule all:
    default_target: True
    input:
        figures(*CONFIG.figures),


rule digits:
    input:
        figures("figure2"),


rule benchmark:
    input:
        f"{TABLES}/speed.csv",
