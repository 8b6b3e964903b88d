"""`TransformationLearner`, which checks its input and runs the stages of a fit."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from liefit.backend.streaming import whole
from liefit.io.items import Items, as_items, as_numbers, fits_shape, require_pairs
from liefit.io.storage import Arrays, Header, PathLike
from liefit.learn.estimator import Learner
from liefit.learn.linear.chart import LEAST_AVERAGED
from liefit.learn.linear.coordinates import embed
from liefit.learn.linear.model import Model
from liefit.learn.linear.settings import POLISH_PENALTY, Settings
from liefit.learn.linear.stages import Fit, run
from liefit.learn.strengths import checked_strengths


@dataclass(eq=False, repr=False)
class TransformationLearner(Learner[Model]):
    """Learns the continuous transformations that relate items to their nearest neighbours.

    It finds generators A_k such that each difference x̄ - x is near Σ_k t_k A_k x.

    Args:
        n_transformations: K, the number of generators.
        family: What a generator may be: "local", "dense", "sampled" (Eq. 6) or "kernel" (Eq. 9).
            "auto" is "local" for images and "dense" for vectors.
        step: Where a pair's tangent is taken: "forward", "midpoint" or "exponential".
        loss: "norm", the paper's unsquared norm, or "squared".
        solver: "factored", which certifies its result, or "adagrad", the paper's algorithm.
        penalty: λ as a fraction of the value that gives zero. "auto" lowers it to rank K.
        disentangle: "svd", "ica", "bounded" for strengths with sharp limits, or None. "svd" is
            Theorem 3.4, but gives ICA's axes where those satisfy it to sampling error.
        n_components: PCA dimensions, or None. The local family uses them for neighbours only.
        n_neighbors: The pairs for each item. "auto" takes up to four, to reach about 20,000 pairs.
        image_shape: (h, w) or (h, w, c), for images given as flat rows.
        device: "cpu", "gpu", or "auto" for a GPU if one works.
        random_state: A seed, or None.
        tol: The relative gap to stop at. None is 1e-3 for "norm" and 1e-4 for "squared".
        max_iter: The most steps of the convex stage.
        max_rank: The highest rank that the convex stage may reach.
        polish: Whether descent at rank K follows the convex stage.
        n_anchors: The pairs that "sampled" (None is 2,000) or "kernel" (up to 200) is built on.
        n_epochs: The passes of "adagrad" over the pairs, on Eq. 6 and on Eq. 3.
        step_sizes: The step sizes of "adagrad", on Eq. 6 and on Eq. 3.
        search: How to find neighbours: "exact", "approximate", or "auto" (exact to 50,000 items).
        n_reference: The most training items to average, in fives, for `transform`. 0 keeps none.
        checkpoint: A file for the solver's progress, from which the same fit resumes.
        verbose: Whether to show progress.
        polish_penalty: The polish's first λ, as a share of the convex stage's. On exact data,
            where it would bend the generators, the fit lowers it.
    """

    clean_strength = 3
    strength_unit = "strength"
    crop = None  # it learns from the whole of what it is given
    fixed_margin = 1.1

    n_transformations: int = 5
    family: str = "auto"
    step: str = "forward"
    loss: str = "norm"
    solver: str = "factored"
    penalty: float | str = "auto"
    disentangle: str | None = "svd"
    n_components: int | None = None
    n_neighbors: int | str = "auto"
    image_shape: tuple[int, ...] | None = None
    device: str = "auto"
    random_state: int | None = 0
    _: KW_ONLY
    tol: float | None = None
    max_iter: int = 500
    max_rank: int = 64
    polish: bool = True
    n_anchors: int | None = None
    n_epochs: tuple[int, int] = (15, 40)
    step_sizes: tuple[float, float] = (1.0, 0.3)
    search: str = "auto"
    n_reference: int = 5000
    checkpoint: PathLike | None = None
    verbose: bool = False
    polish_penalty: float = POLISH_PENALTY

    def fit_pairs(self, x: ArrayLike, y: ArrayLike) -> Self:
        """Learn from given pairs: y[i] is a small transformation of x[i]."""
        return self._fit_pairs(x, y)

    def tangents(self, x: ArrayLike) -> np.ndarray:
        """Return the derivative of the unclipped `apply` at strength 0: (n, K, *item_shape)."""
        items = self._checked(x)
        generators = self.model_.generators
        parts = [generators.tangents(items.rows[rows]) for rows in generators.blocks(items.rows)]
        return np.concatenate(parts).reshape(len(items.rows), len(generators), *items.shape)

    def apply(self, x: ArrayLike, k: int, strength: ArrayLike, *, clip: bool = True) -> np.ndarray:
        """Move `x` along transformation `k`, by one strength or by one for each item."""
        count = len(self._fitted.generators)
        if not isinstance(k, Integral) or not 0 <= k < count:
            raise ValueError(f"k must be a whole number from 0 to {count - 1}, got {k!r}")
        return self.move(x, np.multiply.outer(strength, np.eye(count)[int(k)]), clip=clip)

    def move(self, x: ArrayLike, strengths: ArrayLike, *, clip: bool = True) -> np.ndarray:
        """Move `x` along all transformations at once, by (K,) or (n, K) strengths.

        Images are clipped to the range of `x` or of the training data, whichever is wider.
        """
        items = self._checked(x)
        model = self.model_
        amounts = checked_strengths(strengths, model.names, len(items.rows))
        bounds = None
        if clip and len(model.item_shape) > 1:
            low, high = model.value_range
            bounds = (min(low, float(items.rows.min())), max(high, float(items.rows.max())))
        with np.errstate(over="ignore", invalid="ignore"):
            device = self._moving_device
            moved = model.generators.move(items.rows, amounts, model.rates, bounds, device)
        if not np.isfinite([moved.min(), moved.max()]).all():
            raise ValueError("the strength is too large: the values overflow; lower it, or clip")
        return moved.reshape(-1, *items.shape)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return (n, K) coordinates. Each item is placed among averages of training items."""
        if (chart := self._fitted.chart) is None:
            raise ValueError(
                "this model keeps no averages to place items among; fit it to "
                f"{LEAST_AVERAGED} or more distinct items, with a larger n_reference"
            )
        return chart.place(self.model_.generators, self._in_training_units(self._read(X)))

    def strengths(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Return the (n, K) strengths that lead from each x[i] to y[i]."""
        starts = self._checked(x)
        ends = self._checked(y)
        require_pairs(starts.rows, ends.rows)
        return self.model_.generators.strengths(starts.rows, ends.rows)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the share of X's squared nearest-neighbour differences that is explained.

        It always grows with K, and favours the forward step.
        """
        return self._fitted.generators.score(self._checked(X).rows)

    def matrices(self) -> np.ndarray:
        """Return the (K, d, d) generators, which act on items flattened in row-major order."""
        return self._fitted.generators.matrices(self.n_features_in_)

    def save(self, path: PathLike) -> None:
        """Write a file for `liefit.load`, with a warning if it holds training items."""
        self._fitted.save(path)

    @classmethod
    def from_file(cls, arrays: Arrays, header: Header) -> Self:
        return cls.from_model(Model.from_file(arrays, header))

    @property
    def n_iter_(self) -> int:
        """The number of steps of the convex stage, or of epochs of Adagrad."""
        return self.certificate_.n_steps if self.certificate_ else self.n_epochs[0]

    def _settings(self) -> Settings:
        return Settings.parse(self.get_params())

    def _fit(self, items: Items, indices: np.ndarray | None, settings: Settings) -> Model:
        return run(Fit(items, settings, indices=indices))

    def _embed(self, x: ArrayLike, method: str) -> np.ndarray:
        return embed(self._fitted.generators, self._checked(x).rows, method)

    def _checked(self, x: ArrayLike) -> Items:
        self._check_columns(x)
        expected = self.item_shape_
        if getattr(x, "ndim", 0) == len(expected) == 1:
            raise ValueError("got one item, not a batch. Reshape your data: pass x[None]")
        items = as_items(self._read(x))
        if not fits_shape(items.shape, expected):
            given = (len(items.rows), *items.shape)
            if given == expected:
                raise ValueError(f"got one item of shape {given}, not a batch; pass x[None]")
            raise self._wrong_size(items.shape, expected)
        return Items(whole(items.rows), items.shape)

    def _in_training_units(self, x: ArrayLike) -> np.ndarray:
        """Return rows, with images in units of 1, 255 or 65,535 brought to the training units."""
        rows = self._checked(x).rows
        low, high = self.model_.value_range
        white = self.model_.white
        if len(self.item_shape_) == 1 or low < -0.25 * high or not 0.25 < high / white <= 1.5:
            return rows  # the training items had no such units
        return rows * (white / self.model_.white_of(as_numbers(x)))
