"""The sampler and the estimator. `run` does the work, so that Ctrl-C can stop it, and returns a finished job."""

from collections.abc import Iterable
from math import ceil
from typing import Any
from uuid import uuid4
from warnings import warn

import numpy as np
from qiskit.primitives import (
    BaseEstimatorV2,
    BasePrimitiveJob,
    BaseSamplerV2,
    BitArray,
    DataBin,
    PrimitiveResult,
    PubResult,
    SamplerPubResult,
)
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.providers import JobStatus

from .. import _core
from .._instructions import Reals
from ._running import Method, Runner, Seed, Settings
from ._translation import Translation


class _FinishedJob(BasePrimitiveJob):
    def __init__(self, results: list[PubResult]) -> None:
        super().__init__(str(uuid4()))
        self._result = PrimitiveResult(results, metadata={"version": 2})

    def result(self) -> PrimitiveResult:
        return self._result

    def status(self) -> JobStatus:
        return JobStatus.DONE

    def done(self) -> bool:
        return True

    def running(self) -> bool:
        return False

    in_final_state = done
    cancelled = cancel = running


def _rows(pub: SamplerPub | EstimatorPub) -> Reals:
    values = pub.parameter_values
    return np.reshape(values.as_array(pub.circuit.parameters), (values.size, values.num_parameters))


class BequestSampler(BaseSamplerV2):
    """Shots of circuits, which may have mid-circuit measurements, control flow and the noise of an Aer model."""

    def __init__(
        self,
        *,
        default_shots: int = 1024,
        seed: Seed = None,
        noise_model: Any = None,
        method: Method = "automatic",
        gpu: bool | None = None,
    ) -> None:
        self.default_shots = default_shots
        self._settings = Settings(seed, noise_model, method, gpu)

    @property
    def seed(self) -> Seed:
        return self._settings.seed

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> BasePrimitiveJob:
        coerced = [SamplerPub.coerce(pub, self.default_shots if shots is None else shots) for pub in pubs]
        if not all(pub.circuit.cregs for pub in coerced):
            warn(
                "A circuit has no classical registers, so its result is empty. Does it lack measurements?", stacklevel=2
            )
        runner = Runner(self._settings)
        return _FinishedJob([_sample(runner, pub) for pub in coerced])


def _sample(runner: Runner, pub: SamplerPub) -> SamplerPubResult:
    circuit = pub.circuit
    columns = {register.name: [circuit.find_bit(bit).index for bit in register] for register in circuit.cregs}
    packed = {name: np.zeros((*pub.shape, pub.shots, ceil(len(bits) / 8)), np.uint8) for name, bits in columns.items()}
    for index, bits in zip(np.ndindex(pub.shape), runner.sample(circuit, _rows(pub), pub.shots), strict=True):
        for name, own in columns.items():
            # A BitArray has its highest byte first.
            packed[name][index] = np.packbits(bits[:, own], axis=1, bitorder="little")[:, ::-1]
    data = DataBin(**{name: BitArray(packed[name], len(own)) for name, own in columns.items()}, shape=pub.shape)
    return SamplerPubResult(data, metadata={"shots": pub.shots, "circuit_metadata": circuit.metadata})


class BequestEstimator(BaseEstimatorV2):
    """Expectation values. They are exact unless a precision is given."""

    def __init__(
        self,
        *,
        default_precision: float = 0.0,
        seed: Seed = None,
        noise_model: Any = None,
        method: Method = "automatic",
        gpu: bool | None = None,
    ) -> None:
        self.default_precision = default_precision
        self._settings = Settings(seed, noise_model, method, gpu)

    @property
    def seed(self) -> Seed:
        return self._settings.seed

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> BasePrimitiveJob:
        coerced = [EstimatorPub.coerce(pub, self.default_precision if precision is None else precision) for pub in pubs]
        runner = Runner(self._settings)
        return _FinishedJob([_estimate(runner, pub) for pub in coerced])


def _estimate(runner: Runner, pub: EstimatorPub) -> PubResult:
    sums = [each.as_paulis().to_sparse_list() for each in pub.observables.sparse_observables_array().flat]
    observed = {qubit for terms in sums for _, qubits, _ in terms for qubit in qubits}
    # Which values and which sum each result has.
    rows, columns = (
        np.broadcast_to(np.arange(array.size).reshape(array.shape), pub.shape).ravel()
        for array in (pub.parameter_values, pub.observables)
    )
    num_rows = pub.parameter_values.size
    places_of_rows = np.argsort(rows, kind="stable").reshape(num_rows, rows.size // max(num_rows, 1))
    values, errors = np.zeros(rows.size), np.zeros(rows.size)
    compiled: list[_core.PauliSum] = []
    for places, (translation, angles) in zip(
        places_of_rows, runner.sweep(pub.circuit, _rows(pub), observed), strict=False
    ):
        compiled = compiled or [_compiled(terms, translation.physical) for terms in sums]
        own = [compiled[column] for column in columns[places]]
        values[places], errors[places] = _expectations(runner, translation, angles, own, pub.precision)
    data = DataBin(evs=values.reshape(pub.shape), stds=errors.reshape(pub.shape), shape=pub.shape)
    return PubResult(data, metadata={"target_precision": pub.precision, "circuit_metadata": pub.circuit.metadata})


def _compiled(terms: list[tuple[str, list[int], complex]], physical: list[int]) -> _core.PauliSum:
    qubit_of = {index: qubit for qubit, index in enumerate(physical)}
    placed = [(letters, [qubit_of[index] for index in indices], weight.real) for letters, indices, weight in terms]
    return _core.PauliSum(placed or [("", [], 0)])


def _expectations(
    runner: Runner, translation: Translation, angles: list[float], sums: list[_core.PauliSum], precision: float
) -> tuple[Reals, Reals]:
    """Their values and standard errors."""
    is_mixed, is_measured = (
        not translation.kinds.isdisjoint(["kraus", "errors", "reset"]),
        "measure" in translation.kinds,
    )
    state = runner.state(translation, density_helps=is_mixed and not is_measured)
    if not is_measured and (state.is_density or not is_mixed):
        state._register.run(translation.program, angles)
        return runner.rng.normal(state._register.expectations(sums), precision), np.full(len(sums), precision)
    if not precision:
        raise ValueError(
            "This circuit's measurements, resets or noise make each run differ, so its expectations are averages. Give "
            "a precision, or remove any measurements and use method='density_matrix'."
        )
    runs = np.zeros((max(ceil(precision**-2), 2), len(sums)))
    for run in runs:
        state._register.run(translation.program, angles)
        run[:] = state._register.expectations(sums)
        state.initialise(0 if translation.start is None else translation.start)
    return runs.mean(axis=0), runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
