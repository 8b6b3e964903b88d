"""The studies of double-sparse coding. Each gives a table, and some also pictures."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from liefit.learn.pairs.pca import principal_axes
from liefit.sparse import autoencoder
from liefit.sparse.atoms import as_atoms, basis_matrix
from liefit.sparse.coder import DoubleSparseCoder
from liefit.sparse.pursuit import encode
from skimage import data as photos
from skimage.color import rgb2gray
from skimage.metrics import peak_signal_noise_ratio
from sklearn import config_context
from sklearn.decomposition import MiniBatchDictionaryLearning

from liefit_workflow.studies import dictionaries as known
from liefit_workflow.studies.dictionaries import gaussian_atoms, noisy, sparse_codes
from liefit_workflow.studies.matching import matched_atoms
from liefit_workflow.studies.patches import denoise, random_patches
from liefit_workflow.studies.speed import timed

Study = tuple[pd.DataFrame, dict[str, np.ndarray]]
FOUND = 0.95  # the cosine at which an atom counts as found
SIGMA = 25 / 255


@dataclass(frozen=True)
class Effort:
    trials: int
    slow_trials: int  # of methods that take seconds, or that fail on a benchmark
    scale: float  # of the numbers of samples
    seed: int


def _by_scikit_learn(
    samples: np.ndarray, m: int, alpha: float, visits: float, batch_size: int = 128
) -> np.ndarray:
    learner = MiniBatchDictionaryLearning(
        m,
        alpha=alpha,
        batch_size=batch_size,
        fit_algorithm="cd",
        tol=0,
        max_no_improvement=None,
        max_iter=max(1, round(visits / len(samples))),
        random_state=0,
    )
    with config_context(assume_finite=True, skip_parameter_validation=True):  # of every sample
        return as_atoms(learner.fit(samples).components_, samples.shape[1])


def _scores(truth: np.ndarray, learn: Callable[[], np.ndarray]) -> dict[str, Any]:
    atoms, seconds = timed(learn, time.process_time)  # which other jobs hardly change
    error, cosines = matched_atoms(truth, atoms)
    return {"error": error, "found": np.mean(cosines > FOUND), "seconds": seconds}


def recovery(effort: Effort, name: str, noise: float, sizes: Sequence[int]) -> Study:
    """Success is an error under 1e-4, or under 0.5 with noise."""
    DoubleSparseCoder(2, 1, 1).fit(np.eye(3))  # compiles
    rows = []
    _, m, k, r = known.BENCHMARKS[name]
    for size, trial in product(sizes, range(effort.trials)):
        rng = np.random.default_rng([effort.seed, size, trial])
        p = max(m, int(size * effort.scale))
        truth = known.benchmark_atoms(name, rng)
        samples = noisy(sparse_codes(p, m, k, rng) @ truth, noise, rng)
        methods = ["refined", "published"] if name == "P" else ["refined"]
        if trial < effort.slow_trials:
            # Arora's moment matrices cost p·n² for each pair, too much at H's largest size.
            arora = ["arora", "arora_ht"] if size <= 2000 else []
            methods = ["refined", "published", *arora, "scikit-learn"]
        for method in methods:
            learn = partial(_learn, samples, m, k, r, method, noise, effort)
            case = {"benchmark": name, "noise": noise, "n_samples": p, "trial": trial}
            rows.append(case | {"method": method} | _scores(truth, learn))
    table = pd.DataFrame(rows)
    return table.assign(success=table.error < np.where(table.noise, 0.5, 1e-4)), {}


def _learn(
    samples: np.ndarray, m: int, k: int, r: int | None, method: str, noise: float, effort: Effort
) -> np.ndarray:
    if method == "scikit-learn":
        # On other seeds it found more atoms so than in four times the visits by batches of 128.
        return _by_scikit_learn(samples, m, 0.35, 10_000 * effort.scale, 32)
    return DoubleSparseCoder(m, k, r, method, noise=noise).fit(samples).components_


def _photos(names: Sequence[str]) -> np.ndarray:
    images = (getattr(photos, name)() / 255 for name in names)
    return np.array([rgb2gray(image) if image.ndim == 3 else image for image in images])


def atoms(effort: Effort) -> Study:
    rng = np.random.default_rng(effort.seed)
    count = max(200, int(8000 * effort.scale))
    images = _photos(("camera", "astronaut", "grass", "gravel"))
    patches = random_patches(images, 12, 2 * count, rng)
    train, test = np.split(patches.reshape(2 * count, -1), 2)
    coder = DoubleSparseCoder(144, 5, 12, basis="sym8", image_shape=(12, 12)).fit(train)
    dictionaries = {
        "PCA": principal_axes(train, 144)[0],
        "Sparse coding": _by_scikit_learn(train / train.std(), 144, 4, 16_000 * effort.scale),
        "Double-sparse, sym8": coder.components_,
    }
    rows = []
    for name, rows_of in dictionaries.items():
        stored = coder.atoms_.nnz if name.startswith("Double") else rows_of.size
        misfit = np.sum((test - encode(test, rows_of, 5) @ rows_of) ** 2) / np.sum(test**2)
        rows.append({"dictionary": name, "stored_values": stored, "explained": 1 - misfit})
    return pd.DataFrame(rows), {name: a.reshape(-1, 12, 12) for name, a in dictionaries.items()}


def denoising(effort: Effort) -> Study:
    names = ("camera", "astronaut", "brick")
    rng = np.random.default_rng(effort.seed)
    side = max(64, int(512 * min(1, effort.scale)))
    rows = []
    pictures = {}
    for name, clean in zip(names, _photos(names)[:, :side, :side], strict=True):
        image = noisy(clean, SIGMA, rng)
        patches = random_patches(image[None], 8, max(200, int(12_000 * effort.scale)), rng)
        # The best of five settings, on three other photographs.
        coder = DoubleSparseCoder(128, 4, 32, basis="dct", noise=0.9 * SIGMA).fit(patches)
        flat = patches.reshape(len(patches), -1) / SIGMA
        dictionaries = {
            "fixed DCT": np.transpose(basis_matrix("dct", (8, 8))),  # type: ignore[arg-type]
            "scikit-learn": _by_scikit_learn(flat, 128, 3, 40_000 * effort.scale),
            "double-sparse": coder.components_,
        }
        results = {"noisy": image} | {m: denoise(image, d, SIGMA) for m, d in dictionaries.items()}
        for method, result in results.items():
            psnr = peak_signal_noise_ratio(clean, result.clip(0, 1), data_range=1)
            rows.append({"image": name, "method": method, "psnr": psnr})
        pictures[name] = np.array([*results.values()], np.float32)
    return pd.DataFrame(rows), pictures


def missing(effort: Effort) -> Study:
    """Dense atoms, 6 in a sample. No sample is complete."""
    rows = []
    n = max(32, int(256 * min(1, effort.scale)))
    for share in (0.8, 0.5, 0.4, 0.3):
        rng = np.random.default_rng([effort.seed, int(100 * share)])
        truth = gaussian_atoms(n, n, rng)
        samples = sparse_codes(max(200, int(10_000 * effort.scale)), n, 6, rng) @ truth
        samples[rng.random(samples.shape) > share] = np.nan
        learn = partial(_learn, samples, n, 6, None, "refined", 0, effort)
        rows.append({"seen": share, "n_samples": len(samples)} | _scores(truth, learn))
    return pd.DataFrame(rows), {}


def autoencoders(effort: Effort) -> Study:
    """The near start is the truth plus an error of length 0.5, which no learner could know."""
    models = {"mixture": (784, 10, 1, 0.02, -0.3), "sparse": (256, 64, 3, 0.01, None)}
    models |= {"non-negative": (256, 64, 3, 0.01, -0.25)}
    rows = []
    rng = np.random.default_rng(effort.seed)
    for model, (n, m, k, noise, bias) in models.items():
        truth = gaussian_atoms(m, n, rng)
        codes = sparse_codes(max(200, int(3000 * effort.scale)), m, k, rng)
        if bias is not None:
            codes = np.abs(codes) * (1 if k == 1 else rng.uniform(0.5, 1, codes.shape))
        samples = noisy(codes @ truth, noise, rng).astype(np.float32)
        starts = {"near": truth + gaussian_atoms(m, n, rng) / 2}
        starts["random"] = gaussian_atoms(m, n, rng)
        for name, start in (starts | {"samples": samples[:m]}).items():
            start = as_atoms(start, n).astype(np.float32)
            for step, weights in enumerate(
                [start, *islice(autoencoder.train(start, samples, k, bias), 50)]
            ):
                error, cosines = matched_atoms(truth, weights)
                case = {"model": model, "start": name, "step": step}
                rows.append(case | {"error": error, "found": np.mean(cosines > FOUND)})
    return pd.DataFrame(rows), {}


STUDIES: dict[str, Callable[[Effort], Study]] = {
    "P": partial(recovery, name="P", noise=0.0, sizes=(250, 500, 2000)),
    "P_noisy": partial(recovery, name="P", noise=0.1, sizes=(250, 500, 2000)),
    "H": partial(recovery, name="H", noise=0.0, sizes=(2000, 4000)),
    "atoms": atoms,
    "denoising": denoising,
    "missing": missing,
    "autoencoder": autoencoders,
}


def run(study: str, effort: Effort) -> Study:
    with warnings.catch_warnings(action="ignore"):  # the tables tell what failed
        return STUDIES[study](effort)
