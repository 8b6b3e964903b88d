"""The tutorial's commands, and the verbs that run the workflow."""

import re
import shlex
import shutil
from pathlib import Path

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.io.prepared import Prepared
from PIL import Image

TUTORIAL = (Path(__file__).parents[2] / "docs/own-data.md").read_text("utf-8")
LEARN = shlex.split("learn photos --metadata photos.csv --out found")


def as_picture(image):
    return Image.fromarray(np.round(255 * image).astype(np.uint8))


@pytest.fixture(scope="module")
def followed(new_workplace, blobs):
    workplace = new_workplace()
    for folder in ("photos", "new"):
        (workplace.folder / folder).mkdir()
    for index, image in enumerate(blobs[:260]):
        as_picture(image).save(workplace.folder / f"photos/{index}.png")
    as_picture(blobs[300]).resize((44, 40)).save(workplace.folder / "new/a.png")
    rightward = blobs.sum(axis=1) @ np.arange(11) / blobs.sum(axis=(1, 2))
    table = pd.DataFrame(
        {"file": [f"{i}.png" for i in range(260)], "Smiling": np.sign(rightward[:260] - 5)}
    )
    table.to_csv(workplace.folder / "photos.csv", index=False)
    lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", TUTORIAL)).splitlines()
    workplace.said = [workplace.liefit(*shlex.split(line)[1:]) for line in lines]
    return workplace


def test_learning_says_what_it_found_and_where(followed):
    for words in ("follows Smiling", "The data supports", "explorer.html"):
        assert words in followed.said[0]
    assert "Step: fit" in (followed.folder / "found/logs/run.log").read_text()
    model = liefit.load(followed.folder / "found/model.npz")
    assert list(pd.read_csv(followed.folder / "found/stability.csv").name) == model.names_


def test_the_stability_is_the_librarys(followed):
    work = followed.folder / "found/work/custom/photos"
    dataset = Prepared.read(work / "cache/dataset.npz")
    model = liefit.load(work / "model.npz")
    expected = liefit.stability(model, dataset.images[: dataset.n_train])
    written = pd.read_csv(followed.folder / "found/stability.csv")
    columns = ["first_half", "second_half", "between_halves"]
    np.testing.assert_allclose(written[columns], expected[columns], atol=0.02)


def test_the_edits_are_the_librarys(followed, monkeypatch):
    monkeypatch.chdir(followed.folder)
    model = liefit.load("smile.npz")
    image = np.asarray(Image.open("new/a.png"))[None]
    for folder, expected in {
        "edited": model.move(image, {0: 1.5, 3: -2}),
        "plain": model.normalize(image),
        "smiling": model.apply(image, "smile", 2.5),
    }.items():
        np.testing.assert_allclose(Image.open(f"{folder}/a.png"), expected[0], atol=1)
    exec(re.search(r"(?s)```python\n(.*?)```", TUTORIAL)[1], names := {})
    assert names["varied"].size == (44, 40)


def test_names_colours_and_metadata_refit_nothing(followed):
    assert "Nothing to do" in followed.liefit(*LEARN, "-n")
    plan = followed.liefit(*LEARN, "-n", "--name", "0=mine", "--set", "colours=[red]")
    assert "1 job would run: report" in plan
    assert not re.search(r"\b(fit|check)\b", plan)
    assert not re.search(r"\bfit\b", followed.liefit(*LEARN, "-n", "--set", "classes=[Smiling]"))


def test_the_user_chooses_axes_examples_and_titles(followed):
    shutil.copytree(followed.folder / "found", chosen := followed.folder / "chosen")
    asked = (
        "--name",
        "3=mine",
        "--show",
        "mine",
        "--show",
        "0",
        "--example",
        "7.png",
        "--named-columns",
    )
    assert "Ran 1 job " in followed.liefit(*LEARN[:-1], "chosen", *asked)
    sheet = Image.open(chosen / "traversals.png")
    assert sheet.width > 2 * 5 * 128
    assert sheet.height < 400
    about = pd.read_csv(chosen / "transformations.csv").query("name.str.contains('…')").iloc[0]
    table = pd.read_csv(chosen / "embedding.csv")
    title = f"{about.transformation}: {about['name']}"
    np.testing.assert_allclose(
        table[f"{title}, in {about.unit}"], table[title] * about.deviation, rtol=1e-3
    )


def test_learning_knows_its_cause_from_any_folder_and_needs_no_snakemake(followed):
    assert not (followed.folder / "found/.snakemake").exists()
    again = ("learn", "../photos", "--metadata", "../photos.csv", "--out", "../found")
    assert "Everything was up to date" in followed.liefit(*again, cwd="new")
    image = (followed.folder / "photos/7.png").rename(followed.folder / "7.png")
    plan = followed.liefit(*again, "-n", cwd="new")
    image.rename(followed.folder / "photos/7.png")
    assert "the data of" in plan


def test_a_stopped_run_goes_on_after_its_last_whole_step(followed):
    fitted = followed.folder / "found/work/custom/photos/model.npz"
    before = fitted.stat().st_mtime_ns
    (followed.folder / "found/.records/step-measure.json").unlink()  # as a kill leaves it
    assert "Ran 1 job " in followed.liefit(*LEARN)
    assert fitted.stat().st_mtime_ns == before


def test_the_workflow_and_the_command_share_one_cache(followed):
    home = followed.folder
    shutil.copytree(home / "found", shared := home / "shared")
    fitted = shared / "work/custom/photos/model.npz"
    before = fitted.stat().st_mtime_ns
    said = followed.liefit(*LEARN[:-1], "shared", "--name", "0=mine", "--set", "shards=2")
    assert "Ran 1 job " in said
    assert "mine" in liefit.load(shared / "model.npz").names_
    assert fitted.stat().st_mtime_ns == before
    assert "Ran 1 job " in followed.liefit(*LEARN[:-1], "shared")
    given = [f"images={home}/photos", f"metadata={home}/photos.csv", f"out={shared}"]
    given = ["--directory", "new", "--config", *given, "estimator=auto"]
    assert followed.pending(*given) == []
    assert followed.pending(*given, "names={0: mine}") == ["learn"]


def test_given_pairs_are_learned_from_before_to_after(followed, blobs):
    (folder := followed.folder / "2024_01_05").mkdir()
    for index, image in enumerate(blobs[:30]):
        as_picture(image).save(folder / f"a{index}.png")
        as_picture(0.7 * np.roll(image, -1, axis=1) + 0.3 * image).save(folder / f"b{index}.png")
    (followed.folder / "pairs.csv").write_text(
        "before,after\n" + "".join(f"a{i}.png,b{i}.png\n" for i in range(30))
    )
    settings = [
        "images=2024_01_05",
        "name=007",
        "pairs=pairs.csv",
        "estimator=warp",
        "fit={n_transformations: 1}",
    ]
    said = followed.run("--config", *settings, "findings=false")
    assert "Only 25 pairs" in said
    assert liefit.load(followed.folder / "results/custom/007/model.npz").names_ == [
        "shift (right … left)"
    ]


def test_a_failure_prints_its_cause(followed):
    (followed.folder / "broken").mkdir()
    (followed.folder / "broken/a.png").write_text("junk")
    assert "cannot read a.png" in followed.liefit("learn", "broken", fails=True)
    through_snakemake = followed.liefit("learn", "broken", "--set", "shards=2", fails=True)
    assert "cannot read a.png" in through_snakemake
    assert "did you mean 'seed'" in followed.liefit("figures", "--set", "sead=1", fails=True)
    assert "did you mean 'penalty'" in followed.liefit(*LEARN, "--set", "fit.penalti=1", fails=True)
    assert "figure9. There are: " in followed.liefit("figures", "figure9", fails=True)


def test_a_dry_run_names_the_change_the_jobs_and_their_time(finished):
    change = ("--configfile", "quick.yaml", "-n", "--set", "fits.digits.penalty=0.5")
    plan = finished.liefit("figures", "figure2", *change)
    assert "fits.digits.penalty: auto → 0.5" in plan
    assert re.search(r"jobs would run: .*fit.*traversals.*\n.* s last time", plan)
    kept = finished.liefit("figures", "figure2", *change, "--as", "low")
    assert "Changed" not in kept
    assert "prepare" not in kept


def test_a_dotted_key_gets_a_message_from_snakemake(new_workplace):
    said = new_workplace().run("--config", "fits.digits.penalty=0.5", fails=True)
    assert """--config 'fits={"digits": {"penalty": "0.5"}}'""" in said
    assert "Traceback" not in said


def test_a_profile_keeps_what_the_command_line_does_not_name(finished):
    (profile := finished.folder / "site").mkdir()
    (profile / "config.yaml").write_text("config: [shards=2]\nset-resources: {fit: {gpu: 1}}")
    plan = finished.run(
        "figure2",
        "-n",
        "--profile",
        "site",
        "--set-resources",
        "fit:runtime=77",
        "--config",
        "seed=1",
    )
    assert "1of2" in plan
    assert re.search(r"resources: (?=.*gpu=1)(?=.*runtime=77)", plan)
