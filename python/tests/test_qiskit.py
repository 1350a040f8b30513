"""The Qiskit classes against its reference primitives, and against Aer for control flow and noise."""

from typing import Any

import numpy as np
import pytest
from bequest.qiskit import BequestBackend, BequestEstimator, BequestSampler
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, transpile
from qiskit.circuit import AnnotatedOperation, ControlModifier, Gate, InverseModifier, Parameter, PowerModifier, library
from qiskit.circuit.classical import expr, types
from qiskit.circuit.random import random_circuit
from qiskit.primitives import StatevectorEstimator, StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparseObservable, SparsePauliOp, Statevector, random_clifford, random_pauli_list
from qiskit_aer import AerSimulator, noise

from .reference import assert_close, assert_drawn_from, random_hermitian, random_isometry, random_state

RNG = np.random.default_rng(1)
THETA = Parameter("theta")


def sums(rng: np.random.Generator, num_qubits: int, count: int) -> list[SparsePauliOp]:
    strings = [random_pauli_list(num_qubits, 30, seed=rng, phase=False) for _ in range(count)]
    return [SparsePauliOp(own, rng.normal(size=30)) for own in strings]


def assert_estimates_agree(*pub: Any) -> None:
    ours, theirs = (kind().run([pub]).result()[0] for kind in (BequestEstimator, StatevectorEstimator))
    assert_close(ours.data.evs, theirs.data.evs)
    assert_close(ours.data.stds, theirs.data.stds)
    assert ours.metadata == theirs.metadata


def counts_of(circuit: QuantumCircuit, shots: int = 20000, **options: Any) -> Any:
    return BequestBackend(seed_simulator=1, **options).run(circuit, shots=shots).result().get_counts()


def histogram(counts: Any, num_bits: int) -> Any:
    return np.bincount([int(key.replace(" ", ""), 2) for key in counts], list(counts.values()), 1 << num_bits)


@pytest.mark.parametrize("seed", range(200))
def test_random_circuits_agree_with_the_reference(seed: int) -> None:
    rng, size = np.random.default_rng(seed), 2 + seed % 6
    circuit = random_circuit(size, 6, seed=seed)
    assert_estimates_agree(circuit, sums(rng, size, 2))

    measured = rng.permutation(size)[: rng.integers(2, size + 1)].tolist()
    probabilities, split = Statevector(circuit).probabilities(measured), int(rng.integers(1, len(measured)))
    low, unused, high = ClassicalRegister(split, "zeta"), ClassicalRegister(1, "idle"), ClassicalRegister(10, "alpha")
    circuit.add_register(low, unused, high)
    circuit.measure(measured, [*low, *high[: split - len(measured) - 1 : -1][::-1]])
    for kind, shots in [(BequestSampler, 4000), (StatevectorSampler, 50)]:
        data = kind(seed=seed).run([circuit], shots=shots).result()[0].data
        assert [(name, bits.num_bits, bits.array.shape) for name, bits in data.items()] == [
            ("zeta", split, (shots, 1)),
            ("idle", 1, (shots, 1)),
            ("alpha", 10, (shots, 2)),
        ]
        outcomes = data.zeta.array[:, 0] + (data.alpha.array @ [256, 1] >> 10 - len(measured) + split << split)
        assert_drawn_from(np.bincount(outcomes, minlength=len(probabilities)), probabilities)


def composite() -> Gate:
    circuit = QuantumCircuit(2, global_phase=0.4)
    circuit.h(0)
    circuit.crx(0.7, 0, 1)
    return circuit.to_gate()


OPERATIONS = [
    library.UnitaryGate(random_isometry(RNG, 16, 16)),
    library.UnitaryGate(random_isometry(RNG, 4, 4)).control(2, ctrl_state=1),
    library.DiagonalGate(np.exp(1j * RNG.normal(size=8))),
    library.PermutationGate([2, 0, 3, 1]),
    library.PauliGate("XYZI"),
    library.QFTGate(4),
    library.MCXGate(4, ctrl_state=5),
    library.MCPhaseGate(THETA, 3),
    library.MCMTGate(library.RYGate(0.3), 2, 2),
    library.CUGate(0.1, 0.2, 0.3, THETA, ctrl_state=0),
    library.CUGate(0.1, 0.2, 0.3, 0.4).control(1, annotated=False),
    library.CXGate(ctrl_state=0),
    library.GlobalPhaseGate(THETA).control(2, annotated=True),
    library.XXPlusYYGate(2 * THETA, 0.3),
    library.UCRYGate([0.1, 0.2, 0.3, 0.4]),
    library.StatePreparation(random_state(RNG, 3)),
    library.HamiltonianGate(random_hermitian(RNG, 2), THETA),
    library.PauliEvolutionGate(SparsePauliOp(["XXIZ", "YYZI"], [0.5, 1]), THETA),
    library.PauliEvolutionGate(SparsePauliOp(["XXIZ", "ZIYI"], [0.5, 1]), THETA),
    random_clifford(3, seed=1),
    composite().control(2, ctrl_state=2, annotated=False),
    AnnotatedOperation(
        composite(), [ControlModifier(1, 0), InverseModifier(), PowerModifier(-2), ControlModifier(2, 1)]
    ),
    AnnotatedOperation(composite(), [PowerModifier(0.3), InverseModifier()]),
    QuantumCircuit(1, name="x").to_gate(),
]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: str(operation.name))
def test_every_kind_of_operation(operation: Any) -> None:
    circuit = QuantumCircuit(5)
    circuit.initialize(random_state(np.random.default_rng(2), 5), [1, 0, 4, 2, 3])
    circuit.append(operation, [3, 0, 4, 1, 2][: operation.num_qubits])
    assert_estimates_agree(circuit, sums(np.random.default_rng(3), 5, 2), [0.6] * circuit.num_parameters)


def test_sweeps_broadcast_as_the_reference_does() -> None:
    circuit, phi = QuantumCircuit(3), Parameter("phi")
    circuit.ry(THETA, 0)
    circuit.crx((THETA * phi).sin() + 1, 0, 2)
    values, observables = RNG.normal(size=(4, 1, 2)), sums(RNG, 3, 3)
    assert_estimates_agree(circuit, observables, values)
    assert_estimates_agree(circuit, observables[0], {THETA: [1, 2], phi: [3, 4]})
    projector = BequestEstimator().run([(circuit, SparseObservable("I01"), [0, 1])]).result()[0].data.evs
    assert_close(projector, np.sin(0.5) ** 2)
    noisy = BequestEstimator(seed=1).run([(circuit, "IZI", np.zeros((2000, 2)), 0.1)]).result()[0].data.evs
    assert_close([noisy.mean(), noisy.std()], [1, 0.1], 0.01)

    circuit.measure_all()
    bits = BequestSampler().run([(circuit, [[[0, 0], [0, np.pi]]], 7)]).result()[0].data.meas
    assert (bits.shape, bits.get_counts((0, 0)), set(bits.slice_bits(0).get_counts((0, 1)))) == (
        (1, 2),
        {"000": 7},
        {"1"},
    )
    result = (
        BequestBackend().run(circuit, parameter_binds=[{THETA: [0, 0], phi: [1, 2]}], shots=3, memory=True).result()
    )
    assert (result.get_counts(), result.get_memory(1)) == ([{"000": 3}] * 2, ["000"] * 3)


def test_control_flow_agrees_with_aer() -> None:
    qubits, low, high = QuantumRegister(4), ClassicalRegister(2, "low"), ClassicalRegister(2, "high")
    circuit = QuantumCircuit(qubits, low, high)
    circuit.h([0, 1])
    circuit.measure([0, 1], low)
    with circuit.if_test((low, 2)) as otherwise:
        circuit.ry(0.7, 2)
    with otherwise, circuit.if_test(expr.logic_not(expr.bit_xor(low[0], low[1]))):
        circuit.ry(2.0, 2)
    with circuit.switch(low) as case:
        with case(0, 3):
            circuit.rx(1.0, 3)
        with case(case.DEFAULT):
            circuit.cx(2, 3)
    with circuit.while_loop(expr.greater(low, 2)):
        circuit.reset(0)
        circuit.h(0)
        circuit.measure(0, low[0])
    with circuit.for_loop([1, 3, 4]) as turn:
        circuit.rx(0.2 * turn, 3)
        circuit.measure(3, high[1])
        with circuit.if_test((high[1], 1)):
            circuit.break_loop()
    circuit.measure(2, high[0])
    theirs = AerSimulator(seed_simulator=1).run(circuit, shots=20000).result().get_counts()
    ours = counts_of(transpile(circuit, BequestBackend()))
    assert set(ours) == set(theirs)
    assert_close(histogram(ours, 4) / 20000, histogram(theirs, 4) / 20000, 0.02)


def test_classical_variables_wrap_and_are_stored() -> None:
    circuit = QuantumCircuit(QuantumRegister(1), register := ClassicalRegister(3))
    total = circuit.add_var("total", expr.lift(6, types.Uint(3)))
    with circuit.for_loop(range(4)):
        circuit.store(total, expr.add(total, 1))
        circuit.continue_loop()
        circuit.store(total, expr.add(total, 1))
    circuit.store(register, expr.bit_not(expr.shift_left(total, 1)))
    circuit.store(expr.index(register, 0), expr.logic_not(expr.index(total, 1)))
    assert counts_of(circuit, 2) == {"010": 2}


def noise_model() -> Any:
    model = noise.NoiseModel()
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 2), "cx")
    model.add_quantum_error(noise.pauli_error([("XZ", 0.3), ("II", 0.7)]), "cx", [3, 1])
    model.add_quantum_error(noise.thermal_relaxation_error(1, 0.7, 0.3).expand(noise.reset_error(0.2)), "cx", [0, 3])
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.2), ["sx", "measure"])
    model.add_all_qubit_quantum_error(
        noise.coherent_unitary_error(random_isometry(np.random.default_rng(4), 2, 2)), "odd"
    )
    model.add_all_qubit_readout_error([[0.9, 0.1], [0.3, 0.7]])
    model.add_readout_error([[1, 0], [0.05, 0.95]], [3])
    return model


@pytest.mark.parametrize("method", ["automatic", "statevector", "density_matrix"])
def test_noise_agrees_with_aer(method: Any) -> None:
    circuit, model = QuantumCircuit(4, 3), noise_model()
    circuit.sx([0, 1])
    circuit.x(3, label="odd")
    circuit.cx([0, 3, 1], [3, 1, 0])
    circuit.append(noise.phase_damping_error(0.5), [0])
    circuit.sx(0)
    saved, observables = circuit.copy(), sums(np.random.default_rng(5), 4, 2)
    saved.save_density_matrix()
    aer = AerSimulator(method="density_matrix", noise_model=model, seed_simulator=1)
    density = aer.run(saved).result().data()["density_matrix"]
    exact = np.real([density.expectation_value(observable) for observable in observables])
    estimator = BequestEstimator(noise_model=model, method=method, seed=1)
    data = estimator.run([(circuit, observables)], precision=0.02 * (method == "statevector")).result()[0].data
    assert (abs(data.evs - exact) <= 5 * data.stds + 1e-10).all()

    circuit.measure([3, 0, 1], [0, 1, 2])
    theirs = histogram(aer.run(circuit, shots=40000).result().get_counts(), 3)
    assert_close(
        histogram(counts_of(circuit, 40000, noise_model=model, method=method), 3) / 40000, theirs / 40000, 0.015
    )


def test_a_wide_device_is_simulated_on_the_qubits_in_use() -> None:
    device = GenericBackendV2(50, coupling_map=[[qubit, qubit + 1] for qubit in range(49)], seed=1)
    circuit, model = QuantumCircuit(2), noise.NoiseModel.from_backend(device)
    circuit.x([0, 1])
    circuit.delay(100, 0, unit="us")
    circuit.measure_all()
    placed = transpile(circuit, device, initial_layout=[41, 7], scheduling_method="asap")
    theirs = AerSimulator(noise_model=model, seed_simulator=1).run(placed, shots=20000).result().get_counts()
    assert theirs["11"] < 15000
    assert_close(histogram(counts_of(placed, noise_model=model), 2) / 20000, histogram(theirs, 2) / 20000, 0.02)
    circuit.h(0)
    assert "h" not in transpile(circuit, BequestBackend(noise_model=model)).count_ops()


def test_what_cannot_be_simulated_is_refused() -> None:
    circuit = QuantumCircuit(1, 1)
    circuit.ry(THETA, 0)
    circuit.measure(0, 0)
    with pytest.raises(ValueError, match="precision"):
        BequestEstimator().run([(circuit, "Z", [1.0])])
    with pytest.raises(ValueError, match="theta"):
        BequestBackend().run(circuit)
    with pytest.raises(ValueError, match="shot"):
        BequestBackend().run(circuit, shot=1)
    circuit.append(Gate("opaque", 1, []), [0])
    with pytest.raises(ValueError, match="opaque"):
        BequestSampler().run([(circuit, [1.0])])
