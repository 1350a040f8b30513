"""Runs gate lists through other CPU simulators. qsim computes in fp32 and the rest in fp64.

    pip install qsimcirq qiskit-aer qulacs
    python peer_cpu.py qsim|aer|qulacs FILE...    prints what circuits.cpp prints

The better of two fusion sizes counts, and of two runs unless the first is long. A start is timed alone and subtracted.
The final read is not timed.
"""

import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from gate_list import Gate, GateList

Gates = list[tuple[list[int], np.ndarray]]
Runner = Callable[[], np.ndarray]
LONG_SECONDS = 5
THREADS = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))


def with_controls_in_matrix(gate: Gate) -> tuple[list[int], np.ndarray]:
    size = 2 ** len(gate.targets)
    matrix = np.eye(size << len(gate.controls), dtype=complex)
    matrix[-size:, -size:] = np.reshape(gate.matrix, (size, size))
    return [*gate.targets, *gate.controls], matrix


def mean_outcome(amps: np.ndarray, n: int) -> float:
    probabilities = np.abs(amps).astype(float) ** 2
    ones = (probabilities.reshape(-1, 2, 2**qubit)[:, 1].sum() for qubit in (0, n // 3, n // 2, n - 1))
    return float(sum(one * 2**place for place, one in enumerate(ones)))


def fingerprint(amps: np.ndarray) -> float:
    state, mask = 7, 2**64 - 1

    def draw() -> int:
        nonlocal state
        z = state = (state + 0x9E3779B97F4A7C15) & mask
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
        z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
        return z ^ z >> 31

    total = 0.0
    for _ in range(64):
        amp, _column = complex(amps[draw() % len(amps)]), draw()
        total += sum(part * ((draw() >> 11) / 2**52 - 1) for part in (amp.real, amp.imag))
    return total * math.sqrt(len(amps))


def is_corner_phase(matrix: np.ndarray) -> bool:
    return len(matrix) == 4 and np.array_equal(matrix, np.diag([1, 1, 1, matrix[3, 3]]))


def is_swap(matrix: np.ndarray) -> bool:
    return np.array_equal(matrix, np.eye(4)[[0, 2, 1, 3]])


def qsim(gates: Gates, n: int, fusion: int) -> Runner:
    import cirq
    from qsimcirq.qsim_simulator import QSimOptions, QSimSimulator

    wires = cirq.LineQubit.range(n)[::-1]
    circuit = cirq.Circuit(cirq.MatrixGate(m)(*(wires[t] for t in targets[::-1])) for targets, m in gates)
    circuit.insert(0, cirq.I.on_each(wires))
    # It then translates the circuit only in the first run.
    simulator = QSimSimulator(QSimOptions(max_fused_gate_size=fusion, cpu_threads=THREADS), circuit_memoization_size=1)
    return lambda: simulator.simulate_into_1d_array(circuit)[1]


def aer(gates: Gates, n: int, fusion: int) -> Runner:
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

    circuit = QuantumCircuit(n)
    for targets, m in gates:
        if is_corner_phase(m):
            circuit.cp(np.angle(m[3, 3]), *targets)
        elif is_swap(m):
            circuit.swap(*targets)
        else:
            circuit.unitary(m, targets)
    circuit.save_statevector()
    simulator = AerSimulator(method="statevector", fusion_max_qubit=fusion)
    return lambda: np.asarray(simulator.run(circuit, shots=1).result().get_statevector())


def qulacs(gates: Gates, n: int, fusion: int) -> Runner:
    import qulacs as ql

    circuit = ql.QuantumCircuit(n)
    for targets, m in gates:
        if is_corner_phase(m):
            gate = ql.gate.DenseMatrix(targets[1], np.diag([1, m[3, 3]]))
            gate.add_control_qubit(targets[0], 1)
        else:
            gate = ql.gate.SWAP(*targets) if is_swap(m) else ql.gate.DenseMatrix(targets, m)
        circuit.add_gate(gate)
    if fusion:
        ql.circuit.QuantumCircuitOptimizer().optimize(circuit, fusion)

    def run() -> np.ndarray:
        state = ql.QuantumState(n)
        circuit.update_quantum_state(state)
        return np.asarray(state.get_vector())

    return run


PEERS = {"qsim": (qsim, [3, 4]), "aer": (aer, [3, 5]), "qulacs": (qulacs, [0, 2])}


def best_of_two(run: Runner) -> tuple[float, np.ndarray]:
    seconds = []
    for _ in range(2):
        begin = time.perf_counter()
        amps = run()
        seconds.append(time.perf_counter() - begin)
        if seconds[0] > LONG_SECONDS:
            break
    return min(seconds), amps


def measure(peer: str, path: Path) -> None:
    (build, sizes), gates = PEERS[peer], GateList.read(path)
    start, timed = ([with_controls_in_matrix(gate) for gate in part] for part in (gates.start, gates.timed))
    n, best = gates.qubits, math.inf
    for fusion in sizes:
        seconds, amps = best_of_two(build(start + timed, n, fusion))
        best = min(best, seconds - best_of_two(build(start, n, fusion))[0] if start else seconds)
    print(f"{path.name} {n} {best:.9f} {fingerprint(amps):.10f} {mean_outcome(amps, n):.10f} cpu", flush=True)


if __name__ == "__main__":
    for file in sys.argv[2:]:
        measure(sys.argv[1], Path(file))
