"""A fast simulator of state vectors and density matrices, for CPUs and GPUs.

Qubit 0 is the lowest bit of an index, and the rightmost letter of a Pauli string or of an outcome.
"""

from ._circuit import Circuit, Program, Shots
from ._core import VERSION as __version__
from ._observables import Observable, PauliSum, SparseMatrix
from ._progress import progress
from ._state import State, run

__all__ = [
    "Circuit",
    "Observable",
    "PauliSum",
    "Program",
    "Shots",
    "SparseMatrix",
    "State",
    "__version__",
    "progress",
    "run",
]
