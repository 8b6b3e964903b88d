"""The CUDA kernels against the NumPy passes: on a GPU if there is one, and always on the CPU."""

import ctypes
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import array_api_strict
import numpy as np
import pytest
from liefit import Aligner, TransformationLearner, backend
from liefit.backend import to_numpy
from liefit.learn.families import Dense, Local
from liefit.learn.families.local.gpu import GpuStencilProblem
from liefit.learn.families.passes import gpu
from liefit.learn.families.passes.problem import Problem
from liefit.learn.linear import generators, planning
from liefit.learn.pairs import space
from liefit.learn.pairs.differences import Pairs
from liefit_workflow.data.leaves import leaves


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    """Stands in for cupy.RawModule."""
    if not shutil.which("c++"):
        pytest.skip("needs a C++ compiler")

    @cache
    class Module:
        def __init__(self, flags):
            built = tmp_path_factory.mktemp("kernels") / "grid.so"
            source = Path(__file__).with_name("grid.cpp")
            include = f"-I{gpu.SOURCE.parent}"
            subprocess.run(
                ["c++", "-std=c++17", "-shared", "-fPIC", include, *flags, source, "-o", built],
                check=True,
            )
            self.library = ctypes.CDLL(built)

        def get_function(self, name):
            def launch(grid, block, arguments):
                values = [np.array(a.ctypes.data if a.ndim else a) for a in arguments]
                pointers = (ctypes.c_void_p * len(values))(*(v.ctypes.data for v in values))
                assert self.library[f"launch_{name}"](*grid, *block, pointers) == len(values)

            return launch

    return Module


@pytest.fixture(params=["grid", "gpu"])
def put(request, monkeypatch):
    """Puts an array where the kernels run."""
    if request.param == "grid":
        monkeypatch.setattr(gpu, "compiled", request.getfixturevalue("on_cpu"))
        return np.asarray
    return (backend._cupy() or pytest.skip("needs a GPU")).asarray


@pytest.mark.parametrize("loss", ["squared", "norm"])
@pytest.mark.parametrize(
    ("rank", "dtype"), [(0, np.float32), (3, np.float32), (4, np.float64), (20, np.float32)]
)
@pytest.mark.parametrize("fused", [False, True])
def test_kernels_match_the_plain_passes(put, loss, rank, dtype, fused, rng):
    points, differences = rng.random((2, 150, 24), dtype)
    family = Local.around(points, (4, 3, 2)) if fused else Dense.around(points)
    at, vectors = (rng.normal(size=(n, family.size)).astype(dtype) / 10 for n in (rank, 3))
    weights = rng.random(150, dtype)
    results = []
    for kind, place in (
        (Problem, np.asarray),
        (GpuStencilProblem if fused else gpu.GpuProblem, put),
    ):
        problem = kind(family.moved(place), Pairs(place(points), place(differences)), loss)
        state = problem.evaluate(place(at), 1.5, keep_duals=True)
        product = problem.normal_product(place(vectors), state.sweep.duals, place(weights))
        arrays = (state.gradient, state.sweep.strengths, state.sweep.overlaps, product)
        results.append((state.objective, *map(to_numpy, arrays)))
    for plain, kernel in zip(*results, strict=True):
        np.testing.assert_allclose(kernel, plain, atol=1e-4 * np.abs(plain).max(initial=0))


@pytest.mark.parametrize("itemsize", [4, 8])
def test_every_kernel_compiles_with_nvrtc(itemsize):
    nvrtc = pytest.importorskip("cupy").cuda.nvrtc
    program = nvrtc.createProgram(gpu.SOURCE.read_text("ascii"), "kernels.cu", [], [])
    nvrtc.compileProgram(program, ["--gpu-architecture=compute_90", *gpu.options(itemsize)])
    code = nvrtc.getPTX(program)
    assert code.count(b".entry") == gpu.SOURCE.read_text().count("__global__")
    assert b"__local_depot" not in code  # no thread has a stack


@pytest.mark.parametrize("device", ["strict", "gpu"])
@pytest.mark.parametrize(
    "settings",
    [
        {"family": "local"},
        {"family": "dense", "n_components": 8, "step": "exponential"},
        {"family": "sampled", "n_components": 8, "n_anchors": 50},
        {"family": "kernel", "n_components": 4},
    ],
)
def test_a_fit_on_another_device_gives_the_cpus_model(device, settings, blobs, monkeypatch):
    """array-api-strict's second device refuses any operation that mixes in a host array."""
    images = blobs[:150]
    settings = settings | {"tol": 0.02}
    expected = TransformationLearner(2, device="cpu", **settings).fit(images)
    if device == "strict":

        def to_device(array, device):
            return array_api_strict.asarray(array, device=array_api_strict.Device("device1"))

        for module in (space, generators):
            monkeypatch.setattr(module, "to_device", to_device)
    elif not backend._cupy():
        pytest.skip("needs a GPU")
    monkeypatch.setattr(generators, "GPU_VALUES", 0)
    model = TransformationLearner(2, device="gpu", **settings).fit(images)
    moved = model.apply(images, 0, 1)
    monkeypatch.undo()
    assert model.score(images) == pytest.approx(expected.score(images), abs=0.01)
    np.testing.assert_allclose(moved, model.apply(images, 0, 1), atol=1e-4)


def test_asking_for_an_absent_gpu_is_an_error(blobs, monkeypatch):
    monkeypatch.setattr(backend, "_cupy", lambda: None)
    with pytest.raises(ValueError, match="needs CuPy and a working GPU"):
        TransformationLearner(device="gpu").fit(blobs)


def test_a_cupy_that_cannot_be_imported_is_no_gpu(tmp_path, monkeypatch):
    (tmp_path / "cupy.py").write_text("raise ImportError('built for another Python')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    assert backend._cupy.__wrapped__() is None


def test_a_gpu_that_cannot_compute_is_no_gpu(monkeypatch, caplog):
    def ones(*_):
        raise RuntimeError("libnvrtc is missing")

    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(is_available=lambda: True, ones=ones))
    assert backend._cupy.__wrapped__() is None
    assert "libnvrtc is missing" in caplog.text


def test_a_small_or_full_gpu_gets_a_message(blobs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(planning, "free_gpu_bytes", lambda device: 1000)
        with pytest.raises(ValueError, match="GB on the GPU"):
            TransformationLearner().fit(blobs)

    def full(*_):
        raise type("OutOfMemoryError", (MemoryError,), {"__module__": "cupy.cuda.memory"})

    monkeypatch.setattr(space, "to_device", full)
    with pytest.raises(MemoryError, match="set device to 'cpu'"):
        TransformationLearner().fit(blobs)


def test_the_aligner_on_a_gpu_gives_the_cpus_poses():
    if not backend._cupy():
        pytest.skip("needs a GPU")
    pictures = leaves(4, seed=5)[0]
    ours, theirs = (Aligner(device=device).fit(pictures).alignment_ for device in ("cpu", "gpu"))
    np.testing.assert_allclose(theirs.matrices, ours.matrices, atol=0.05)
