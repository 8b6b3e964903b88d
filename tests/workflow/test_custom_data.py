"""The workflow on a user's folder."""

import json
import os
import shutil

import liefit
import numpy as np
import pandas as pd
import pytest
from liefit.io.prepared import Prepared
from PIL import Image
from sklearn.base import clone

ODD = "=1+1 <img src=x onerror=alert(1)> $x_{.png"
FOLDER = "my {café's}/photos"
OWN = ("--config", f"images={FOLDER}", "fit={n_transformations: 2}")


@pytest.fixture(scope="module")
def own(new_workplace, blobs):
    workplace = new_workplace()
    for index, image in enumerate(blobs[:240]):
        path = workplace.folder / FOLDER / (f"{'ab'[index % 2]}/{index}.png" if index else ODD)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.round(255 * image).astype(np.uint8)).save(path)
    workplace.output = workplace.run(*OWN, "dictionary={n_atoms: 8}")
    workplace.results = workplace.folder / "results/custom/photos"
    return workplace


def test_it_ends_with_the_results_and_a_verdict(own):
    assert "fixed directions explain" in own.output
    assert not (own.folder / "results/figures").exists()
    assert Image.open(own.results / "animations/transformation-1.gif").n_frames > 10
    assert liefit.load(own.results / "dictionary.npz").components_.shape == (8, 64)


def test_names_and_labels_travel_with_the_items_as_text(own):
    table = pd.read_csv(own.results / "embedding.csv", keep_default_na=False)
    data = liefit.read_dataset(own.folder / FOLDER)
    assert list(table.name) == [f"'{ODD}", *data.names[1:]]
    assert list(table.label) == data.labels
    expected = liefit.load(own.results / "model.npz").embed(data)
    np.testing.assert_allclose(table.filter(like="transformation"), expected, atol=1e-3)


def test_the_model_is_the_estimators(own):
    model = liefit.load(own.results / "model.npz")
    images = liefit.read_images(own.folder / FOLDER)
    places = np.load(own.results / "cache/dataset.npz")["places"][
        : model.model_.provenance["n_samples"]
    ]
    again = liefit.TransformationLearner(2).fit(images[places])
    np.testing.assert_allclose(again.tangents(images), model.tangents(images), atol=2e-3)


def test_the_settings_are_those_of_the_model(own):
    assert json.loads((own.results / "settings.json").read_text())["disentangle"] == "svd"
    assert "fixed directions explain" in (own.results / "explorer.html").read_text()


def test_content_reruns_the_fit_and_dates_do_not(own):
    image = own.folder / FOLDER / "b/1.png"
    original = image.read_bytes()
    image.touch()
    image.with_name("notes.txt").write_text("a note")
    assert own.pending(*OWN) == []
    shutil.copy(image.with_name("3.png"), image)
    os.utime(image, (0, 0))
    assert own.pending(*OWN) == ["learn", "read_images"]
    image.write_bytes(original)


def test_a_second_folder_of_the_same_name_is_refused(own):
    shutil.copytree(own.folder / FOLDER, own.folder / "photos")
    assert "name=" in own.run("--config", "images=photos", fails=True)


def test_a_saved_model_moves_new_images_under_their_names(own):
    (own.folder / "new/sub").mkdir(parents=True)
    Image.open(own.folder / FOLDER / "b/1.png").resize((22, 20)).convert("RGB").save(
        own.folder / "new/sub/x.PNG"
    )
    own.run(
        "--config",
        f"model={own.results / 'model.npz'}",
        "apply_to=new",
        "transformation=1",
        "strength=-2",
    )
    model = liefit.load(own.results / "model.npz")
    moved = liefit.read_dataset(own.folder / "results/custom/new/applied/new-k1-by-2")
    assert moved.names == ["sub/x.PNG"]
    expected = model.apply(liefit.read_images(own.folder / "new", like=model), 1, -2)
    np.testing.assert_allclose(moved.images, expected, atol=1 / 255)


def test_bad_input_gets_a_message_and_no_traceback(own):
    (own.folder / "empty").mkdir()
    np.save(own.folder / "objects.npy", np.array([None, 1]))
    for settings, cause in (
        (["images=empty"], "holds no images"),
        (["images=objects.npy"], "Python objects"),
        (["model=objects.npy", "apply_to=empty"], "damaged"),
    ):
        output = own.run("--config", *settings, fails=True)
        assert cause in output
        assert "Traceback" not in output


def test_a_further_dataset_in_shards_gives_the_estimators_model(new_workplace, blobs):
    """Its images are one pixel wide, which every rule up to the figure must bear."""
    workplace = new_workplace()
    np.save(workplace.folder / "thin.npy", blobs[:240, :, 4:5])
    entries = ["datasets={thin: {source: thin.npy}}", "figures={thin: {fit: thin}}"]
    entries.append("fits={thin: {dataset: thin, n_transformations: 2}}")
    workplace.run("thin", "--config", "shards=2", *entries)
    model = liefit.load(workplace.folder / "results/thin/thin/model.npz")
    dataset = Prepared.read(workplace.folder / "results/thin/cache/dataset.npz")
    again = clone(model).fit(dataset.floats(slice(dataset.n_train)))
    x = dataset.held_out()
    np.testing.assert_allclose(again.tangents(x), model.tangents(x), atol=2e-3)
    effects = pd.read_csv(workplace.folder / "results/tables/thin.csv").set_index("measure")
    assert effects.effect["downward"].notna().all()
