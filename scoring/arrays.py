"""The array types that the maths is written in, and the grid that truthiness is held on."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

GRID = np.linspace(0.0, 1.0, 11)
