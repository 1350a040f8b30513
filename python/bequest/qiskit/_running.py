"""Running circuits over their parameter values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit

from .._instructions import Reals
from .._state import State
from ._noise import Noise
from ._translation import NeedsValuesError, Translation

Method: TypeAlias = Literal["automatic", "statevector", "density_matrix"]
Seed: TypeAlias = np.random.Generator | int | None

# A density matrix is not chosen unasked for more qubits than this, where it takes 1 GiB.
_MAX_DENSITY_QUBITS = 13


@dataclass(frozen=True)
class Settings:
    seed: Seed
    noise_model: Any
    method: Method
    gpu: bool | None

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise ValueError(f"Invalid method {self.method!r}: use one of {get_args(Method)}.")


class Runner:
    """The work of one job."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.rng = settings, np.random.default_rng(settings.seed)
        self.noise = None if settings.noise_model is None else Noise(settings.noise_model)

    def sweep(
        self, circuit: QuantumCircuit, values: Reals, observed: Iterable[int] = ()
    ) -> Iterator[tuple[Translation, list[float]]]:
        """A program and its parameters for each row of `values`, which follow `circuit.parameters`."""
        try:
            shared = Translation(circuit, self.noise, observed)
        except NeedsValuesError:
            for row in values:
                yield Translation(circuit.assign_parameters(row), self.noise, observed), []
            return
        parameters = list(circuit.parameters)
        for row in values.tolist():
            yield shared, shared.angles(dict(zip(parameters, row, strict=True)))

    def state(self, translation: Translation, density_helps: bool) -> State:
        method, num_qubits = self.settings.method, translation.num_qubits
        is_chosen = method == "automatic" and density_helps and num_qubits <= _MAX_DENSITY_QUBITS
        is_density, seed = is_chosen or method == "density_matrix", int(self.rng.integers(1 << 63))
        state = State(num_qubits, density=is_density, seed=seed, gpu=self.settings.gpu)
        return state if translation.start is None else state.initialise(translation.start)

    def sample(self, circuit: QuantumCircuit, values: Reals, shots: int) -> Iterator[NDArray[np.uint8]]:
        """For each row of `values`, a row of the circuit's bits for each shot."""
        for translation, angles in self.sweep(circuit, values):
            # A density matrix is the work of 2^n state vectors, and noise can make one of each shot.
            is_noisy = not translation.kinds.isdisjoint(["kraus", "errors"])
            state = self.state(translation, density_helps=is_noisy and 1 << translation.num_qubits <= shots)
            yield state._register.sample_program(translation.program, angles, shots).reshape(shots, circuit.num_clbits)
