"""Pickles that hold a model file's contents, and so depend on no private name."""

import json
from typing import Any, ClassVar, Self

import liefit
from liefit.io import storage


class PickledAsFile:
    """A mixin for estimators. It must come before `BaseEstimator` among the bases.

    What a fit made is pickled as the arrays and the header of its model file. Every other
    attribute is pickled as it is, so a parameter may hold what a file cannot, such as a function.
    """

    # The attributes that `to_file` stores and `from_file` restores.
    _in_file: ClassVar[tuple[str, ...]] = ("model_",)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("liefit.") and cls.__name__ in liefit.__all__:
            cls.__module__ = "liefit"  # a pickle names this module, so the class may move

    def to_file(self) -> tuple[storage.Arrays, storage.Header]:
        """Return the arrays and the header of the model file, with its "class" and "format"."""
        raise NotImplementedError

    @classmethod
    def from_file(cls, arrays: storage.Arrays, header: storage.Header) -> Self:
        """Return the fitted estimator that `to_file` described."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        attributes = vars(self)
        state = {name: value for name, value in attributes.items() if name not in self._in_file}
        if all(name in attributes for name in self._in_file):
            arrays, header = self.to_file()
            state["model file"] = (arrays, json.dumps(header, default=lambda value: value.tolist()))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "model file" not in state:
            return
        arrays, text = vars(self).pop("model file")
        header = json.loads(text)
        if header["format"] > storage.FORMAT:
            raise ValueError(
                f"this pickle has format {header['format']}, which is newer than this release "
                f"reads ({storage.FORMAT}); upgrade liefit"
            )
        # Not `type(self)`, since a user's subclass may take other arguments.
        fitted = getattr(liefit, header["class"]).from_file(arrays, header)
        for name in self._in_file:
            setattr(self, name, getattr(fitted, name))
