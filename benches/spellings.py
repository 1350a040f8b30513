"""Circuits of one kind of gate, written with its own call and spelt out as compilers spell it."""

import cmath
import random
from collections.abc import Iterator
from itertools import pairwise, product
from math import pi, sqrt

from gate_list import PAULIS, Gate, GateList, phase_shift, rotation

PATTERNS = ["zz", "phase", "toffoli", "gadget"]
BASES = ["cnot", "clifford+t", "rz+sx"]
NUM_GATES = 120
GADGET_QUBITS = 4
# A mixed circuit has a layer of rotations after this many gates.
LAYER = 20


class Speller:
    """Writes in CNOTs and the one-qubit gates of a basis. The circuit is `gates` times e^(i·phase)."""

    def __init__(self, basis: str) -> None:
        self.basis = basis
        self.gates: list[Gate] = []
        self.phase = 0.0

    def rz(self, qubit: int, angle: float) -> None:
        if self.basis == "clifford+t":
            self.shift(qubit, angle)
            self.phase -= angle / 2
        else:
            self.gates.append(rotation("z", [qubit], angle))

    def shift(self, qubit: int, angle: float) -> None:
        if self.basis == "rz+sx":
            self.rz(qubit, angle)
            self.phase += angle / 2
        else:
            self.gates.append(phase_shift([qubit], angle))

    def hadamard(self, qubit: int) -> None:
        if self.basis == "rz+sx":
            self.rz(qubit, pi / 2)
            self.gates.append(Gate("sx", [], [qubit], [0.5 + 0.5j, 0.5 - 0.5j, 0.5 - 0.5j, 0.5 + 0.5j]))
            self.rz(qubit, pi / 2)
            self.phase += pi / 4
        else:
            self.gates.append(Gate("h", [], [qubit], [sqrt(0.5), sqrt(0.5), sqrt(0.5), -sqrt(0.5)]))

    def cnot(self, control: int, target: int) -> None:
        self.gates.append(Gate("x", [control], [target], PAULIS["x"]))

    def gadget(self, paulis: str, qubits: list[int], angle: float) -> None:
        turned = [(pauli, qubit) for pauli, qubit in zip(paulis, qubits) if pauli != "z"]
        for pauli, qubit in turned:
            if pauli == "y":
                self.shift(qubit, -pi / 2)
            self.hadamard(qubit)
        ladder = list(pairwise(qubits))
        for step in ladder:
            self.cnot(*step)
        self.rz(qubits[-1], angle)
        for step in reversed(ladder):
            self.cnot(*step)
        for pauli, qubit in turned:
            self.hadamard(qubit)
            if pauli == "y":
                self.shift(qubit, pi / 2)

    def controlled_phase(self, a: int, b: int, angle: float) -> None:
        self.shift(a, angle / 2)
        self.cnot(a, b)
        self.shift(b, -angle / 2)
        self.cnot(a, b)
        self.shift(b, angle / 2)

    def toffoli(self, a: int, b: int, target: int) -> None:
        self.hadamard(target)
        for control, sign in [(b, -1), (a, 1), (b, -1), (a, 1)]:
            self.cnot(control, target)
            self.shift(target, sign * pi / 4)
        self.hadamard(target)
        self.controlled_phase(a, b, pi / 2)


def both_ways(pattern: str, basis: str, is_mixed: bool, qubits: int) -> tuple[list[Gate], list[Gate]]:
    draws, native, speller = random.Random(1), [], Speller(basis)
    for number in range(1, NUM_GATES + 1):
        a, b, c, *_ = chosen = draws.sample(range(qubits), GADGET_QUBITS)
        angle = pi / 4 if basis == "clifford+t" else draws.uniform(0, pi)
        if pattern == "toffoli":
            native.append(Gate("x", [a, b], [c], PAULIS["x"]))
            speller.toffoli(a, b, c)
        elif pattern == "phase":
            native.append(phase_shift([a, b], 2 * angle))
            speller.controlled_phase(a, b, 2 * angle)
        else:
            paulis = "zz" if pattern == "zz" else "".join(draws.choices("xyz", k=GADGET_QUBITS))
            native.append(rotation(paulis, chosen[: len(paulis)], angle))
            speller.gadget(paulis, chosen[: len(paulis)], angle)
        if is_mixed and number % LAYER == 0:
            layer = [rotation("y", [qubit], draws.uniform(0, pi)) for qubit in range(qubits)]
            native += layer
            speller.gates += layer
    phase = cmath.exp(1j * speller.phase)
    return native, [*speller.gates, Gate("u", [], [0], [phase, 0, 0, phase])]


def circuits(qubits: int) -> Iterator[tuple[str, GateList, GateList]]:
    """The name of each circuit, its native form, and its spelling."""
    for pattern, is_mixed, basis in product(PATTERNS, [False, True], BASES):
        native, spelt = (GateList(qubits, gates) for gates in both_ways(pattern, basis, is_mixed, qubits))
        yield f"{pattern}.{basis}{'.mixed' * is_mixed}", native.from_entangled_start(), spelt.from_entangled_start()
