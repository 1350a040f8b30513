"""What the exact and the sampled run of a tape share."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import ExpectationMP, MeasurementProcess
from pennylane.operation import Operator, StatePrepBase
from pennylane.ops import LinearCombination, MeasurementValue, MidMeasure, Prod, SProd, Sum
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from .. import _core
from .._instructions import Instruction, complexes, embedded
from .._state import State
from ._gates import Translation, is_gate


@dataclass(frozen=True)
class Settings:
    is_density: bool
    gpu: bool | None
    readout_probability: float = 0.0
    dtype: Any = np.complex128


def is_postselection(op: Operator) -> bool:
    """What `defer_measurements` leaves of a postselected measurement."""
    return bool(op.name == "Projector" and len(op.data[0]) == len(op.wires))


def _as_measurements(op: Operator) -> list[Operator]:
    if not is_postselection(op):
        return [op]
    return [MidMeasure([wire], postselect=int(bit)) for wire, bit in zip(op.wires, op.data[0], strict=True)]


def terms_of(mp: MeasurementProcess) -> list[tuple[float, MeasurementProcess]]:
    """An expectation as a weighted sum of those that one basis can measure. Any other measurement is one term."""
    if isinstance(mp, ExpectationMP) and isinstance(mp.obs, Sum | Prod | SProd | LinearCombination):
        weights, terms = mp.obs.terms()
        if len(terms) != 1:
            return [(complex(weight).real, ExpectationMP(term)) for weight, term in zip(weights, terms, strict=True)]
    return [(1.0, mp)]


@dataclass(frozen=True)
class Outcome:
    """Stands in for a wire, as the place where a mid-circuit measurement's result is found."""

    measurement: MidMeasure


def on_outcomes(mp: MeasurementProcess) -> MeasurementProcess:
    """A statistic of mid-circuit measurements, on wires that tell apart two measurements of one qubit."""

    def moved(value: MeasurementValue) -> MeasurementValue:
        return MeasurementValue([MidMeasure([Outcome(each)]) for each in value.measurements], value.processing_fn)

    result = copy(mp)
    result.mv = moved(mp.mv) if isinstance(mp.mv, MeasurementValue) else [moved(value) for value in mp.mv]
    return result


class Simulation:
    """One tape, and a state on just the wires that it uses, prepared for its remaining `operations`."""

    def __init__(
        self, tape: QuantumScript, device_wires: Wires | None, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.tape, self.settings, self.rng = tape, settings, rng
        self.wires = _wire_order(tape, device_wires)
        self.qubits = {wire: len(self.wires) - 1 - place for place, wire in enumerate(self.wires)}
        seed = int(rng.integers(1 << 63))
        self.state = State(max(len(self.wires), 1), density=settings.is_density, seed=seed, gpu=settings.gpu)
        self.operations = [part for op in tape.operations for part in _as_measurements(op)]
        # Once they are deferred, their results are on wires.
        self.has_outcomes = any(op.name == "MidMeasureMP" for op in tape.operations)
        self.num_prepared_parameters = 0
        if self.operations and self._prepare(self.operations[0]):
            self.num_prepared_parameters = len(self.operations[0].data)
            self.operations = self.operations[1:]

    def _prepare(self, op: Operator) -> bool:
        if op.name == "QubitDensityMatrix":
            part = complexes(op.data[0])
        elif isinstance(op, StatePrepBase) and op.name != "BasisState":
            part = complexes(op.data[0].toarray() if getattr(op, "is_sparse", False) else op.state_vector()).ravel()
        else:
            return False
        self.state.initialise(embedded(part, self.lowest_first(op.wires), len(self.wires)))
        return True

    def lowest_first(self, wires: Iterable[Hashable]) -> list[int]:
        return [self.qubits[wire] for wire in wires][::-1]

    def translated(self, operations: Iterable[Operator]) -> Translation:
        translation = Translation(self.qubits)
        for op in operations:
            translation.add(op)
        return translation

    def apply(self, state: State, instructions: list[Instruction]) -> None:
        state._register.run(_core.Program(instructions, state.num_qubits), ())

    def readout(self, rotations: Sequence[Operator], wires: Iterable[Hashable]) -> list[Instruction]:
        """What comes between the circuit and the measurement of `wires`."""
        if not all(map(is_gate, rotations)):
            [tape], _ = qml.devices.preprocess.decompose(
                QuantumScript(rotations), is_gate, skip_initial_state_prep=False
            )
            rotations = tape.operations
        flip = [("X", self.settings.readout_probability)]
        flips = [("errors", flip, [self.qubits[wire]]) for wire in wires if self.settings.readout_probability]
        return [*self.translated(rotations).instructions, *flips]

    def wires_of(self, mp: MeasurementProcess) -> list[Hashable]:
        return list(mp.wires if mp.wires or mp.obs is not None else self.wires)


def _wire_order(tape: QuantumScript, device_wires: Wires | None) -> list[Hashable]:
    wires = list(tape.wires)
    if device_wires:
        measures_all = any(mp.obs is None and not mp.wires for mp in tape.measurements)
        return [wire for wire in device_wires + tape.wires if measures_all or wire in tape.wires]
    # As in default.qubit, wires keep their order of appearance unless they are numbered from 0.
    is_numbered = all(set(some) == set(range(len(some))) for some in (wires, tape.op_wires))
    return sorted(wires) if is_numbered else wires
