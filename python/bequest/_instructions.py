"""The tuples in which a whole circuit crosses into Rust. The first qubit of an operator is its lowest bit.

    (kind, what, qubits, angles, control_states, inverse)   a gate, whose controls come first among its qubits
        "named" by its name in Qiskit; "pauli" or "gadget" by its letters; "dense" or "diagonal" by its array
    ("kraus", matrices, qubits)    ("errors", [(letters, probability)], qubits)
    ("measure", qubit, bit)    ("reset", qubit)    ("misread", bits, probabilities)
    ("assign", variable, value)    ("store", value, bits)
    ("if", value)  ("else",)  ("while", value)  ("for", variable, count)  ("break",)  ("continue",)
    ("switch", value)  ("case", labels)  ("default",)  ("end",)

An angle or a value is a float, or a list of operands and operators in postfix order:

    ("number", n)  ("parameter", n)  ("variable", n)  ("bits", bits)  ("bits_equal", bits, truths)
    ("WRAP", width)  ("TRUTH",)  ("REAL",), and Qiskit's operators by name, such as ("BIT_XOR",)
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Instruction: TypeAlias = tuple[Any, ...]
Expression: TypeAlias = list[tuple[Any, ...]]
Complexes: TypeAlias = NDArray[np.complex128]
Reals: TypeAlias = NDArray[np.float64]

END: Instruction = ("end",)

# PennyLane and Qiskit accept matrices that are about this far from unitary.
_FRAMEWORK_TOLERANCE = 2e-5


def named(name: str, *qubits: int) -> Instruction:
    return ("named", name, qubits, (), (), False)


def complexes(values: ArrayLike) -> Complexes:
    """A copy, in the layout that Rust reads."""
    return np.array(values, dtype=np.complex128, order="C")


def polished(matrices: ArrayLike) -> Complexes:
    """A unitary, or Kraus operators, with the rounding taken out. Those that are plainly wrong stay so."""
    given = complexes(matrices)
    stack = given.reshape(-1, given.shape[-1])
    for _ in range(2):
        excess = stack.conj().T @ stack - np.eye(stack.shape[1])
        if not 1e-14 < np.abs(excess).max() < _FRAMEWORK_TOLERANCE:
            break
        # Newton's step towards the nearest isometry squares the error.
        stack -= stack @ excess / 2
    return given


def polished_diagonal(entries: ArrayLike) -> Complexes:
    given = complexes(entries)
    return complexes(given / abs(given)) if np.abs(abs(given) - 1).max() < _FRAMEWORK_TOLERANCE else given


def embedded(part: Complexes, qubits: Sequence[int], num_qubits: int) -> Complexes:
    """The whole state vector or density matrix in which `qubits` have the state `part`, and the others are 0."""
    if list(qubits) == list(range(num_qubits)):
        return part
    indices = np.zeros(1, dtype=np.int64)
    for qubit in qubits:
        indices = np.concatenate([indices, indices + (1 << qubit)])
    whole = np.zeros((1 << num_qubits,) * part.ndim, dtype=np.complex128)
    whole[np.ix_(*[indices] * part.ndim)] = part
    return whole
