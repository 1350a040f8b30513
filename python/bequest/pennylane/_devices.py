"""The devices: what they accept, and how PennyLane should prepare tapes for them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import Device, ExecutionConfig, preprocess
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.exceptions import DeviceError
from pennylane.measurements import MeasurementProcess, SampleMeasurement
from pennylane.operation import Channel, Operator
from pennylane.ops import Conditional
from pennylane.tape import QuantumScript

from . import _adjoint, _exact, _shots
from ._adjoint import Recording, unpacked
from ._gates import GATE_SET, is_gate
from ._simulation import Settings, Simulation, is_postselection, terms_of

_MCM_METHODS = ("deferred", "one-shot", "tree-traversal")
_CHANNELS = {*qml.ops.channel.__qubit_channels__, "QubitDensityMatrix"}
# Backpropagation gives Hessians without `max_diff`, so what stands in for it must too.
_BACKPROP_ORDER = 2


def _is_sampled(mp: MeasurementProcess) -> bool:
    if isinstance(mp, _shots.SHADOWS):
        return True
    has_basis = all(term.obs is None or term.obs.has_diagonalizing_gates for _, term in terms_of(mp))
    return isinstance(mp, SampleMeasurement) and has_basis


def _is_observable(obs: Operator) -> bool:
    if parts := getattr(obs, "operands", None) or ([obs.base] if obs.name == "SProd" else None):
        return all(map(_is_observable, parts))
    return bool(obs.pauli_rep is not None or obs.has_matrix or obs.has_sparse_matrix)


class _Device(Device):
    def __init__(self, wires: Any, shots: Any, seed: Any, settings: Settings) -> None:
        super().__init__(wires=wires, shots=shots)
        is_global = isinstance(seed, str) and seed == "global"
        self._rng = np.random.default_rng(np.random.randint(1 << 31) if is_global else seed)
        self._settings = settings

    def _is_supported(self, op: Operator) -> bool:
        if type(op) is Conditional:
            return self._is_supported(op.base) and not is_postselection(op.base)
        if op.name == "Projector":
            return is_postselection(op)
        if op.name == "MidMeasureMP" or is_gate(op):
            return True
        return self._settings.is_density and (isinstance(op, Channel) or op.name in _CHANNELS)

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        config = config or ExecutionConfig()
        if config.device_options:
            raise DeviceError(f"The device options {list(config.device_options)} are not present on {self.name}.")
        method = config.mcm_config.mcm_method or ("one-shot" if circuit is not None and circuit.shots else "deferred")
        method = "tree-traversal" if method == "device" else method
        if method not in _MCM_METHODS:
            raise DeviceError(f"mcm_method={method!r} is not supported on {self.name}. Use one of {_MCM_METHODS}.")
        return replace(config, mcm_config=replace(config.mcm_config, mcm_method=method))

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> qml.CompilePipeline:
        config = execution_config or ExecutionConfig()
        name, defers = self.name, config.mcm_config.mcm_method in (None, "deferred")
        pipeline = qml.CompilePipeline()
        if defers:
            pipeline.add_transform(qml.defer_measurements, allow_postselect=True)
        pipeline.add_transform(
            preprocess.decompose,
            stopping_condition=self._is_supported,
            device_wires=self.wires,
            target_gates=GATE_SET | _CHANNELS if self._settings.is_density else GATE_SET,
            name=name,
        )
        pipeline.add_transform(preprocess.device_resolve_dynamic_wires, wires=self.wires, allow_resets=not defers)
        pipeline.add_transform(preprocess.validate_device_wires, self.wires, name=name)
        pipeline.add_transform(preprocess.validate_observables, _is_observable, name=name)
        pipeline.add_transform(preprocess.validate_measurements, sample_measurements=_is_sampled, name=name)
        pipeline.add_transform(qml.transforms.broadcast_expand)
        return pipeline

    def _simulation(self, tape: QuantumScript) -> Simulation:
        return Simulation(tape, self.wires, self._settings, self._rng)

    @qml.QueuingManager.stop_recording()
    def _result(self, tape: QuantumScript, config: ExecutionConfig | None) -> Any:
        if not tape.shots:
            return unpacked(_exact.results(self._simulation(tape)))
        rows = _shots.results(self._simulation(tape), config.mcm_config.postselect_mode if config else None)
        return unpacked([unpacked(row) for row in rows])


@simulator_tracking
@single_tape_support
class BequestQubit(_Device):
    """A state vector, in place of `lightning.qubit`.

    It is on a GPU if there is one and the state is large enough to gain, unless `gpu` says otherwise. `c_dtype` is the
    type of returned states. Lightning's other options tune its own methods, and change nothing here.
    """

    name = "bequest.qubit"

    def __init__(
        self,
        wires: Any = None,
        *,
        shots: Any = None,
        seed: Any = "global",
        gpu: bool | None = None,
        c_dtype: Any = np.complex128,
        batch_obs: bool = False,
        mcmc: bool = False,
        kernel_name: str | None = None,
        num_burnin: int = 0,
    ) -> None:
        if c_dtype not in (np.complex64, np.complex128):
            raise TypeError(f"c_dtype must be numpy.complex64 or numpy.complex128, not {c_dtype}.")
        super().__init__(wires, shots, seed, Settings(is_density=False, gpu=gpu, dtype=c_dtype))

    def supports_derivatives(
        self, execution_config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> bool:
        config = execution_config or ExecutionConfig(gradient_method="best")
        # The adjoint method gives only first derivatives.
        if config.gradient_method != "adjoint" and (config.gradient_method, config.derivative_order) != ("best", 1):
            return False
        return circuit is None or _adjoint.supports(circuit, config)

    supports_vjp = supports_derivatives

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        config = super().setup_execution_config(config, circuit)
        if config.gradient_method not in ("adjoint", "best"):
            return config
        # Running the circuit again costs little beside a gradient, which a plain evaluation then does not pay for.
        defaults = {"use_device_gradient": True, "use_device_jacobian_product": True, "grad_on_execution": False}
        unset = {option: value for option, value in defaults.items() if getattr(config, option) is None}
        return replace(config, gradient_method="adjoint", **unset)

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> qml.CompilePipeline:
        pipeline = super().preprocess_transforms(execution_config)
        if execution_config is not None and execution_config.gradient_method == "adjoint":
            pipeline.add_transform(_adjoint.prepare, self.name)
            pipeline.add_transform(preprocess.validate_adjoint_trainable_params)
        return pipeline

    def execute(self, circuits: Sequence[QuantumScript], execution_config: ExecutionConfig | None = None) -> Any:
        return tuple(self._result(tape, execution_config) for tape in circuits)

    def compute_derivatives(
        self, circuits: Sequence[QuantumScript], execution_config: ExecutionConfig | None = None
    ) -> Any:
        return self._jacobians(circuits)[1]

    def execute_and_compute_derivatives(
        self, circuits: Sequence[QuantumScript], execution_config: ExecutionConfig | None = None
    ) -> Any:
        return self._jacobians(circuits)

    def compute_vjp(
        self, circuits: Sequence[QuantumScript], cotangents: Any, execution_config: ExecutionConfig | None = None
    ) -> Any:
        return self._vjps(circuits, cotangents)[1]

    def execute_and_compute_vjp(
        self, circuits: Sequence[QuantumScript], cotangents: Any, execution_config: ExecutionConfig | None = None
    ) -> Any:
        return self._vjps(circuits, cotangents)

    def _jacobians(self, tapes: Sequence[QuantumScript]) -> tuple[Any, Any]:
        return _unzipped([Recording(self._simulation(tape)).jacobian() for tape in tapes])

    def _vjps(self, tapes: Sequence[QuantumScript], cotangents: Any) -> tuple[Any, Any]:
        pairs = zip(tapes, cotangents, strict=True)
        return _unzipped([Recording(self._simulation(tape)).vjp(own) for tape, own in pairs])


def _unzipped(pairs: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    return tuple(first for first, _ in pairs), tuple(second for _, second in pairs)


@partial(qml.transform, expand_transform=qml.gradients.param_shift.expand_transform)
def _shifted(tape: QuantumScript, **options: Any) -> Any:
    """Parameter shift, which would take an observable's matrix for one number and give a wrong derivative."""
    for info in map(tape.par_info.__getitem__, tape.trainable_params):
        if info["op_idx"] >= len(tape.operations) and qml.math.ndim(info["op"].data[info["p_idx"]]):
            raise DeviceError(f"The matrix of {info['op'].name} cannot be differentiated. Mark it as not trainable.")
    return qml.gradients.param_shift(tape, **options)


@simulator_tracking
@single_tape_support
class BequestMixed(_Device):
    """A density matrix, in place of `default.mixed`. Each measured bit is flipped with probability `readout_prob`."""

    name = "bequest.mixed"

    def __init__(
        self,
        wires: Any = None,
        shots: Any = None,
        seed: Any = "global",
        readout_prob: float | None = None,
        *,
        gpu: bool | None = None,
    ) -> None:
        if readout_prob is not None and not (isinstance(readout_prob, Real) and 0 <= readout_prob <= 1):
            raise ValueError(f"readout_prob must be a number from 0 to 1, not {readout_prob!r}.")
        super().__init__(wires, shots, seed, Settings(is_density=True, gpu=gpu, readout_probability=readout_prob or 0))

    def supports_derivatives(
        self, execution_config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> bool:
        is_exact = circuit is None or not circuit.shots
        return is_exact and (execution_config is None or execution_config.gradient_method in ("backprop", "best"))

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        config = super().setup_execution_config(config, circuit)
        if config.gradient_method not in ("backprop", "best"):
            return config
        # Nothing can be traced through Rust. Parameter shift gives the same derivatives.
        order = max(config.derivative_order, _BACKPROP_ORDER)
        return replace(config, gradient_method=_shifted, derivative_order=order)

    def execute(self, circuits: Sequence[QuantumScript], execution_config: ExecutionConfig | None = None) -> Any:
        return tuple(self._result(tape, execution_config) for tape in circuits)
