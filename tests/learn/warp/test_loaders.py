"""`Augment` in other libraries' pipelines. It runs where they are installed."""

import json
import pickle

import numpy as np
import pytest
from liefit import Augment
from PIL import Image


@pytest.fixture
def albumentations():
    return pytest.importorskip("albumentations")


@pytest.fixture
def torch():
    pytest.importorskip("torchvision")
    return pytest.importorskip("torch")


class Repeated:
    def __init__(self, image, transform):
        self.image = image
        self.transform = transform

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.transform(self.image)


def test_in_torchvision_and_a_loader_with_workers(planted, photos, torch):
    from torchvision import tv_tensors
    from torchvision.transforms import v2

    picture = Image.fromarray(np.round(255 * photos[0]).astype(np.uint8))

    def two_epochs():
        steps = [
            v2.Resize((48, 60)),
            Augment(planted, random_state=0),
            v2.ToImage(),
            Augment(planted, 0.5, random_state=1),
        ]
        loader = torch.utils.data.DataLoader(Repeated(picture, v2.Compose(steps)), 2, num_workers=2)
        return torch.cat([batch for _ in range(2) for batch in loader])

    images = two_epochs()
    assert (images.shape, images.dtype) == ((8, 3, 48, 60), torch.uint8)
    assert len(images.unique(dim=0)) == 8
    assert torch.equal(two_epochs(), images)

    mask = tv_tensors.Mask(images[0, 0] > 76)
    image, moved, label = v2.Compose([Augment(planted, {"slant": 9})])(images[0], mask, 3)
    assert (type(moved), label) == (type(mask), 3)
    assert (moved == (image[0] > 76)).float().mean() > 0.93


def test_in_albumentations(planted, albumentations):
    image = np.zeros((96, 120, 3), np.uint8)
    image[9:12, 49:52] = 200
    steps = [albumentations.HorizontalFlip(p=1), Augment(planted, {"slant": 9}, random_state=4)]
    pipeline = albumentations.Compose(steps, keypoint_params=albumentations.KeypointParams("xy"))
    result = pipeline(image=image, mask=image[..., 0] // 200, keypoints=[(50, 10)])
    across, down = np.rint(result["keypoints"][0]).astype(int)
    assert across != 69
    assert result["image"][down, across, 0] > 150
    assert result["mask"][down, across] == 1


def test_torchvisions_targets_keep_their_classes_and_formats(planted, torch):
    from torchvision import ops, tv_tensors
    from torchvision.transforms import v2

    masks = torch.zeros(1, 96, 120, dtype=torch.uint8)
    masks[0, 5:20, 40:70] = 1
    boxes = tv_tensors.BoundingBoxes([[40.0, 5, 30, 15]], format="XYWH", canvas_size=(96, 120))
    targets = {"masks": tv_tensors.Mask(masks), "boxes": boxes, "labels": torch.tensor([2])}
    steps = [Augment(planted, {"slant": 9}, random_state=4), v2.ConvertBoundingBoxFormat("XYXY")]
    image, result = v2.Compose(steps)(tv_tensors.Image(200 * masks.repeat(3, 1, 1)), targets)
    assert not torch.equal(result["masks"], masks)
    assert (result["masks"][0] == (image[0] > 100)).float().mean() > 0.995
    np.testing.assert_allclose(result["boxes"], ops.masks_to_boxes(result["masks"]), atol=1.6)


def test_albumentations_whole_interface(planted, photos, albumentations):
    image = np.uint8(255 * photos[0])
    augment = Augment(planted, {"slant": 9})
    how = {"additional_targets": {"other": "image"}, "seed": 3}
    how["bbox_params"] = albumentations.BboxParams("pascal_voc")
    given = {"image": image, "other": image.copy(), "bboxes": [(8, 1, 20, 6)]}
    pipeline = albumentations.Compose([augment], **how)
    result = pipeline(**given)
    np.testing.assert_array_equal(result["other"], result["image"])
    assert 0 < np.abs(np.subtract(result["bboxes"], given["bboxes"])).max() < 3
    assert "Augment(strength" in str(pipeline)
    again = albumentations.from_dict(json.loads(json.dumps(pipeline.to_dict())))
    again.set_random_seed(3)
    unpickled = pickle.loads(pickle.dumps(albumentations.Compose([augment], **how)))
    for twin in (again, unpickled, albumentations.Compose([augment], **how)):
        np.testing.assert_array_equal(twin(**given)["image"], result["image"])

    assert albumentations.DualTransform in Augment.__mro__
    boxed = {"image": image, "bboxes": given["bboxes"]}
    first = albumentations.ReplayCompose([augment], how["bbox_params"])(**boxed)
    second = albumentations.ReplayCompose.replay(first["replay"], **boxed)
    np.testing.assert_array_equal(first["image"], second["image"])
    np.testing.assert_array_equal(first["bboxes"], second["bboxes"])
    assert augment(Image.fromarray(image)).size == (30, 24)
    idle = albumentations.ReplayCompose([Augment(planted, p=0)])(image=image)
    assert not idle["replay"]["applied"]
    np.testing.assert_array_equal(idle["image"], image)
    never = Augment(planted, p=0)
    assert never(image=image)["image"] is image
    assert (never(image=image, force_apply=True)["image"] != image).any()
