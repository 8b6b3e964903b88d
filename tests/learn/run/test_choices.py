"""A mistake in what to show is told before the fit."""

import re
from pathlib import Path

import numpy as np
import pytest
from liefit.learn.run.choices import WARP_WORDS
from liefit.learn.warp import names


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--show 3", "Give a number from 0 to 2"),
        ("--show smile", "'smile' names no transformation"),
        ("--show smile --name 1=frown", "'smile' names no transformation"),
        ("--show smile --set estimator=transformation", "'smile' names no transformation"),
        ("--name 9=smile", "'9' names no transformation"),
        ("--example nobody.png", "the example 'nobody.png' names 0 items"),
    ],
)
def test_a_wrong_choice_is_refused_before_the_fit(command, blobs, flags, cause):
    np.save("blobs.npy", blobs[:40])
    assert cause in command(f"learn blobs.npy -k 3 --out found {flags}", fails=True)
    assert list(Path("found").rglob("dataset.npz"))
    assert not list(Path("found").rglob("span.npz"))


def test_no_name_that_a_warp_can_give_is_refused():
    source = Path(names.__file__).read_text("utf-8")
    titles = re.findall(r'\("(\w+)[\w ]*", "[\w ]+", "[\w ]+"\)', source)
    assert len(titles) > 20
    assert {*titles, *names.UNNAMED.values()} <= set(WARP_WORDS)
