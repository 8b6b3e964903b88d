"""The arguments of `DoubleSparseCoder`, checked."""

from typing import Annotated, Any, Literal

from pydantic import Field

from liefit.io.checked import Checked, Count, RandomState


class CoderSettings(Checked):
    """See `DoubleSparseCoder`."""

    n_atoms: Count
    code_sparsity: Count
    atom_sparsity: Count | None
    method: Literal["refined", "published", "arora", "arora_ht"] = "refined"
    basis: Any = None
    random_state: RandomState = 0
    image_shape: tuple[Count, ...] | None = None
    noise: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0
