"""Times the PennyLane devices and the Qiskit sampler against their peers, end to end, and checks that they agree.

pip install '.[pennylane,qiskit]' qiskit-aer mqt.bench
python benches/frameworks.py ansatz 12 22
python benches/frameworks.py jacobian 20
python benches/frameworks.py noisy 9
python benches/frameworks.py sampler ae:22 qaoa:22       circuits of MQT Bench, with their numbers of qubits
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

TOLERANCE = 1e-10
SHOTS = 1024

Work = Callable[[], Any]


def ansatz(size: str) -> tuple[Work, Work]:
    """Ten strongly entangling layers, and the expectation of a Z."""
    import pennylane as qml

    qubits = int(size)
    weights = np.random.default_rng(1).uniform(0, 6, (10, qubits, 3))

    def circuit() -> Any:
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return qml.expval(qml.Z(0))

    theirs, ours = (qml.QNode(circuit, qml.device(name, qubits)) for name in ("lightning.qubit", "bequest.qubit"))
    return theirs, ours


def jacobian(size: str) -> tuple[Work, Work]:
    """Of three such layers, with a Z on each wire, by the adjoint method."""
    import pennylane as qml

    qubits = int(size)
    weights = qml.numpy.array(np.random.default_rng(1).uniform(0, 6, (3, qubits, 3)))

    def circuit(weights: Any) -> Any:
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return [qml.expval(qml.Z(wire)) for wire in range(qubits)]

    def on(name: str) -> Work:
        node = qml.QNode(circuit, qml.device(name, qubits), diff_method="adjoint")
        return lambda: qml.jacobian(lambda weights: qml.math.stack(node(weights)))(weights)

    return on("lightning.qubit"), on("bequest.qubit")


def noisy(size: str) -> tuple[Work, Work]:
    """Ten layers of RY, RZ and a ladder of CNOTs, each followed by depolarising noise on every wire."""
    import pennylane as qml

    qubits = int(size)
    weights = np.random.default_rng(1).uniform(0, 6, (10, qubits, 2))

    def circuit() -> Any:
        for layer in weights:
            for wire, (first, second) in enumerate(layer):
                qml.RY(first, wire)
                qml.RZ(second, wire)
            for wire in range(qubits - 1):
                qml.CNOT([wire, wire + 1])
            for wire in range(qubits):
                qml.DepolarizingChannel(0.01, wire)
        return qml.expval(qml.Z(0))

    theirs, ours = (qml.QNode(circuit, qml.device(name, qubits)) for name in ("default.mixed", "bequest.mixed"))
    return theirs, ours


def sampler(source: str) -> tuple[Work, Work]:
    """Both get the same circuit, in gates that Aer knows. The result is how often each qubit is 1."""
    from bequest.qiskit import BequestSampler
    from mqt.bench import BenchmarkLevel, get_benchmark
    from qiskit import transpile
    from qiskit_aer import AerSimulator
    from qiskit_aer.primitives import SamplerV2

    name, size = source.split(":")[-2:]
    circuit = get_benchmark(name, BenchmarkLevel.ALG, int(size)).remove_final_measurements(inplace=False)
    circuit.assign_parameters(np.random.default_rng(1).uniform(0, 6, circuit.num_parameters), inplace=True)
    circuit.measure_all()
    circuit = transpile(circuit, AerSimulator(method="statevector"), optimization_level=0)

    def on(primitive: Any) -> Work:
        return lambda: primitive.run([circuit], shots=SHOTS).result()[0].join_data().to_bool_array().mean(axis=0)

    return on(SamplerV2()), on(BequestSampler())


def timed(work: Work, repeats: int) -> tuple[float, Any]:
    """The median time, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def main() -> None:
    workloads = {workload.__name__: workload for workload in (ansatz, jacobian, noisy, sampler)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    # Five standard deviations of the difference between two frequencies.
    tolerance = 5 / np.sqrt(2 * SHOTS) if options.workload == "sampler" else TOLERANCE
    ratios = []
    for case in options.cases:
        (theirs, expected), (ours, found) = (timed(work, options.repeats) for work in workloads[options.workload](case))
        gap = np.abs(found - expected).max()
        ratios.append(theirs / ours)
        print(
            f"{case}: peer {theirs:.4f} s, bequest {ours:.4f} s, ratio {ratios[-1]:.1f}; off by {gap:.1e}", flush=True
        )
        if not gap <= tolerance:
            raise SystemExit("The results differ.")
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
