"""PennyLane's observables as Pauli sums or sparse matrices."""

from collections.abc import Hashable, Mapping
from functools import reduce
from operator import add, matmul
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.operation import Operator
from pennylane.ops import LinearCombination, Prod, SProd, Sum
from pennylane.pauli import PauliSentence, PauliWord
from scipy.sparse import csr_matrix

from .. import _core
from .._instructions import complexes
from .._observables import SparseMatrix

# A matrix on k wires is up to 4^k strings.
_MAX_EXPANDED_WIRES = 6
_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def pauli_weights(matrix: Any) -> dict[str, complex]:
    """The weight of each string in a matrix. Unlike `qml.pauli_decompose`, this keeps the small ones."""
    num_wires = len(matrix).bit_length() - 1
    weights = complexes(matrix).reshape((2,) * (2 * num_wires))
    for remaining in range(num_wires, 0, -1):
        # Tr(P·M) / 2 over the first wire that is left, whose letter becomes the last axis.
        weights = np.tensordot(weights, _PAULIS / 2, axes=([0, remaining], [2, 1]))
    return {"".join("IXYZ"[code] for code in codes): weights[tuple(codes)] for codes in np.argwhere(weights)}


def _sentence(obs: Operator) -> PauliSentence | None:
    """None if a part is too wide to expand."""
    if obs.pauli_rep is not None:
        return obs.pauli_rep
    if isinstance(obs, SProd):
        base = _sentence(obs.base)
        return None if base is None else base * obs.scalar
    if isinstance(obs, Sum | Prod | LinearCombination):
        parts = [_sentence(operand) for operand in obs.operands]
        return None if any(part is None for part in parts) else reduce(matmul if isinstance(obs, Prod) else add, parts)
    if len(obs.wires) > _MAX_EXPANDED_WIRES:
        return None
    weights = pauli_weights(obs.matrix() if obs.has_matrix else obs.sparse_matrix().toarray())
    return PauliSentence({PauliWord(dict(zip(obs.wires, word, strict=True))): value for word, value in weights.items()})


def _sparse(obs: Operator, wires: list[Hashable]) -> Any:
    if isinstance(obs, SProd):
        return _sparse(obs.base, wires) * complex(obs.scalar)
    if isinstance(obs, Sum | Prod | LinearCombination):
        return reduce(matmul if isinstance(obs, Prod) else add, [_sparse(operand, wires) for operand in obs.operands])
    own = csr_matrix(obs.sparse_matrix() if obs.has_sparse_matrix else obs.matrix())
    return qml.math.expand_matrix(own, obs.wires, wire_order=wires)


@qml.QueuingManager.stop_recording()
def hermitian_part(obs: Operator, qubits: Mapping[Hashable, int]) -> _core.PauliSum | _core.SparseMatrix:
    """PennyLane's devices give the real part of an expectation, which is the expectation of this."""
    sentence = _sentence(obs)
    if sentence is None:
        matrix = _sparse(obs, list(qubits))
        return SparseMatrix((matrix + matrix.conj().T) / 2)._core
    terms = [("".join(word.values()), [qubits[wire] for wire in word], weight) for word, weight in sentence.items()]
    return _core.PauliSum([(letters, on, complex(weight).real) for letters, on, weight in terms] or [("", [], 0)])
