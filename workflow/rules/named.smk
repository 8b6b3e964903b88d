# A target for each figure, under its name.

NAMED = {path.stem: path for path in (*FIGURES_OF_FITS, *RECOVERY, *MANIFOLDS, *SPARSE)}

for figure, path in NAMED.items():
    if not workflow.is_rule(figure):

        rule:
            name:
                figure
            input:
                path,


# The command `liefit` ends with these.
OVERVIEW = {
    "results": CUSTOM_RESULTS,
    "left_out": LEFT_OUT,
    "figures": sorted([*NAMED, "leaves", "alignment"]),
}
logger.info("The config is checked.", extra={"overview": OVERVIEW})
