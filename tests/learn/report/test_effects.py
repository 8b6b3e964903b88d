import pandas as pd
from liefit_workflow.studies.panels import clearest, effect_titles


def test_a_title_names_a_larger_effect_beside_the_one_asked_for():
    table = pd.DataFrame(
        [
            (0, "sharpness", 0.5, 0.9, 0.06),
            (0, "contrast", -2.0, 1.0, 0.94),
            (1, "smile", 1.0, 1.0, 1.0),
            (2, "contrast", 0.3, 0.5, 1.0),
        ],
        columns=["transformation", "measure", "effect", "consistency", "purity"],
    )
    assert effect_titles(table, clearest(table, ["sharpness", "smile"])) == [
        "0: sharpness\n+0.5 σ in 90%\nwith contrast -2.0 σ",
        "1: smile\n+1.0 σ in 100%",
        "2: mixed\ncontrast +0.3 σ in 50%",
    ]
