"""PennyLane's operations as instructions. Its first wire is the highest bit of a matrix, and ours the lowest."""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pennylane as qml
from pennylane.exceptions import DeviceError
from pennylane.operation import Channel, Operator
from pennylane.ops import Adjoint, Controlled, ControlledOp

from .._instructions import Instruction, complexes, named, polished, polished_diagonal
from ._observables import pauli_weights

Qubits: TypeAlias = Mapping[Hashable, int]
"""The qubit of each wire."""

_CONSTANT = {
    "PauliX": "x",
    "PauliY": "y",
    "PauliZ": "z",
    "Hadamard": "h",
    "S": "s",
    "T": "t",
    "SX": "sx",
    "CNOT": "cx",
    "CY": "cy",
    "CZ": "cz",
    "CH": "ch",
    "SWAP": "swap",
    "ISWAP": "iswap",
    "CSWAP": "cswap",
    "Toffoli": "ccx",
    "CCZ": "ccz",
}
# One gate for each of the operation's parameters.
_ROTATIONS = {
    "RX": ["rx"],
    "RY": ["ry"],
    "RZ": ["rz"],
    "Rot": ["rz", "ry", "rz"],
    "PhaseShift": ["p"],
    "U1": ["p"],
    "IsingXX": ["rxx"],
    "IsingYY": ["ryy"],
    "IsingZZ": ["rzz"],
}
# The Pauli strings of each one's generator commute, so it is a product of their gadgets.
_GENERATED = {
    "IsingXY",
    "OrbitalRotation",
    *(f"{size}Excitation{sign}" for size in ("Single", "Double") for sign in ("", "Plus", "Minus")),
    *(f"CPhaseShift{bits}" for bits in ("00", "01", "10")),
}
_IGNORED = {"Identity", "Barrier", "WireCut", "Snapshot"}
_DIFFERENTIABLE = {*_CONSTANT, *_ROTATIONS, *_GENERATED, *_IGNORED, "PauliRot", "MultiRZ", "GlobalPhase"}
_ALWAYS_MATRICES = {"QubitUnitary", "DiagonalQubitUnitary", "BlockEncode"}
# On more wires than this, a decomposition is usually faster than a matrix.
_MAX_MATRIX_WIRES = 4

GATE_SET = {*_DIFFERENTIABLE, *_ALWAYS_MATRICES, "MultiControlledX", "ControlledQubitUnitary", "MidMeasureMP"}
GATE_SET |= {f"{modifier}({name})" for name in GATE_SET for modifier in ("C", "Adjoint")}


def is_differentiable(op: Operator) -> bool:
    """Whether all of its parameters become angles that a recording can differentiate by."""
    return op.name in _DIFFERENTIABLE or (isinstance(op, Adjoint | Controlled) and is_differentiable(op.base))


def is_gate(op: Operator) -> bool:
    if op.name in _DIFFERENTIABLE or op.name in _ALWAYS_MATRICES:
        return True
    if isinstance(op, Adjoint | Controlled):
        return is_gate(op.base)
    return bool(op.has_matrix and (len(op.wires) <= _MAX_MATRIX_WIRES or not op.has_decomposition))


class Angle(NamedTuple):
    """The angle of a rotation is `factor` times one of the tape's parameters."""

    parameter: int
    factor: float


class _Step(NamedTuple):
    kind: str
    what: Any
    qubits: list[int]
    angle: Angle | None = None


class Translation:
    """Instructions, and where each of their angles comes from."""

    def __init__(self, qubits: Qubits) -> None:
        self.qubits = qubits
        self.instructions: list[Instruction] = []
        self.angles: list[tuple[int, float]] = []
        self.num_parameters = 0

    def add(self, op: Operator) -> None:
        # The first two cases only save time, which on a small state is mostly spent here.
        if name := _CONSTANT.get(op.name):
            self.instructions.append(named(name, *self._on(op)))
            return
        if names := _ROTATIONS.get(op.name):
            qubits = [self.qubits[wire] for wire in op.wires.labels]
            for parameter, (name, angle) in enumerate(zip(names, op.data, strict=True), self.num_parameters):
                self.instructions.append(("named", name, qubits, (_real(angle),), (), False))
                self.angles.append((parameter, 1))
        elif op.name == "BasisState":
            flipped = (qubit for qubit, bit in zip(self._on(op), op.data[0], strict=True) if bit)
            self.instructions += (named("x", qubit) for qubit in flipped)
        elif op.name == "PauliError":
            self.instructions.append(("errors", [(op.hyperparameters["operators"], float(op.data[0]))], self._on(op)))
        elif op.name == "QubitDensityMatrix":
            self.instructions.append(("kraus", polished(_replacement(op.data[0])), self._on(op)[::-1]))
        elif isinstance(op, Channel):
            self.instructions.append(("kraus", polished(op.kraus_matrices()), self._on(op)[::-1]))
        else:
            self._add_gate(op)
        self.num_parameters += len(op.data)

    def _add_gate(self, op: Operator) -> None:
        controls: list[int] = []
        states: list[bool] = []
        inverse = False
        while hasattr(op, "base") and isinstance(op, Adjoint | Controlled):
            if isinstance(op, Adjoint):
                inverse = not inverse
            else:
                controls += (self.qubits[wire] for wire in op.control_wires)
                states += map(bool, op.control_values)
            op = op.base
        for kind, what, qubits, angle in self._steps(op)[:: -1 if inverse else 1]:
            if angle is None:
                self.instructions.append((kind, what, controls + qubits, (), states, inverse))
                continue
            factor = -angle.factor if inverse else angle.factor
            value = factor * _real(op.data[angle.parameter])
            self.instructions.append((kind, what, controls + qubits, (value,), states, False))
            self.angles.append(Angle(self.num_parameters + angle.parameter, factor))

    def _steps(self, op: Operator) -> list[_Step]:
        name = op.name
        if name in _IGNORED:
            return []
        if name == "GlobalPhase":
            return [_Step("gadget", "", [], Angle(0, 2))]
        qubits = self._on(op)
        if name in _ROTATIONS:
            return [_Step("named", gate, qubits, Angle(number, 1)) for number, gate in enumerate(_ROTATIONS[name])]
        if name in _CONSTANT:
            return [_Step("named", _CONSTANT[name], qubits)]
        if name in ("PauliRot", "MultiRZ"):
            return [_Step("gadget", op.hyperparameters.get("pauli_word", "Z" * len(qubits)), qubits, Angle(0, 1))]
        if name in _GENERATED:
            return [_Step("gadget", letters, qubits, Angle(0, factor)) for letters, factor in _gadgets(name)]
        if name == "DiagonalQubitUnitary":
            return [_Step("diagonal", polished_diagonal(op.data[0]), qubits[::-1])]
        return [_Step("dense", polished(op.matrix() if op.has_matrix else op.sparse_matrix().toarray()), qubits[::-1])]

    def _on(self, op: Operator) -> list[int]:
        # A controlled gate's `wires` is worked out afresh each time, which takes longer than all else here.
        is_controlled = isinstance(op, ControlledOp)
        labels = op.control_wires.labels + op.base.wires.labels if is_controlled else op.wires.labels
        return [self.qubits[wire] for wire in labels]


def _real(angle: Any) -> float:
    value = complex(angle)
    if value.imag:
        raise DeviceError(f"The angle {angle} is complex, so its gate is not unitary.")
    return value.real


@cache
@qml.QueuingManager.stop_recording()
def _gadgets(name: str) -> list[tuple[str, float]]:
    """Each string with the factor of its angle. PennyLane's gate is exp(iθ·G), and a gadget is exp(-iθ/2·P)."""
    gate = getattr(qml, name)
    wires = range(gate.num_wires)
    weights = pauli_weights(qml.matrix(gate(0.0, wires=wires).generator(), wire_order=wires))
    return [(letters, -2 * weight.real) for letters, weight in weights.items()]


def _replacement(density: Any) -> Any:
    """The Kraus operators of the channel that turns every state into `density`."""
    weights, vectors = np.linalg.eigh(complexes(density))
    roots = (vectors * np.sqrt(weights.clip(0))).T[weights > 0]
    return [np.outer(root, basis_state) for root in roots for basis_state in np.eye(len(weights))]
