import liefit
import numpy as np
import pytest
from liefit import DoubleSparseCoder
from liefit.sparse import autoencoder
from liefit.sparse.atoms import basis_matrix
from liefit.sparse.pursuit import encode
from liefit_workflow.studies.dictionaries import (
    BENCHMARKS,
    benchmark_atoms,
    gaussian_atoms,
    noisy,
    sparse_codes,
)
from liefit_workflow.studies.matching import matched_atoms
from liefit_workflow.studies.patches import denoise, random_patches
from scipy.fft import idctn
from skimage.data import camera
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import orthogonal_mp


@pytest.mark.parametrize(
    ("name", "method", "count", "noise"),
    [
        ("P", "published", 2000, 0),
        ("P", "arora", 3000, 0),
        ("P", "arora_ht", 3000, 0),
        ("P", "refined", 500, 0),
        ("P", "refined", 500, 0.1),
        ("H", "refined", 2000, 0),
    ],
)
def test_the_true_dictionary_is_recovered(name, method, count, noise, rng):
    _, m, k, r = BENCHMARKS[name]
    truth = benchmark_atoms(name, rng)
    samples = 7 * noisy(sparse_codes(count, m, k, rng) @ truth, noise, rng)
    coder = DoubleSparseCoder(m, k, r, method).fit(samples)
    assert matched_atoms(truth, coder.components_)[0] < (0.5 if noise else 1e-4)


def test_the_last_inexact_atom_keeps_the_samples_that_correct_it():
    rng = np.random.default_rng([0, 2000, 17])
    _, m, k, r = BENCHMARKS["H"]
    truth = benchmark_atoms("H", rng)
    coder = DoubleSparseCoder(m, k, r).fit(sparse_codes(2000, m, k, rng) @ truth)
    assert matched_atoms(truth, coder.components_)[0] < 1e-4


def test_scoring_allows_one_sign_an_atom_and_counts_missing_ones():
    truth = np.array([[0.6, 0.8, 0], [0, 0, 1]])
    assert matched_atoms(truth, -truth[::-1])[0] == 0
    assert matched_atoms(truth, truth * [-1, 1, 1])[0] == pytest.approx(1.2)
    assert matched_atoms(truth, truth[:1])[0] == 1


@pytest.mark.parametrize(
    "basis", ["dct", "haar", "sym8", np.linalg.qr(np.vander(np.linspace(1, 2, 64)) + np.eye(64))[0]]
)
def test_atoms_are_sparse_in_the_basis_and_survive_a_file(basis, rng, tmp_path):
    matrix = basis_matrix(basis, (8, 8))
    np.testing.assert_allclose(matrix.T @ matrix, np.eye(64), atol=1e-8)
    truth = benchmark_atoms("P", rng) @ matrix.T
    samples = (sparse_codes(1000, 64, 6, rng) @ truth).reshape(-1, 8, 8)
    coder = clone(DoubleSparseCoder(basis=basis)).fit(samples)
    assert matched_atoms(truth, coder.components_)[0] < 1e-4
    coder.save(tmp_path / "coder.npz")
    assert np.load(tmp_path / "coder.npz")["data"].size == 128
    np.testing.assert_array_equal(
        liefit.load(tmp_path / "coder.npz").transform(samples), coder.transform(samples)
    )
    assert coder.score(samples) == pytest.approx(1)


def test_the_dct_is_scipys(rng):
    codes = rng.normal(size=(4, 6))
    np.testing.assert_allclose(
        basis_matrix("dct", (4, 6)) @ codes.ravel(), idctn(codes, norm="ortho").ravel()
    )


def test_pursuit_agrees_with_scikit_learn_where_the_code_is_unique(rng):
    atoms = gaussian_atoms(60, 100, rng)
    samples = noisy(sparse_codes(30, 60, 3, rng) @ atoms, 0.01, rng)
    expected = orthogonal_mp(atoms.T, samples.T, n_nonzero_coefs=3).T
    np.testing.assert_allclose(encode(samples, atoms, 3).toarray(), expected, atol=1e-9)


def test_missing_entries_are_learned_around_and_filled_in(rng):
    truth = gaussian_atoms(48, 96, rng)
    whole = sparse_codes(2000, 48, 3, rng) @ truth
    samples = np.where(rng.random(whole.shape) < 0.7, whole, np.nan)
    coder = DoubleSparseCoder(48, 3, None).fit(samples)
    assert matched_atoms(truth, coder.components_)[1].min() > 0.999
    assert np.median(np.abs(coder.inverse_transform(coder.transform(samples)) - whole)) < 1e-4


def test_learned_atoms_denoise_a_photograph(rng):
    clean = camera()[100:228, 200:328] / 255
    image = noisy(clean, 0.1, rng)
    coder = DoubleSparseCoder(100, 6, 12, basis="dct", noise=0.1).fit(
        random_patches(image[None], 8, 3000, rng)
    )
    assert np.std(denoise(image, coder.components_, 0.1) - clean) < 0.05


@pytest.mark.parametrize("bias", [None, -0.2])
def test_the_autoencoders_gradient_matches_finite_differences(bias, rng):
    weights, direction = rng.normal(size=(2, 4, 6))
    y = rng.normal(size=(20, 6))
    ahead, behind = (
        autoencoder.gradient(weights + h * direction, y, bias)[1] for h in (1e-6, -1e-6)
    )
    assert np.sum(autoencoder.gradient(weights, y, bias)[0] * direction) == pytest.approx(
        (ahead - behind) / 2e-6
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_atoms": 500}, "too few samples"),
        ({"atom_sparsity": 99}, "atom_sparsity"),
        ({"basis": "sym88"}, "basis"),
        ({"basis": np.ones((8, 8))}, "orthonormal"),
        ({"method": "fast"}, "method"),
    ],
)
def test_bad_settings_get_their_cause(settings, cause, rng):
    with pytest.raises(ValueError, match=cause):
        DoubleSparseCoder(**settings).fit(rng.normal(size=(100, 8)))
    with pytest.raises(NotFittedError):
        DoubleSparseCoder().transform(np.ones((1, 8)))
