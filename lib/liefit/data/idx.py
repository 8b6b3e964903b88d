"""The IDX format of MNIST."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(path: Path, max_values: int = 2**31) -> np.ndarray:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            high, low, code, n_axes = stream.read(4)
            if high or low:
                raise ValueError("it lacks the IDX signature")
            dtype = np.dtype(TYPES[code])
            shape = np.frombuffer(stream.read(4 * n_axes), ">u4").tolist()
            if math.prod(shape) > max_values:
                raise ValueError(f"its shape {shape} is past the limit of {max_values:,} values")
            values = np.frombuffer(stream.read(math.prod(shape) * dtype.itemsize), dtype)
            return values.reshape(shape).astype(dtype.newbyteorder("="), copy=False)
    except (ValueError, KeyError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"cannot read {path} as an IDX file: {error}") from error
