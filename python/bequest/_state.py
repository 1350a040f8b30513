"""State vectors and density matrices."""

from __future__ import annotations

import operator
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._circuit import Circuit, Inputs, Program, Shots, counted, existing
from ._instructions import Complexes, Instruction, Reals
from ._observables import Observable, compiled
from ._operations import Operations

if TYPE_CHECKING:
    from typing_extensions import Self


class State(Operations):
    """A state vector, or with `density` a density matrix, that starts as |0…0⟩.

    It is on a GPU if there is one and the state is large enough to gain, unless `gpu` says otherwise. Gates are
    checked at once, and run when the state is next read.
    """

    def __init__(
        self, num_qubits: int, *, density: bool = False, seed: int | None = None, gpu: bool | None = None
    ) -> None:
        self._register = _core.Register(num_qubits, density, gpu)
        self.seed(seed)

    @classmethod
    def _around(cls, register: _core.Register, seed: int | None) -> Self:
        state = cls.__new__(cls)
        state._register = register
        return state.seed(seed)

    @classmethod
    def from_amplitudes(cls, amplitudes: ArrayLike, *, seed: int | None = None, gpu: bool | None = None) -> Self:
        """A state vector from a vector, or a density matrix from a matrix. It is not normalised."""
        array = np.asarray(amplitudes)
        num_qubits = max(len(np.atleast_1d(array)).bit_length() - 1, 1)
        return cls(num_qubits, density=array.ndim == 2, seed=seed, gpu=gpu).initialise(array)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, seed: int | None = None, gpu: bool | None = None) -> Self:
        """From a checkpoint, or from any vector or matrix that NumPy saved."""
        return cls._around(_core.Register.load(existing(path), gpu), seed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint, which `numpy.load` reads too."""
        self._register.save(path)

    def copy(self, *, seed: int | None = None) -> Self:
        return self._around(self._register.duplicate(), seed)

    @property
    def num_qubits(self) -> int:
        return self._register.num_qubits

    @property
    def is_density(self) -> bool:
        return self._register.is_density

    @property
    def on_gpu(self) -> bool:
        return self._register.on_gpu

    def seed(self, seed: int | None) -> Self:
        """Restarts this state's own random numbers, with None from the system's entropy."""
        seed = secrets.randbits(128) if seed is None else operator.index(seed)
        if seed < 0:
            raise ValueError(f"Invalid seed ({seed}): it cannot be negative.")
        self._register.seed([seed >> shift & 0xFFFFFFFF for shift in range(0, seed.bit_length() or 1, 32)])
        return self

    def initialise(self, state: int | ArrayLike = 0) -> Self:
        """Becomes a basis state, a vector or, if it is a density matrix, a matrix. This revives a lost state."""
        if isinstance(state, int | np.integer):
            self._register.init_classical(int(state))
            return self
        array, side = np.asarray(state, dtype=np.complex128), 1 << self.num_qubits
        shapes = [(side,), (side, side)][: 1 + self.is_density]
        if array.shape not in shapes:
            raise ValueError(f"{self} takes shape {' or '.join(map(str, shapes))}, not {array.shape}.")
        if not np.isfinite(array).all():
            raise ValueError("The amplitudes must be finite.")
        (self._register.init_amplitudes if array.ndim == 1 else self._register.set)(array.ravel(order="F"))
        return self

    def _add(self, instruction: Instruction) -> Self:
        if instruction[0] in ("kraus", "errors") and not self.is_density:
            raise ValueError("A channel needs a State with density=True, or a Circuit, whose shots each draw an error.")
        self._register.run(_core.Program([instruction], self.num_qubits), ())
        return self

    def run(self, circuit: Circuit | Program, inputs: Inputs = ()) -> dict[str, int]:
        """Runs one shot on this state, and returns the value of each classical register."""
        bits = self._register.run(*circuit._bound(inputs)).tolist()
        return {
            name: sum(bits[bit] << place for place, bit in enumerate(register))
            for name, register in circuit.registers.items()
        }

    def run_shots(self, circuit: Circuit | Program, shots: int, inputs: Inputs = ()) -> Shots:
        """Runs many shots, each from this state, which stays as it is."""
        bits = self._register.sample_program(*circuit._bound(inputs), counted(shots, "shots"))
        num_bits = len(bits) // shots if shots else max((bits.stop for bits in circuit.registers.values()), default=0)
        return Shots(bits.reshape(shots, num_bits), circuit.registers)

    def measure(self, qubit: int) -> int:
        """Collapses one qubit, and returns its outcome."""
        return self._register.measure(qubit)

    def postselect(self, qubit: int, outcome: int) -> float:
        """Collapses one qubit to `outcome`, and returns the probability that this had."""
        return self._register.force(qubit, outcome)

    def amplitudes(self) -> Complexes:
        """A copy of the vector or of the matrix."""
        side = 1 << self.num_qubits
        return self._register.get(0, side * side).reshape(side, side).T if self.is_density else self.part(0, side)

    def part(self, start: int, count: int) -> Complexes:
        """A copy of `count` amplitudes from `start`. A density matrix is numbered column by column."""
        return self._register.get(start, count)

    def probabilities(self, qubits: Iterable[int] | None = None) -> Reals:
        """The probability of each outcome of these qubits, or of all. The first is the lowest bit."""
        return self._register.probabilities(self._listed(qubits))

    def sample(self, shots: int, qubits: Iterable[int] | None = None) -> NDArray[np.uint64]:
        """Outcomes, numbered as in `probabilities`. The state stays as it is."""
        return self._register.sample(self._listed(qubits), counted(shots, "shots"))

    def _listed(self, qubits: Iterable[int] | None) -> list[int]:
        return list(range(self.num_qubits) if qubits is None else qubits)

    def expectation(self, observable: Observable) -> float:
        return float(self.expectations([observable])[0])

    def expectations(self, observables: Iterable[Observable]) -> Reals:
        """Faster than one call for each, since Pauli sums share their sweeps of the state."""
        return self._register.expectations([compiled(observable) for observable in observables])

    def variance(self, observable: Observable) -> float:
        return self._register.variance(compiled(observable))

    def purity(self) -> float:
        return self._register.purity()

    def inner_product(self, other: State) -> complex:
        """⟨self|other⟩, or Tr(self†·other)."""
        return self._register.inner_product(other._register)

    def fidelity(self, other: State) -> float:
        """|⟨a|b⟩|² or ⟨ψ|ρ|ψ⟩. One of the two must be a state vector."""
        return self._register.fidelity(other._register)

    def reduced(self, qubits: Iterable[int]) -> Self:
        """What is left of a density matrix when all other qubits are traced out. These keep their rising order."""
        return self._around(self._register.reduced(list(qubits)), None)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Records the gates of the `with` block, for `gradient` and `jacobian`."""
        self._register.start_recording()
        try:
            yield
        finally:
            self._register.stop_recording()

    def gradient(self, observable: Observable) -> tuple[float, Reals]:
        """The expectation, and its derivative by the angle of each recorded rotation and phase shift, in order."""
        return self._register.differentiate([compiled(observable)])[0]

    def jacobian(self, observables: Iterable[Observable]) -> tuple[Reals, Reals]:
        """As `gradient`, with a row for each observable."""
        rows = self._register.differentiate([compiled(observable) for observable in observables])
        return np.array([value for value, _ in rows]), np.array([gradient for _, gradient in rows])

    def __copy__(self) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_amplitudes, (self.amplitudes(),)

    def __repr__(self) -> str:
        kind = "density matrix" if self.is_density else "state vector"
        return f"<State: a {self.num_qubits}-qubit {kind} on the {'GPU' if self.on_gpu else 'CPU'}>"


def run(
    circuit: Circuit | Program,
    shots: int = 1024,
    inputs: Inputs = (),
    *,
    density: bool = False,
    seed: int | None = None,
    gpu: bool | None = None,
) -> Shots:
    """Runs many shots from |0…0⟩."""
    return State(max(circuit.num_qubits, 1), density=density, seed=seed, gpu=gpu).run_shots(circuit, shots, inputs)
