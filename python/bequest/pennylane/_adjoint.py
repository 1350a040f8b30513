"""Derivatives by the adjoint method."""

from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import ExecutionConfig
from pennylane.devices.preprocess import decompose, null_postprocessing
from pennylane.exceptions import DeviceError
from pennylane.measurements import ExpectationMP
from pennylane.operation import Operator
from pennylane.ops import Controlled
from pennylane.tape import QuantumScript
from scipy.sparse import coo_array

from ._gates import GATE_SET, is_differentiable
from ._observables import hermitian_part
from ._simulation import Simulation, is_postselection


def _is_trainable(op: Operator) -> bool:
    return any(map(qml.math.requires_grad, op.data))


def _is_ready(op: Operator) -> bool:
    return is_differentiable(op) or not _is_trainable(op)


def _decomposition(op: Operator) -> list[Operator]:
    """PennyLane may take a controlled gate apart by its matrix, which cannot be differentiated everywhere."""
    if isinstance(op, Controlled):
        return [qml.ctrl(part, op.control_wires, op.control_values) for part in _decomposition(op.base)]
    return list(op.decomposition())


def _is_expectation(mp: Any) -> bool:
    return isinstance(mp, ExpectationMP) and mp.obs is not None


def supports(tape: QuantumScript, config: ExecutionConfig) -> bool:
    if tape.shots or not all(map(_is_expectation, tape.measurements)):
        return False
    defers = config.mcm_config.mcm_method in (None, "deferred")
    for op in tape.operations:
        if is_postselection(op) or (op.name == "MidMeasureMP" and not (defers and op.postselect is None)):
            return False
    try:
        decompose(tape, _is_ready, skip_initial_state_prep=False, decomposer=_decomposition)
    except DeviceError:
        return False
    return True


@qml.transform
def prepare(tape: QuantumScript, name: str) -> Any:
    """Leaves trainable parameters only in angles, as far as that can be done."""
    if tape.shots or not all(map(_is_expectation, tape.measurements)):
        raise DeviceError(f"The adjoint method of {name} is supported only for expectations, and without shots.")
    gate_set = {gate for gate in GATE_SET if "Unitary" not in gate and "BlockEncode" not in gate}
    [tape], _ = decompose(
        tape, _is_ready, skip_initial_state_prep=False, decomposer=_decomposition, target_gates=gate_set, name=name
    )
    if any(_is_trainable(mp.obs) for mp in tape.measurements):
        # The coefficients then enter classically, and so get their derivatives.
        return qml.transforms.split_to_single_terms(tape)
    return [tape], null_postprocessing


class Recording:
    """A tape that has been run so that it can be differentiated."""

    def __init__(self, simulation: Simulation) -> None:
        tape = simulation.tape
        if not all(map(_is_expectation, tape.measurements)) or any(
            op.name == "MidMeasureMP" for op in simulation.operations
        ):
            raise DeviceError("The adjoint method is supported only for expectations after unitary gates.")
        columns = {parameter: column for column, parameter in enumerate(tape.trainable_params)}
        for parameter in columns:
            info = tape.par_info[parameter]
            if info["op_idx"] < len(tape.operations) and not is_differentiable(info["op"]):
                raise DeviceError(f"The adjoint method is not supported for the trainable {info['op'].name}.")

        translation = simulation.translated(simulation.operations)
        with simulation.state.recording():
            simulation.apply(simulation.state, translation.instructions)
        self.register = simulation.state._register
        self.observables = [hermitian_part(mp.obs, simulation.qubits) for mp in tape.measurements]

        # The derivative of each angle by each trainable parameter.
        places = [columns.get(simulation.num_prepared_parameters + parameter) for parameter, _ in translation.angles]
        rows = [row for row, column in enumerate(places) if column is not None]
        entries = [translation.angles[row][1] for row in rows], (rows, [places[row] for row in rows])
        self.chain_rule = coo_array(entries, shape=(len(places), len(columns)), dtype=float).T.tocsr()

    def jacobian(self) -> tuple[Any, Any]:
        """The tape's result and its Jacobian."""
        rows = self.register.differentiate(self.observables)
        values = [np.float64(value) for value, _ in rows]
        return unpacked(values), unpacked([unpacked(list(map(np.array, self.chain_rule @ row))) for _, row in rows])

    def vjp(self, cotangents: Any) -> tuple[Any, Any]:
        """The tape's result and the product. Each cotangent is a number, or a batch of them."""
        each = np.broadcast_arrays(*cotangents) if len(self.observables) > 1 else [np.squeeze(cotangents)]
        weights = np.real(each).astype(float)
        gradients = [
            self.register.differentiate_weighted(list(zip(column, self.observables, strict=True)))[1]
            for column in weights.reshape(len(weights), -1).T
        ]
        products = (self.chain_rule @ np.transpose(gradients)).reshape(self.chain_rule.shape[0], *weights.shape[1:])
        return unpacked(list(self.register.expectations(self.observables))), tuple(products)


def unpacked(values: list[Any]) -> Any:
    """PennyLane leaves out a tuple of one."""
    return values[0] if len(values) == 1 else tuple(values)
