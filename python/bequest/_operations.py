"""The gates and channels that states and circuits share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from math import sqrt
from typing import TYPE_CHECKING, TypeAlias

from numpy.typing import ArrayLike

from ._instructions import Complexes, Instruction, complexes

if TYPE_CHECKING:
    from typing_extensions import Self

Controls: TypeAlias = Iterable[int] | Mapping[int, int]
"""Qubits that must be 1, or the value that each must have."""


class Operations(ABC):
    """Each method returns its object, so calls can be chained. An operator's first qubit is its lowest bit."""

    @abstractmethod
    def _add(self, instruction: Instruction) -> Self: ...

    def _add_gate(
        self,
        kind: str,
        what: str | Complexes,
        qubits: Iterable[int],
        angles: Iterable[float],
        controls: Controls,
        inverse: bool = False,
    ) -> Self:
        pairs = list(controls.items()) if isinstance(controls, Mapping) else [(qubit, 1) for qubit in controls]
        if any(value not in (0, 1) for _, value in pairs):
            raise ValueError(f"The controls {controls} must each have the value 0 or 1.")
        all_qubits, states = [*(qubit for qubit, _ in pairs), *qubits], [bool(value) for _, value in pairs]
        return self._add((kind, what, all_qubits, tuple(angles), states, inverse))

    def gate(
        self, name: str, *qubits: int, angles: Iterable[float] = (), controls: Controls = (), inverse: bool = False
    ) -> Self:
        """Any gate of OpenQASM's standard libraries, such as `gate("cu", 0, 1, angles=[1, 2, 3, 4])`."""
        return self._add_gate("named", name, qubits, angles, controls, inverse)

    def h(self, qubit: int) -> Self:
        return self.gate("h", qubit)

    def x(self, qubit: int) -> Self:
        return self.gate("x", qubit)

    def y(self, qubit: int) -> Self:
        return self.gate("y", qubit)

    def z(self, qubit: int) -> Self:
        return self.gate("z", qubit)

    def s(self, qubit: int) -> Self:
        return self.gate("s", qubit)

    def t(self, qubit: int) -> Self:
        return self.gate("t", qubit)

    def cx(self, control: int, target: int) -> Self:
        return self.gate("cx", control, target)

    def cz(self, control: int, target: int) -> Self:
        return self.gate("cz", control, target)

    def swap(self, first: int, second: int) -> Self:
        return self.gate("swap", first, second)

    def rx(self, qubit: int, angle: float, *, controls: Controls = ()) -> Self:
        return self.gate("rx", qubit, angles=[angle], controls=controls)

    def ry(self, qubit: int, angle: float, *, controls: Controls = ()) -> Self:
        return self.gate("ry", qubit, angles=[angle], controls=controls)

    def rz(self, qubit: int, angle: float, *, controls: Controls = ()) -> Self:
        return self.gate("rz", qubit, angles=[angle], controls=controls)

    def phase(self, qubit: int, angle: float, *, controls: Controls = ()) -> Self:
        """Multiplies by exp(i·angle) where the qubit is 1."""
        return self.gate("p", qubit, angles=[angle], controls=controls)

    def rotate(self, paulis: str, qubits: Iterable[int], angle: float, *, controls: Controls = ()) -> Self:
        """exp(-i·angle/2·P), where P has the first letter on the first of `qubits`, and so on."""
        return self._add_gate("gadget", paulis, qubits, [angle], controls)

    def unitary(self, matrix: ArrayLike, qubits: Iterable[int], *, controls: Controls = ()) -> Self:
        """A square matrix, or the diagonal of one."""
        array, targets = complexes(matrix), list(qubits)
        side = 1 << len(targets)
        if array.shape not in ((side,), (side, side)):
            raise ValueError(f"A unitary on {targets} has shape {(side, side)} or {(side,)}, not {array.shape}.")
        return self._add_gate("dense" if array.ndim == 2 else "diagonal", array, targets, (), controls)

    def reset(self, qubit: int) -> Self:
        """Returns one qubit to 0."""
        return self._add(("reset", qubit))

    def kraus(self, matrices: ArrayLike, qubits: Iterable[int]) -> Self:
        """The channel with these Kraus operators."""
        array, targets = complexes(matrices), list(qubits)
        side = 1 << len(targets)
        if array.shape[1:] != (side, side):
            raise ValueError(f"Kraus operators on {targets} have shape (count, {side}, {side}), not {array.shape}.")
        return self._add(("kraus", array, targets))

    def pauli_errors(self, errors: Mapping[str, float], qubits: Iterable[int]) -> Self:
        """One of `errors`, with its probability, or else none. The first letter is on the first of `qubits`."""
        return self._add(("errors", list(errors.items()), list(qubits)))

    def dephase(self, qubit: int, probability: float) -> Self:
        """Z with this probability."""
        return self.pauli_errors({"Z": _checked(probability)}, [qubit])

    def depolarise(self, qubit: int, probability: float) -> Self:
        """One of X, Y and Z with this total probability."""
        return self.pauli_errors(dict.fromkeys("XYZ", _checked(probability) / 3), [qubit])

    def damp(self, qubit: int, probability: float) -> Self:
        """Decay from 1 to 0 with this probability."""
        kept, lost = sqrt(1 - _checked(probability)), sqrt(probability)
        return self.kraus([[[1.0, 0.0], [0.0, kept]], [[0.0, lost], [0.0, 0.0]]], [qubit])


def _checked(probability: float) -> float:
    if not 0 <= probability <= 1:
        raise ValueError(f"Invalid probability ({probability}): it must be from 0 to 1.")
    return probability
