"""The errors of an Aer `NoiseModel`, each converted when it is first needed.

Aer's only public view of them is `to_dict`, which converts those of a whole device. So this reads its tables.
"""

from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Chi, Choi, pauli_basis

from .._instructions import Instruction, polished

# What rounding leaves of zero, in a channel's matrix.
_ROUNDING = 1e-15


class Noise:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._channels: dict[int, tuple[Any, tuple[str, Any]]] = {}

    def with_delay_errors(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """A model of a device relaxes qubits during delays, by a transpiler pass."""
        passes = self._model._pass_manager()
        return passes.run(circuit) if passes is not None and "delay" in circuit.count_ops() else circuit

    def errors(self, key: str, physical: tuple[int, ...], qubits: list[int]) -> list[Instruction]:
        """Those of the instruction with this label or name. An error on these very qubits replaces one on all."""
        local = self._model._local_quantum_errors.get(key, {})
        error = local.get(physical, self._model._default_quantum_errors.get(key))
        if error is None:
            return []
        if error.num_qubits != len(qubits):
            raise ValueError(f"The noise model's error for {key!r} is on {error.num_qubits} qubits, not {len(qubits)}.")
        if id(error) not in self._channels:
            self._channels[id(error)] = error, channel(error)
        return [(*self._channels[id(error)][1], qubits)]

    def readout_errors(self, physical: int, bit: int) -> list[Instruction]:
        error = self._model._local_readout_errors.get((physical,), self._model._default_readout_error)
        return [] if error is None else [misreading(error.probabilities, [bit])]


def misreading(probabilities: Any, bits: list[int]) -> Instruction:
    return ("misread", bits, np.ravel(probabilities).tolist())


def channel(error: Any) -> tuple[str, Any]:
    """Pauli errors if it is only those, since a shot can draw one without reading its state. Else Kraus operators."""
    choi, side = Choi(error.to_quantumchannel()), 1 << error.num_qubits
    chi = Chi(choi).data / side
    if np.abs(chi - np.diag(chi.diagonal())).max() <= _ROUNDING:
        pairs = zip(pauli_basis(error.num_qubits).to_labels()[1:], chi.diagonal().real[1:], strict=True)
        return "errors", [(label[::-1], max(probability, 0.0)) for label, probability in pairs]
    # Qiskit's own conversion drops operators whose weight is below 1e-8.
    weights, vectors = np.linalg.eigh(choi.data)
    kept = weights > side * _ROUNDING
    return "kraus", polished((vectors[:, kept] * np.sqrt(weights[kept])).T.reshape(-1, side, side).transpose(0, 2, 1))
