"""The network against transformers, and its weights and cache."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from liefit import backend
from liefit.align.describing import LAYERS, network_describer
from liefit.imaging import network
from liefit.imaging import weights as weights_module
from liefit.imaging.weights import MODEL, Unavailable, load_network
from liefit.io import cache
from skimage.data import astronaut

PIXELS = astronaut()[:448:2, :308:2].copy()


def test_it_gives_what_transformers_gives(weights):
    torch = pytest.importorskip("torch")
    model = pytest.importorskip("transformers").AutoModel.from_pretrained(weights).eval()
    colours = (PIXELS / 255 - network.COLOUR_MEAN) / network.COLOUR_DEVIATION
    with torch.inference_mode():
        batch = torch.from_numpy(colours.transpose(2, 0, 1)[None]).float()
        states = model(batch, output_hidden_states=True).hidden_states
        theirs = np.hstack([model.layernorm(states[layer][0, 1:]).numpy() for layer in LAYERS])
    ours = load_network(weights, "cpu")[0].describe(PIXELS, LAYERS).reshape(theirs.shape)
    assert np.linalg.norm(ours - theirs, axis=1).max() < 0.02 * np.linalg.norm(theirs, axis=1).min()


@pytest.mark.parametrize("device", ["strict", "gpu"])
def test_another_device_gives_the_cpus_descriptors(device, rng):
    """One block of random weights, so that this needs no download."""
    if device == "gpu":
        move = (backend._cupy() or pytest.skip("needs a GPU")).asarray
    else:
        strict = pytest.importorskip("array_api_strict")
        move = partial(strict.asarray, device=strict.Device("device1"))
    block = "encoder.layer.0"
    layers = {
        f"{block}.attention.attention.{part}": (384, 384) for part in ("query", "key", "value")
    }
    layers |= {f"{block}.attention.output.dense": (384, 384), "layernorm": (384,)}
    layers |= {f"{block}.mlp.fc1": (1536, 384), f"{block}.mlp.fc2": (384, 1536)}
    layers |= {f"{block}.norm1": (384,), f"{block}.norm2": (384,)}
    layers["embeddings.patch_embeddings.projection"] = (384, 3, 14, 14)
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {f"{block}.layer_scale{k}.lambda1": (384,) for k in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, 384), "embeddings.position_embeddings": (1, 26, 384)}
    weights = {name: rng.normal(0, 0.1, shape).astype("f4") for name, shape in shapes.items()}
    theirs = network.Network({name: move(array) for name, array in weights.items()})
    np.testing.assert_allclose(
        backend.to_numpy(theirs.describe(PIXELS[:42, :56], (1,))),
        network.Network(weights).describe(PIXELS[:42, :56], (1,)),
        atol=1e-3,
    )


def test_the_hubs_file_must_have_the_pinned_hash(weights, monkeypatch):
    monkeypatch.setattr(
        weights_module, "_from_hub", lambda name: Path(weights, weights_module.FILE)
    )
    assert load_network.__wrapped__(MODEL, "cpu")[1] == weights_module.SHA256
    monkeypatch.setattr(weights_module, "SHA256", "0" * 64)
    with pytest.raises(Unavailable, match="damaged or has changed"):
        load_network.__wrapped__(MODEL, "cpu")


def test_a_folder_without_weights_is_named(tmp_path):
    with pytest.raises(ValueError, match="cannot read the weights in"):
        load_network(str(tmp_path), "cpu")


def test_descriptors_are_computed_once(weights, monkeypatch):
    describe = network_describer(weights, "cpu")
    first = describe(PIXELS[:42, :56])
    monkeypatch.delattr(network.Network, "describe")
    np.testing.assert_array_equal(describe(PIXELS[:42, :56].copy()), first)


def test_the_cache_mends_damage_and_drops_the_oldest(tmp_path, monkeypatch):
    monkeypatch.setenv("LIEFIT_CACHE", str(tmp_path))
    old, new = "a" * 64, "b" * 64
    cache.cached(old, lambda: np.zeros(100))
    (cache.folder() / f"{old}.npy").write_bytes(b"\x93NUMPY")
    assert cache.cached(old, lambda: np.ones(100)).all()
    os.utime(cache.folder() / f"{old}.npy", (0, 0))
    (cache.folder() / "notes.npy").write_bytes(bytes(2000))
    monkeypatch.setattr(cache, "MOST_BYTES", 1000)
    monkeypatch.setattr(cache, "WRITES_PER_TRIM", 1)
    cache.cached(new, lambda: np.ones(100))
    assert sorted(path.stem for path in cache.folder().iterdir()) == [new, "notes"]


def test_the_cache_stays_near_its_limit_during_a_long_run(tmp_path, monkeypatch):
    monkeypatch.setenv("LIEFIT_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 1000)
    for number in range(3 * cache.WRITES_PER_TRIM):
        cache.cached(cache.key_of(number), lambda: np.ones(100))
    assert len(list(cache.folder().iterdir())) <= cache.WRITES_PER_TRIM
