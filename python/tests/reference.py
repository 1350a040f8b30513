"""A slow, dense simulator that shares nothing with the library."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

PAULIS = {"I": np.eye(2), "X": np.array([[0, 1], [1, 0]]), "Y": np.array([[0, -1j], [1j, 0]]), "Z": np.diag([1, -1])}


def pauli(letters: str) -> Any:
    """The last letter is on qubit 0."""
    return reduce(np.kron, [PAULIS[letter] for letter in letters])


def rotation(letters: str, angle: float) -> Any:
    return np.cos(angle / 2) * pauli("I" * len(letters)) - 1j * np.sin(angle / 2) * pauli(letters)


def widened(matrix: Any, qubits: Sequence[int], num_qubits: int, controls: dict[int, int] | None = None) -> Any:
    whole = np.zeros((1 << num_qubits,) * 2, dtype=complex)
    for column in range(1 << num_qubits):
        if any(column >> qubit & 1 != value for qubit, value in (controls or {}).items()):
            whole[column, column] = 1
            continue
        own = sum((column >> qubit & 1) << place for place, qubit in enumerate(qubits))
        rest = column & ~sum(1 << qubit for qubit in qubits)
        for row, element in enumerate(matrix[:, own]):
            whole[rest + sum((row >> place & 1) << qubit for place, qubit in enumerate(qubits)), column] = element
    return whole


def random_isometry(rng: np.random.Generator, rows: int, columns: int) -> Any:
    return np.linalg.qr(rng.normal(size=(rows, 2 * columns)).view(complex))[0]


def random_state(rng: np.random.Generator, num_qubits: int) -> Any:
    return random_isometry(rng, 1 << num_qubits, 1)[:, 0]


def random_hermitian(rng: np.random.Generator, num_qubits: int) -> Any:
    matrix = rng.normal(size=(1 << num_qubits, 2 << num_qubits)).view(complex)
    return matrix + matrix.conj().T


def assert_close(found: Any, expected: Any, tolerance: float = 1e-10) -> None:
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_drawn_from(counts: Any, probabilities: Any) -> None:
    """Each count is within five standard deviations, and nothing impossible was drawn."""
    counts, probabilities = np.asarray(counts), np.clip(probabilities, 0, 1)
    expected = counts.sum() * probabilities
    assert counts.sum() > 0
    assert not counts[probabilities < 1e-12].any()
    assert (abs(counts - expected) <= 5 * np.sqrt(expected * (1 - probabilities)) + 2).all()
