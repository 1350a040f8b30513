"""Results from shots. Mid-circuit measurements and their conditions run in Rust, with all shots in one call."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pennylane.exceptions import DeviceError
from pennylane.measurements import ClassicalShadowMP, MeasurementProcess, SampleMP, ShadowExpvalMP
from pennylane.operation import Operator
from pennylane.ops import Conditional, MeasurementValue, MidMeasure
from pennylane.wires import Wires

from .. import _core
from .._instructions import END, Expression, Instruction
from ._gates import Translation
from ._simulation import Outcome, Simulation, on_outcomes, terms_of

SHADOWS = (ClassicalShadowMP, ShadowExpvalMP)

# A condition is a Python function, so it is tabulated.
_MAX_CONDITION_BITS = 16
# With postselect_mode="fill-shots", give up if none of this many shots is valid.
_MAX_FUTILE_SHOTS = 1 << 24
_MAX_ROUND = 1 << 20


@dataclass
class _Group:
    """Measurements that can share their shots, since they rotate each wire in the same way."""

    rotations: list[Operator] = field(default_factory=list)
    bases: dict[Hashable, list[Any]] = field(default_factory=dict)
    members: list[tuple[int, float, MeasurementProcess]] = field(default_factory=list)

    def admits(self, bases: dict[Hashable, list[Any]]) -> bool:
        return all(self.bases.get(wire, basis) == basis for wire, basis in bases.items())


def results(simulation: Simulation, postselect_mode: str | None) -> list[list[Any]]:
    """A list of the tape's results for each entry of its shot vector."""
    tape, sampler = simulation.tape, _Sampler(simulation)
    bins = list(tape.shots.bins())
    rows: list[list[Any]] = [[np.float64(0)] * len(tape.measurements) for _ in bins]
    for group in _groups(simulation):
        columns = Wires([*map(Outcome, sampler.bits), *group.bases])
        samples, is_valid = sampler.draw(group, tape.shots.total_shots, must_fill=postselect_mode == "fill-shots")
        for row, (start, end) in zip(rows, bins, strict=True):
            valid = is_valid[start:end]
            kept = samples[start:end][valid]
            for number, weight, mp in group.members:
                value = _processed(mp, kept, columns, simulation)
                if isinstance(mp, SampleMP) and postselect_mode == "pad-invalid-samples":
                    # JAX needs arrays of a known shape, and marks their gaps so.
                    value, found = np.full((len(valid), *value.shape[1:]), -(2**31), value.dtype), value
                    value[valid] = found
                row[number] = value if mp is tape.measurements[number] else row[number] + weight * value
    for number, mp in enumerate(tape.measurements):
        if isinstance(mp, SHADOWS):
            for row, (start, end) in zip(rows, bins, strict=True):
                row[number] = sampler.shadow(mp, end - start)
    return rows


def _processed(mp: MeasurementProcess, samples: NDArray[np.int64], columns: Wires, simulation: Simulation) -> Any:
    if mp.mv is not None and simulation.has_outcomes:
        return on_outcomes(mp).process_samples(samples, columns)
    wires = Wires(simulation.wires_of(mp))
    return mp.process_samples(samples[:, columns.indices(wires)], wires)


def _groups(simulation: Simulation) -> list[_Group]:
    groups: list[_Group] = []
    for number, whole in enumerate(simulation.tape.measurements):
        for weight, mp in [] if isinstance(whole, SHADOWS) else terms_of(whole):
            rotations = mp.diagonalizing_gates()
            wires = [] if mp.mv is not None and simulation.has_outcomes else simulation.wires_of(mp)
            bases = {wire: [_identity(gate) for gate in rotations if wire in gate.wires] for wire in wires}
            group = next((group for group in groups if group.admits(bases)), None)
            if group is None:
                groups.append(group := _Group())
            group.rotations += [gate for gate in rotations if not any(wire in group.bases for wire in gate.wires)]
            group.bases |= bases
            group.members.append((number, weight, mp))
    return groups


def _identity(gate: Operator) -> tuple[Any, ...]:
    """PennyLane's own hash rounds and abridges matrices."""
    return gate.hash, [np.asarray(value).tobytes() for value in gate.data]


class _Sampler:
    """Runs the gates before the first mid-circuit measurement once, and keeps the rest for each group's shots."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        measurements = [op for op in simulation.operations if op.name == "MidMeasureMP"]
        self.bits: dict[MidMeasure, int] = {}
        self.postselected: list[tuple[int, int]] = []
        translation = Translation(simulation.qubits)
        for op in simulation.operations:
            if measurements and op is measurements[0]:
                simulation.apply(simulation.state, translation.instructions)
                translation = Translation(simulation.qubits)
            self._add(op, translation)
        if not measurements:
            simulation.apply(simulation.state, translation.instructions)
        self.rest: list[Instruction] = translation.instructions if measurements else []

    def _add(self, op: Operator, translation: Translation) -> None:
        if type(op) is Conditional:
            translation.instructions.append(("if", self._condition(op.meas_val)))
            self._add(op.base, translation)
            translation.instructions.append(END)
        elif op.name == "MidMeasureMP":
            qubit, bit = self.simulation.qubits[op.wires[0]], self.bits.setdefault(op, len(self.bits))
            translation.instructions += [("measure", qubit, bit), ("reset", qubit)][: 1 + op.reset]
            if op.postselect is not None:
                self.postselected.append((bit, op.postselect))
        else:
            translation.add(op)

    def _condition(self, value: MeasurementValue) -> Expression:
        bits = [self.bits[measurement] for measurement in value.measurements]
        if len(bits) > _MAX_CONDITION_BITS:
            raise DeviceError(f"A condition on {len(bits)} measurements exceeds the limit of {_MAX_CONDITION_BITS}.")
        expression: Expression = [("number", 0)]
        for outcomes, holds in value.items():
            if holds:
                expression += [("bits_equal", bits, list(map(bool, outcomes))), ("LOGIC_OR",)]
        return expression

    def draw(self, group: _Group, shots: int, must_fill: bool) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """A row for each shot, with its mid-circuit outcomes and then the group's wires, and whether it is valid."""
        samples = self._sample(group.rotations, list(group.bases), shots)
        is_valid = self._valid(samples)
        if not must_fill:
            return samples, is_valid
        samples, drawn = samples[is_valid], shots
        while len(samples) < shots:
            if drawn >= _MAX_FUTILE_SHOTS and not len(samples):
                raise DeviceError(f"The postselected outcomes did not occur in {drawn} shots.")
            more = self._sample(group.rotations, list(group.bases), min(drawn, _MAX_ROUND))
            samples, drawn = np.concatenate([samples, more[self._valid(more)]]), drawn + len(more)
        return samples[:shots], np.ones(shots, dtype=bool)

    def _valid(self, samples: NDArray[np.int64]) -> NDArray[np.bool_]:
        is_valid = np.ones(len(samples), dtype=bool)
        for bit, outcome in self.postselected:
            is_valid &= samples[:, bit] == outcome
        return is_valid

    def _sample(self, rotations: Sequence[Operator], wires: list[Hashable], shots: int) -> NDArray[np.int64]:
        state, qubits = self.simulation.state, [self.simulation.qubits[wire] for wire in wires]
        instructions = self.rest + self.simulation.readout(rotations, wires)
        if qubits and not instructions:
            return state.sample(shots, qubits).astype(np.int64)[:, None] >> np.arange(len(qubits)) & 1
        instructions += [("measure", qubit, bit) for bit, qubit in enumerate(qubits, len(self.bits))]
        num_bits = len(self.bits) + len(qubits)
        bits = state._register.sample_program(_core.Program(instructions, state.num_qubits, num_bits), (), shots)
        return bits.reshape(shots, num_bits).astype(np.int64)

    def shadow(self, mp: MeasurementProcess, shots: int) -> Any:
        simulation, state = self.simulation, self.simulation.state
        if self.rest or simulation.settings.readout_probability:
            raise DeviceError(f"{mp} is not supported with readout errors, postselection or undeferred measurements.")
        process = mp.process_density_matrix_with_shots if state.is_density else mp.process_state_with_shots
        tensor = state.amplitudes().reshape((2,) * (state.num_qubits << state.is_density))
        return process(tensor, Wires(simulation.wires), shots, rng=simulation.rng)
