import errno
import os

import liefit
import numpy as np
import pytest
from liefit.backend import kernels, streaming
from liefit.io import storage


@pytest.fixture(scope="module")
def model(blobs):
    return liefit.TransformationLearner(1, "dense", n_components=3, n_reference=0).fit(blobs[:50])


def full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_tilde_is_the_home_folder(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    model.save("~/m.npz")
    assert (tmp_path / "m.npz").exists()
    assert liefit.load("~/m.npz").item_shape_ == model.item_shape_


def test_a_changed_byte_gives_a_message_or_the_same_model(model, blobs, tmp_path):
    model.save(path := tmp_path / "m.npz")
    whole = path.read_bytes()
    for place in [*range(60), *range(len(whole) - 560, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            loaded = liefit.load(path)
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            np.testing.assert_array_equal(loaded.tangents(blobs[:1]), model.tangents(blobs[:1]))


def test_a_full_disk_is_named_and_the_old_file_stays(tmp_path, monkeypatch):
    storage.write(path := tmp_path / "a.npz", {}, {"kept": True})
    monkeypatch.setattr(np, "savez", full)
    with pytest.raises(OSError, match="the disk is full"):
        storage.write(path, {})
    assert storage.read(path)[1]["kept"]
    assert os.listdir(tmp_path) == ["a.npz"]


def test_a_full_temporary_folder_is_found_before_it_is_written(monkeypatch):
    monkeypatch.setattr(streaming, "HELD_VALUES", 10)
    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(OSError, match="TMPDIR"):
        streaming.allocate((100,), np.empty(0))


def test_a_kernel_with_nowhere_to_be_cached_still_runs():
    assert kernels.compiled()(eval("lambda x: x + 1"))(1) == 2
