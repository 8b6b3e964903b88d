import multiprocessing
import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pytest
from liefit import Augment, backend
from PIL import Image
from scipy.ndimage import center_of_mass, zoom


@pytest.fixture(scope="module")
def photo(photos):
    return np.round(255 * zoom(photos[0], (3, 3, 1))).astype(np.uint8)


@pytest.mark.parametrize(
    ("put", "back"),
    [
        (Image.fromarray, np.asarray),
        (lambda x: x.transpose(2, 0, 1), lambda x: x.transpose(1, 2, 0)),
        (lambda x: x.astype(np.uint16) * 257, lambda x: x / 257),
        (lambda x: x / np.float32(255), lambda x: x * 255),
        (lambda x: (x / 255).astype(np.float16), lambda x: x * 255),
    ],
)
def test_every_form_gives_the_same_picture_in_that_form(planted, photo, put, back):
    expected = Augment(planted, random_state=1)(photo)
    given = put(photo)
    result = Augment(planted, random_state=1)(given)
    assert type(result) is type(given)
    assert (np.shape(result), np.asarray(result).dtype) == (
        np.shape(given),
        np.asarray(given).dtype,
    )
    assert np.abs(expected.astype(int) - photo).max() > 5
    np.testing.assert_allclose(back(result), expected, atol=1)


def test_masks_and_keypoints_keep_step(planted):
    y, x = np.indices((96, 120))
    spot = np.exp(-((y - 10) ** 2 + (x - 50) ** 2) / 8).astype(np.float32)
    mask = Image.fromarray((spot > 0.2).astype(np.uint8))
    augment = Augment(planted, {"slant": 9}, random_state=4)
    result = augment(image=spot, mask=mask, keypoints=[(50, 10, "nose")], label=4)
    ((across, down, name),) = result["keypoints"]
    assert (name, result["label"]) == ("nose", 4)
    assert abs(across - 50) > 1
    np.testing.assert_allclose(center_of_mass(result["image"]), (down, across), atol=0.2)
    np.testing.assert_allclose(center_of_mass(np.asarray(result["mask"])), (down, across), atol=0.6)


def test_draws_have_their_own_strengths_within_the_clean_range(planted):
    augment = Augment(planted, [0.5, 9], p=0.5, random_state=0)
    draws = np.array([augment._draw() for _ in range(2000)])
    used = draws[draws.any(axis=1)]
    assert len(used) == pytest.approx(1000, abs=80)
    assert used[:, 0].std() == pytest.approx(0.5, abs=0.04)
    assert 2.4 < np.abs(used[:, 1]).max() <= 2.5


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("seed", [None, 5])
def test_workers_and_epochs_differ_and_a_seed_repeats_them(planted, photo, seed, monkeypatch):
    monkeypatch.setattr(backend, "_cupy", lambda: pytest.fail("asked for CuPy"))
    context = multiprocessing.get_context("fork")

    def run():
        augment = Augment(planted, random_state=seed)
        results = []
        for _ in range(4):
            receiver, sender = context.Pipe(duplex=False)
            worker = context.Process(target=lambda to=sender: to.send(augment(photo).tobytes()))
            worker.start()
            sender.close()
            results.append(receiver.recv())
            worker.join()
        return results

    first = run()
    assert len(set(first)) == 4
    assert (run() == first) == (seed is not None)


def test_a_pickle_holds_the_fields_alone(planted, photo):
    augment = Augment(planted, random_state=0)
    stored = pickle.dumps(augment)
    assert len(stored) < 1.2 * planted.model_.fitted.values.nbytes
    np.testing.assert_array_equal(pickle.loads(stored)(photo), augment(photo))
    operations = pickletools.genops(pickle.dumps(augment, protocol=3))
    names = {name for operation, name, _ in operations if operation.name == "GLOBAL"}
    assert {name for name in names if "liefit" in name} == {"liefit Augment"}


WITHOUT_ALBUMENTATIONS = """
import pickle, sys
sys.modules["albumentations"] = None
augment, image = pickle.load(sys.stdin.buffer)
pickle.dump((augment(image=image)["image"], augment), sys.stdout.buffer)
"""


def test_a_pickle_goes_to_a_python_without_albumentations_and_back(cropped, photo):
    augment = Augment(cropped, random_state=0)
    command = [sys.executable, "-c", WITHOUT_ALBUMENTATIONS]
    moved, returned = pickle.loads(
        subprocess.check_output(command, input=pickle.dumps((augment, photo)))
    )
    assert (moved != photo).any()
    assert returned(photo).shape == photo.shape
    np.testing.assert_array_equal(returned.strength, augment.strength)


def test_what_it_cannot_move_is_refused(planted, photo):
    augment = Augment(planted)
    with pytest.raises(ValueError, match="before any mean is subtracted"):
        augment(photo - photo.mean())
    with pytest.raises(ValueError, match="keypoints"):
        augment(image=photo, bboxes=[(0, 0, 1, 1)])
    with pytest.raises(ValueError, match="does not fit"):
        augment(image=photo, mask=np.zeros((5, 5)))


def test_all_that_travels_with_an_image_moves_with_it(planted, photos):
    def augment(*inputs, **named):
        return Augment(planted, {"slant": 9}, random_state=4, fill_mask=9)(*inputs, **named)

    image, other = photos[:2]
    mask = np.uint8(image[..., 0] > 0.3)
    expected = augment(image=image, mask=mask, keypoints=[(5, 3)])
    assert set(np.unique(expected["mask"])) == {0, 1, 9}
    np.testing.assert_equal(augment(image, mask, keypoints=[(5, 3)]), expected)
    np.testing.assert_array_equal(augment(image, other)[1], augment(other))
    targets = {"masks": mask[None], "boxes": np.array([[5.4, 3.4, 5.6, 3.6]]), "labels": [7]}
    result = augment(image, targets)[1]
    np.testing.assert_equal((result["masks"][0], result["labels"]), (expected["mask"], [7]))
    np.testing.assert_allclose(result["boxes"][0, :2] - 0.4, expected["keypoints"][0], atol=0.05)
    assert planted.move_mask(np.zeros((0, 24, 30), int), [1, 0]).shape == (0, 24, 30)


@pytest.mark.parametrize(
    ("shape", "axis"), [((32, 32, 50), 2), ((50, 32, 32), 0), ((24, 30, 40), 2)]
)
def test_many_channels_are_not_taken_for_a_side(planted, rng, shape, axis):
    planes = rng.random(np.delete(shape, axis))
    image = np.moveaxis(np.array([planes] * shape[axis]), 0, axis)
    moved = Augment(planted, {"slant": 9})(image)
    assert np.ptp(moved, axis=axis).max() < 1e-6 < np.abs(moved - image).max()
