# A target for each figure, under its name.

NAMED = {path.stem: path for path in (*FIGURES_OF_FITS, *RECOVERY, *MANIFOLDS, *SPARSE)}

for figure, path in NAMED.items():
    if not workflow.is_rule(figure):

        rule:
            name:
                figure
            input:
                path,


MADE = [str(path.relative_to(CUSTOM)) for path in CUSTOM_RESULTS]
records.note(
    {
        "plan": {
            "made": MADE,
            "left_out": LEFT_OUT,
            "figures": sorted([*NAMED, "leaves", "alignment"]),
        }
    }
)
