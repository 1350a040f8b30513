"""Gate lists: circuits in a form that every simulator's driver can read.

The first line is the number of qubits. Each other line is a gate: its name, the number of controls and each, the
number of targets and each, its angle, and the real and imaginary parts of its matrix on the targets, row by row. The
first target is the lowest bit of a row's number. If a line says `timed`, the gates before it prepare the start.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

PAULIS: dict[str, list[complex]] = {"x": [0, 1, 1, 0], "y": [0, -1j, 1j, 0], "z": [1, 0, 0, -1]}


@dataclass
class Gate:
    name: str
    controls: Sequence[int]
    targets: Sequence[int]
    matrix: Sequence[complex]
    angle: float = 0.0

    def __str__(self) -> str:
        parts = [part for element in self.matrix for part in (element.real, element.imag)]
        qubits = [len(self.controls), *self.controls, len(self.targets), *self.targets]
        return " ".join(map(str, [self.name, *qubits, self.angle, *parts]))

    @staticmethod
    def parse(line: str) -> "Gate":
        words = iter(line.split())
        name = next(words)
        controls, targets = ([int(word) for word in islice(words, int(next(words)))] for _ in range(2))
        angle, *parts = map(float, words)
        return Gate(name, controls, targets, list(map(complex, parts[::2], parts[1::2])), angle)


@dataclass
class GateList:
    qubits: int
    timed: list[Gate]
    start: list[Gate] = field(default_factory=list)

    def write(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [self.qubits, *self.start, *(["timed"] if self.start else []), *self.timed]
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    @staticmethod
    def read(path: Path) -> "GateList":
        qubits, _, gates = path.read_text().partition("\n")
        start, timed = (list(map(Gate.parse, part.splitlines())) for part in gates.rpartition("timed\n")[::2])
        return GateList(int(qubits), timed, start)

    def from_entangled_start(self) -> "GateList":
        """The same gates, after a state in which no qubit is separate from the rest."""
        qubits = range(self.qubits)
        start = [rotation("y", [t], 0.7 + 0.05 * t) for t in qubits]
        start += [phase_shift([t, (t + 1) % self.qubits], 1.9 + 0.03 * t) for t in qubits]
        start += [rotation("x", [t], 1.3 - 0.02 * t) for t in qubits]
        return GateList(self.qubits, self.timed, start)


def rotation(paulis: str, targets: Sequence[int], angle: float) -> Gate:
    """exp(-i·angle/2·P), where P has the letters of `paulis` on `targets`."""

    def element(row: int, column: int) -> complex:
        factors = (PAULIS[pauli][2 * (row >> i & 1) + (column >> i & 1)] for i, pauli in enumerate(paulis))
        return math.cos(angle / 2) * (row == column) - 1j * math.sin(angle / 2) * math.prod(factors)

    indices = range(2 ** len(paulis))
    return Gate(f"r{paulis}", [], targets, [element(row, column) for row in indices for column in indices], angle)


def phase_shift(qubits: Sequence[int], angle: float) -> Gate:
    return Gate("p", qubits[:-1], qubits[-1:], [1, 0, 0, cmath.exp(1j * angle)], angle)
