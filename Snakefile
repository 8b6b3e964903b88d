# liefit's workflow. `snakemake --cores 8` makes every figure; config.yaml has the settings.


configfile: workflow.source_path("config.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/setup.smk"
include: "workflow/rules/paths.smk"
include: "workflow/rules/settings.smk"
include: "workflow/rules/reruns.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/recovery.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/sparse.smk"
include: "workflow/rules/alignment.smk"
include: "workflow/rules/custom.smk"
include: "workflow/rules/benchmarks.smk"


rule all:
    default_target: True
    input:
        EVERYTHING,


rule digits:
    input:
        figures("figure2"),


rule recovery:
    input:
        RECOVERY,
        MANIFOLDS,


rule sparse:
    input:
        SPARSE,


rule variants:
    input:
        figures(*(name for names in CONFIG.variants.values() for name in names)),


rule augmentation:
    input:
        figures("augmentation"),


rule regimes:
    input:
        figures("recovery_regimes"),


rule benchmark:
    input:
        TIMINGS,


rule scaling:
    input:
        figures("scaling"),


include: "workflow/rules/named.smk"


onstart:
    take_folder()


onerror:
    arguments.cancel_timers()


onsuccess:
    arguments.cancel_timers()
    print(closing_message(), file=sys.stderr)
