"""The refined method: a ranked start, then pursuit and atom updates in turn."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from liefit.backend import squared_norms
from liefit.sparse.atoms import as_atoms, distinct, largest
from liefit.sparse.pursuit import encode
from liefit.sparse.ranked import ranked_start

ROUNDS = 36
SETTLING_ROUNDS = 8  # at the end, with no atom replaced
NOISE_MARGIN = 1.15  # pursuit stops at a residual of this many times the noise of an entry


@dataclass(frozen=True)
class Samples:
    values: np.ndarray  # zero where not seen
    seen: np.ndarray | None
    basis: np.ndarray | None

    @classmethod
    def from_rows(cls, rows: np.ndarray, basis: np.ndarray | None) -> "Samples":
        seen = ~np.isnan(rows)
        return cls(np.where(seen, rows, 0), None if seen.all() else seen, basis)

    def to_basis(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.basis is None else rows @ self.basis

    def from_basis(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.basis is None else rows @ self.basis.T

    def codes(self, atoms: np.ndarray, k: int, noise: float) -> csr_array:
        n_seen = self.values.shape[1] * (1 if self.seen is None else self.seen.mean())
        enough = n_seen * (NOISE_MARGIN * noise) ** 2
        return encode(self.values, self.from_basis(atoms), k, enough, self.seen)


def learn(
    samples: Samples, m: int, k: int, r: int, noise: float, rng: np.random.Generator
) -> np.ndarray:
    y = samples.to_basis(samples.values)
    variances = np.linalg.eigvalsh(y.T @ y)
    # In natural images a few directions hold most of the variance. Every pair then points at
    # those, and an atom that is rarely used is no sign of a mistake.
    natural = variances[-max(1, min(m, len(variances)) // 8) :].sum() > 0.5 * variances.sum()
    if natural:
        atoms = np.eye(y.shape[1])[np.argsort(-squared_norms(y.T))[: max(1, m // 2)]]
    else:
        atoms = ranked_start(y, m, k, r, rng)
    energies = squared_norms(y)
    filler = as_atoms(y[rng.choice(len(y), 4 * m, p=energies / energies.sum())], r)
    filler = np.vstack([filler, as_atoms(rng.standard_normal((m, y.shape[1])), r)])
    atoms = np.vstack([distinct(np.vstack([atoms, filler]), m, 0.97), filler])[:m]

    for done in range(ROUNDS):
        before = atoms
        codes = samples.codes(atoms, k, noise if natural else 0)
        residuals = samples.values - codes @ samples.from_basis(atoms)
        if samples.seen is not None:
            residuals *= samples.seen
        misfits = squared_norms(residuals)
        exact = np.median(misfits) < 1e-3 * np.median(energies)
        places = np.empty(0, int)
        new = atoms[:0]
        if done < ROUNDS - SETTLING_ROUNDS:
            places, new = _replacements(samples, atoms, codes, residuals, r, natural)
        # Once most samples fit all but exactly, the others are the pursuit's mistakes.
        if exact and done >= SETTLING_ROUNDS and not len(places):
            codes = csr_array(codes * ~_mistaken(codes, misfits)[:, None])
        atoms = _updated(samples, atoms, codes, residuals, r)
        atoms[places] = new
        if done >= SETTLING_ROUNDS and np.abs(atoms - before).max() < 1e-6:
            break
    return atoms


def _mistaken(codes: csr_array, misfits: np.ndarray) -> np.ndarray:
    """Mark the samples that fit far worse than others which use the same atoms."""
    users = codes.tocsc()
    groups = np.split(misfits[users.indices], users.indptr[1:-1])
    usual = np.array([np.median(group) if len(group) else 0 for group in groups])
    return misfits > 3 * ((codes != 0) @ usual) + 1e-20


def _updated(
    samples: Samples, atoms: np.ndarray, codes: csr_array, residuals: np.ndarray, r: int
) -> np.ndarray:
    """Move each atom in turn to its least-squares place, and cut it to `r` entries."""
    pulls = codes.T @ residuals
    if samples.seen is not None:  # each entry has its own normal equation; all move at once
        steps = pulls / ((codes * codes).T @ samples.seen.astype(float) + 1e-12)
        return as_atoms(atoms + samples.to_basis(steps), r)
    gram = (codes.T @ codes).toarray()
    pulls = samples.to_basis(pulls)
    moves = np.zeros_like(atoms)
    for i in np.flatnonzero(np.diag(gram)):
        moves[i] = as_atoms(atoms[i] + (pulls[i] - gram[i] @ moves) / gram[i, i], r) - atoms[i]
    return atoms + moves


def _replacements(
    samples: Samples,
    atoms: np.ndarray,
    codes: csr_array,
    residuals: np.ndarray,
    r: int,
    natural: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of atoms that do less than a residual direction, and those directions."""
    least, alike = (0.03, 0.97) if natural else (0.3, 0.9)
    usage = (codes * codes).sum(axis=0)
    rivals = np.abs(atoms @ atoms.T) > alike
    outdone = (rivals & (usage[:, None] < usage)).any(axis=1)
    usage[outdone | (usage <= least * np.median(usage))] = 0

    worst = np.argsort(-squared_norms(residuals))[: max(len(atoms), len(residuals) // 3)]
    rest = samples.to_basis(residuals[worst]).astype(np.float32)
    new = as_atoms(rest[: 16 + 3 * np.sum(usage == 0)], r)
    for _ in range(3):  # a missing atom is what the residuals have most kurtosis along
        along = new @ rest.T
        new = as_atoms((along * along * along) @ rest, r)
    typical = max(1, codes.nnz // len(atoms))
    share_seen = 1 if samples.seen is None else samples.seen.mean()

    def gains(directions: np.ndarray) -> np.ndarray:
        return squared_norms(largest(directions @ rest.T, typical)) / share_seen**2

    new = new[np.abs(new @ atoms[usage > 0].T).max(axis=1, initial=0) < 0.9]
    new = distinct(new[np.argsort(-gains(new))], len(atoms), 0.7)
    places = np.argsort(usage)[: len(new)]
    better = gains(new) > usage[places]
    # Two atoms that mix the same two true ones each do half the work, and one must go.
    halved = (gains(new) > 0.4 * usage[places]) & (usage[places] < 0.6 * np.median(usage))
    better[:1] |= halved[:1]
    return places[better], new[better]
