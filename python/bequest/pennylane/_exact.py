"""Results without shots. Each outcome of a mid-circuit measurement is a branch with its probability."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pennylane.exceptions import DeviceError
from pennylane.measurements import ExpectationMP, MeasurementProcess, ProbabilityMP, StateMP, VarianceMP
from pennylane.measurements.state import DensityMatrixMP
from pennylane.operation import Operator
from pennylane.ops import Conditional, MidMeasure
from pennylane.wires import Wires

from .._state import State
from ._observables import hermitian_part
from ._simulation import Simulation, on_outcomes, terms_of

# The chance of an outcome that only rounding makes possible is below this.
_NEGLIGIBLE = 1e-12


class _Branch(NamedTuple):
    probability: float
    state: State
    outcomes: dict[MidMeasure, int]


def results(simulation: Simulation) -> list[Any]:
    measurements = simulation.tape.measurements
    reader = _Reader(simulation)
    weights, rows = [], []
    for branch in _branches(simulation):
        weights.append(branch.probability)
        rows.append(reader.read(branch))
    if not rows:
        raise DeviceError("The postselected outcomes cannot occur.")
    shares = np.array(weights) / sum(weights)
    return [_combined(mp, shares, values) for mp, values in zip(measurements, zip(*rows, strict=True), strict=True)]


def _branches(simulation: Simulation) -> Iterator[_Branch]:
    """Depth first, so that at most one state waits for each measurement."""
    operations, waiting = simulation.operations, [(0, _Branch(1.0, simulation.state, {}))]
    while waiting:
        start, (probability, state, outcomes) = waiting.pop()
        end = next((n for n in range(start, len(operations)) if isinstance(operations[n], MidMeasure)), None)
        taken = (_resolved(op, outcomes) for op in operations[start:end])
        simulation.apply(state, simulation.translated(op for op in taken if op is not None).instructions)
        if end is None:
            yield _Branch(probability, state, outcomes)
            continue
        measurement = operations[end]
        qubit = simulation.qubits[measurement.wires[0]]
        chances = state.probabilities([qubit])
        possible = [bit for bit in (0, 1) if chances[bit] > _NEGLIGIBLE and measurement.postselect in (None, bit)]
        for bit in possible:
            own = state if bit == possible[-1] else state.copy()
            chance = own.postselect(qubit, bit)
            if measurement.reset and bit:
                own.x(qubit)
            waiting.append((end + 1, _Branch(probability * chance, own, outcomes | {measurement: bit})))


def _resolved(op: Operator, outcomes: dict[MidMeasure, int]) -> Operator | None:
    while type(op) is Conditional:
        if not op.meas_val.concretize(outcomes):
            return None
        op = op.base
    return op


def _combined(mp: MeasurementProcess, shares: Any, values: tuple[Any, ...]) -> Any:
    if isinstance(mp, VarianceMP):
        means, variances = np.transpose(values)
        return shares @ (variances + (means - shares @ means) ** 2)
    if len(values) == 1:
        return values[0]
    if isinstance(mp, ExpectationMP | ProbabilityMP | DensityMatrixMP) or np.ndim(values[0]) == 2:
        return np.tensordot(shares, values, axes=1)[()]
    raise DeviceError(f"{mp} is not supported after mid-circuit measurements, unless mcm_method='deferred'.")


class _Reader:
    """Takes a tape's measurements from each branch. A variance comes with its mean."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.observables = {
            number: hermitian_part(mp.obs, simulation.qubits)
            for number, mp in enumerate(simulation.tape.measurements)
            if isinstance(mp, ExpectationMP | VarianceMP) and mp.obs is not None
            if not simulation.settings.readout_probability
        }

    def read(self, branch: _Branch) -> list[Any]:
        register = branch.state._register
        means = dict(zip(self.observables, register.expectations(list(self.observables.values())), strict=True))
        row = []
        for number, mp in enumerate(self.simulation.tape.measurements):
            if number not in means:
                row.append(self._read_in_basis(mp, branch))
            elif isinstance(mp, VarianceMP):
                row.append((means[number], register.variance(self.observables[number])))
            else:
                row.append(means[number])
        return row

    def _read_in_basis(self, mp: MeasurementProcess, branch: _Branch) -> Any:
        simulation = self.simulation
        if not isinstance(mp, ExpectationMP | VarianceMP | ProbabilityMP):
            return self._read_state(mp, self._rotated(branch.state, mp, []))
        if isinstance(mp, ExpectationMP) and len(terms := terms_of(mp)) != 1:
            return sum(weight * self._read_in_basis(term, branch) for weight, term in terms)
        if mp.mv is not None and simulation.has_outcomes:
            mp = on_outcomes(mp)
            probabilities = np.zeros((2,) * len(mp.wires))
            probabilities[tuple(branch.outcomes[wire.measurement] for wire in mp.wires)] = 1
        elif wires := simulation.wires_of(mp):
            probabilities = self._rotated(branch.state, mp, wires).probabilities(simulation.lowest_first(wires))
        else:
            probabilities = np.ones(1)
        if isinstance(mp, ProbabilityMP):
            return probabilities.ravel()
        values = np.real(mp.eigvals()).astype(float)
        mean = probabilities.ravel() @ values
        return mean if isinstance(mp, ExpectationMP) else (mean, probabilities.ravel() @ (values - mean) ** 2)

    def _rotated(self, state: State, mp: MeasurementProcess, wires: list[Any]) -> State:
        if instructions := self.simulation.readout(mp.diagonalizing_gates(), wires):
            state = state.copy()
            self.simulation.apply(state, instructions)
        return state

    def _read_state(self, mp: MeasurementProcess, state: State) -> Any:
        # Some measurements ignore the wire order that they are given, and take their labels for places.
        places = {wire: place for place, wire in enumerate(self.simulation.wires)}
        mp, wires, amplitudes = mp.map_wires(places), Wires(range(len(places))), state.amplitudes()
        if state.is_density and type(mp) is StateMP:
            mp = DensityMatrixMP(mp.wires or wires)
        result = (
            mp.process_density_matrix(amplitudes, wires) if state.is_density else mp.process_state(amplitudes, wires)
        )
        return result.astype(self.simulation.settings.dtype, copy=False) if isinstance(mp, StateMP) else result
