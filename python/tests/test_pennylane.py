"""What PennyLane's device suite leaves out, against its own devices."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
import pytest
from pennylane import numpy as pnp
from pennylane.exceptions import DeviceError, QuantumFunctionError
from scipy.sparse import csr_matrix

from .reference import assert_close, assert_drawn_from, random_hermitian, random_isometry, random_state

RNG = np.random.default_rng(1)
WIRES = ["b", 7, "a", 0, -1, 2, "z"]
STATE, UNITARY = random_state(RNG, 7), random_isometry(RNG, 4, 4)
HERMITIANS = {size: random_hermitian(RNG, size) for size in (1, 2, 7)}
PEERS = {"bequest.qubit": "default.qubit", "bequest.mixed": "default.mixed"}

ROTATION_NAMES = """RX RY RZ Rot PhaseShift U1 U2 U3 CRX CRY CRZ CRot ControlledPhaseShift CPhaseShift00 CPhaseShift01
CPhaseShift10 IsingXX IsingYY IsingZZ IsingXY PSWAP SingleExcitation SingleExcitationPlus SingleExcitationMinus
DoubleExcitation DoubleExcitationPlus DoubleExcitationMinus OrbitalRotation FermionicSWAP""".split()


def rotation_named(name: str) -> Callable[[Any], Any]:
    gate = getattr(qml, name)
    return lambda x: gate(*(x[n] for n in range(gate.num_params)), wires=WIRES[3::-1][: gate.num_wires])


ROTATIONS = {name: rotation_named(name) for name in ROTATION_NAMES} | {
    "PauliRot": lambda x: qml.PauliRot(x[0], "XIYZ", wires=[0, "a", "b", 7]),
    "MultiRZ": lambda x: qml.MultiRZ(x[0], wires=[0, "a", "b"]),
    "GlobalPhase": lambda x: qml.GlobalPhase(x[0]),
    "PCPhase": lambda x: qml.PCPhase(x[0], dim=3, wires=[0, "a"]),
    "evolve": lambda x: qml.evolve(qml.X("a") @ qml.Y(0), x[0]),
    "pow": lambda x: qml.pow(qml.RX(x[0], "a"), 3),
}
CONSTANTS = [
    lambda: qml.QubitUnitary(UNITARY, ["a", "b"]),
    lambda: qml.QubitUnitary(csr_matrix(UNITARY), ["a", "b"]),
    lambda: qml.DiagonalQubitUnitary(np.exp(1j * np.arange(4)), [0, "b"]),
    lambda: qml.ControlledQubitUnitary(UNITARY, [7, 0, "a", "b"], control_values=[0, 1]),
    lambda: qml.MultiControlledX([7, 0, "a", "b"], control_values=[0, 1, 0]),
    lambda: qml.BlockEncode(UNITARY[:2, :2], [0, "b"]),
    lambda: qml.QFT([0, "b", 7, -1, "a"]),
    lambda: qml.prod(qml.S(0), qml.ECR([0, 7]), qml.SISWAP([7, "a"]), qml.ISWAP([0, "a"]), qml.SX(0)),
    lambda: qml.pow(qml.Y("a"), 0.3),
]


@qml.QueuingManager.stop_recording()
def observables() -> list[Any]:
    return [
        qml.X("a") @ qml.Y(0),
        qml.Hamiltonian([0.5, 1e-9, 2], [qml.Z("b"), qml.X(7), qml.I("a")]),
        0.3 * qml.Hermitian(HERMITIANS[2], [0, "b"]) @ qml.Hadamard("a") + qml.Projector([1, 0], [7, "a"]),
        qml.Hermitian(HERMITIANS[7], WIRES[::-1]),
        qml.SparseHamiltonian(csr_matrix(HERMITIANS[2]), ["a", 7]),
    ]


def node(device: str, body: Callable[..., Any], wires: Any = WIRES, **options: Any) -> Any:
    return qml.QNode(body, qml.device(device, wires=wires, seed=1), **options)


def assert_same(found: Any, expected: Any, tolerance: float = 1e-10) -> None:
    if isinstance(expected, tuple | list):
        for ours, theirs in zip(found, expected, strict=True):
            assert_same(ours, theirs, tolerance)
    else:
        assert_close(found, expected, tolerance)


def modified(make: Callable[..., Any], *arguments: Any) -> None:
    qml.StatePrep(STATE, WIRES)
    make(*arguments)
    qml.Hadamard("a")
    qml.ctrl(qml.adjoint(make(*arguments)), control=["z", 2], control_values=[0, 1])


@pytest.mark.parametrize("name", ROTATIONS)
def test_rotations_have_the_right_states_and_derivatives(name: str) -> None:
    def state(x: Any) -> Any:
        modified(ROTATIONS[name], x)
        return qml.state()

    def energy(x: Any) -> Any:
        modified(ROTATIONS[name], x)
        return qml.expval(qml.Hermitian(HERMITIANS[7], WIRES))

    x = pnp.array([0.7, -1.9, 2.3])
    assert_close(node("bequest.qubit", state)(x), node("default.qubit", state)(x))
    plain = node("bequest.qubit", energy, diff_method=None)
    differences = [(plain(x + step) - plain(x - step)) / 2e-5 for step in 1e-5 * np.eye(3)]
    assert_close(qml.grad(node("bequest.qubit", energy, diff_method="adjoint"))(x), differences, 1e-8)


@pytest.mark.parametrize("make", CONSTANTS)
def test_matrices_act_with_their_first_wire_highest(make: Callable[[], Any]) -> None:
    def state() -> Any:
        modified(make)
        return qml.state()

    gate = make()
    matrix = qml.math.expand_matrix(gate.matrix() if gate.has_matrix else UNITARY, gate.wires, WIRES)
    middle = qml.matrix(qml.Hadamard("a"), WIRES) @ matrix @ STATE
    is_controlled = np.arange(128) % 4 == 2
    assert_close(node("bequest.qubit", state)(), np.where(is_controlled, matrix.conj().T @ middle, middle))


def test_a_rounded_unitary_is_taken_and_a_wrong_one_refused() -> None:
    def state(matrix: Any) -> Any:
        qml.QubitUnitary(matrix, [0, 1])
        return qml.state()

    assert_close(node("bequest.qubit", state, 2)(UNITARY.astype(np.complex64)), UNITARY[:, 0], 1e-7)
    with pytest.raises(ValueError, match="unitary"):
        node("bequest.qubit", state, 2)(1.01 * UNITARY)


@pytest.mark.parametrize("device", PEERS)
@pytest.mark.parametrize("wires", [WIRES, None])
def test_exact_measurements_with_broadcasting(device: str, wires: Any) -> None:
    def circuit(x: Any) -> Any:
        qml.StatePrep(UNITARY[0], [0, "b"])
        for number, wire in enumerate(WIRES):
            qml.RY(x * number, wire)
            qml.CNOT([wire, WIRES[number - 2]])
        return (
            *map(qml.expval, observables()),
            *map(qml.var, observables()[:1] + observables()[3:4]),
            qml.probs(["a", "b"]),
            qml.probs(op=qml.X(0) @ qml.Y(7)),
            qml.probs(),
            qml.density_matrix([0, "b"]),
            qml.purity(["a"]),
            qml.vn_entropy([7]),
            qml.mutual_info([7], ["a"]),
        )

    x = np.array([0.3, 1.1])
    assert_same(node(device, circuit, wires)(x), node("default.qubit", circuit, wires)(x))


@pytest.mark.parametrize("device_vjp", [False, True])
def test_jacobians_match_lightning(device_vjp: bool) -> None:
    def circuit(weights: Any) -> Any:
        qml.StronglyEntanglingLayers(weights, WIRES)
        sums = [observables()[number] for number in (0, 1, 3)]
        return qml.math.hstack([qml.expval(obs) for obs in [*map(qml.Z, WIRES), *sums]])

    weights = pnp.array(RNG.normal(size=(2, 7, 3)))
    ours = node("bequest.qubit", circuit, diff_method="adjoint", device_vjp=device_vjp)
    assert_close(
        qml.jacobian(ours)(weights), qml.jacobian(node("lightning.qubit", circuit, diff_method="adjoint"))(weights)
    )


@pytest.mark.parametrize("device", PEERS)
def test_the_best_method_reaches_every_parameter(device: str) -> None:
    def energy(x: Any) -> Any:
        qml.StatePrep(pnp.stack([pnp.cos(x[0]), pnp.sin(x[0])]), 0)
        qml.CRX(x[1], [0, 1])
        return qml.expval(qml.Hamiltonian(x[2:], [qml.Z(1), qml.X(0)]))

    def variance(x: Any) -> Any:
        qml.RX(x[0] * x[1], 0)
        return qml.var(qml.Z(0))

    x = pnp.array([0.4, 0.9, 0.5, -2.0])
    assert_close(qml.grad(node(device, variance, 2))(x), qml.grad(node("default.qubit", variance, 2))(x))
    assert_close(qml.grad(node(device, energy, 2))(x), qml.grad(node("default.qubit", energy, 2))(x), 1e-7)
    hessians = [qml.jacobian(qml.grad(node(name, variance, 2, max_diff=2)))(x) for name in (device, "default.qubit")]
    assert_close(*hessians)
    with pytest.raises(QuantumFunctionError):
        node(device, variance, 2, diff_method="adjoint")(x)


def test_a_trainable_observable_matrix_is_never_passed_over_in_silence() -> None:
    def energy(x: Any) -> Any:
        qml.RX(x, 0)
        return qml.expval(qml.Hermitian(x * HERMITIANS[1], 0))

    with pytest.warns(UserWarning, match="Hermitian"):
        qml.grad(node("bequest.qubit", energy, 1))(pnp.array(0.3))
    with pytest.raises(DeviceError, match="Hermitian"):
        qml.grad(node("bequest.mixed", energy, 1))(pnp.array(0.3))


def test_channels_and_their_derivatives_match_default_mixed() -> None:
    def circuit(x: Any) -> Any:
        qml.QubitDensityMatrix(np.outer(UNITARY[0], UNITARY[0].conj()), [0, 1])
        qml.CRY(x[0], [1, 2])
        qml.DepolarizingChannel(x[1], 0)
        qml.AmplitudeDamping(0.2, 1)
        qml.GeneralizedAmplitudeDamping(0.2, 0.3, 2)
        qml.ThermalRelaxationError(0.1, 1.0, 1.5, 0.2, 0)
        qml.ResetError(0.1, 0.2, 1)
        qml.PauliError("XY", 0.2, [2, 0])
        qml.QubitChannel(list(random_isometry(np.random.default_rng(2), 8, 4).reshape(2, 4, 4)), [2, 1])
        qml.QubitDensityMatrix(np.array([[0.6, 0.1j], [-0.1j, 0.4]]), 1)
        qml.CNOT([1, 0])
        return qml.probs(op=qml.Y(0) @ qml.X(2)), qml.state()

    def probabilities(x: Any) -> Any:
        first, second = circuit(x)
        qml.QueuingManager.remove(second)
        return first

    x = pnp.array([0.8, 0.1])
    assert_same(node("bequest.mixed", circuit, 3)(x), node("default.mixed", circuit, 3)(x))
    ours, theirs = (qml.jacobian(node(name, probabilities, 3))(x) for name in ("bequest.mixed", "default.mixed"))
    assert_close(ours, theirs, 1e-8)
    with pytest.raises(DeviceError, match="not supported"):
        node("bequest.qubit", circuit, 3)(x)


@pytest.mark.parametrize("shots", [None, 50000])
def test_readout_errors_flip_each_measured_bit(shots: int | None) -> None:
    @qml.set_shots(shots)
    @qml.qnode(qml.device("bequest.mixed", wires=2, readout_prob=0.1, seed=1))
    def circuit() -> Any:
        qml.Hadamard(0)
        return qml.expval(qml.X(0) @ qml.Z(1) + 2 * qml.X(0)), qml.probs(1), qml.var(qml.X(0))

    assert_same(circuit(), [0.64 + 1.6, np.array([0.9, 0.1]), 0.36], 0.03 if shots else 1e-10)


@pytest.mark.parametrize("device", PEERS)
def test_shot_vectors_have_the_shapes_and_statistics_of_default_qubit(device: str) -> None:
    def circuit() -> Any:
        qml.StatePrep(UNITARY[0], ["a", 0])
        qml.CNOT([0, "b"])
        rare = qml.Hermitian(HERMITIANS[1], "a")
        return *map(qml.expval, observables()[:3]), qml.var(rare), qml.probs(["b", "a"]), qml.probs(op=qml.Y("a"))

    def samples() -> Any:
        qml.X("a")
        return qml.sample(), qml.sample(qml.Z("a")), qml.counts(wires=["a", 0]), qml.classical_shadow(["a"], seed=1)

    exact = node("default.qubit", circuit)()
    assert_same(qml.set_shots(node(device, circuit), [20000, (30000, 2)])(), [exact] * 3, 0.1)
    ours, theirs = (qml.set_shots(node(name, samples), [1, 5])() for name in (device, "default.qubit"))
    for found, expected in zip(ours, theirs, strict=True):
        assert_same(found[:2], expected[:2])
        assert found[2] == expected[2]
        assert (found[3][0][found[3][1] == 2] == 1).all()


def feedback(postselect: int | None) -> Any:
    qml.RY(1.1, 0)
    qml.CNOT([0, 1])
    first = qml.measure(0, reset=True)
    qml.RX(0.8, 0)
    second = qml.measure(0)
    qml.Hadamard(2)
    third = qml.measure(2, postselect=postselect)
    qml.cond(first + second == third, qml.RY, qml.RX)(0.9, 1)
    qml.cond(~first, qml.QFT)([1, 2])
    return (
        qml.expval(qml.X(1) + qml.Z(2)),
        qml.var(qml.Y(1)),
        qml.probs([1, 0]),
        qml.expval(2 * first - second),
        qml.var(first * second),
        qml.probs(op=[first, second]),
    )


@pytest.mark.parametrize("device", PEERS)
@pytest.mark.parametrize("postselect", [None, 1])
@pytest.mark.parametrize(
    ("method", "shots"), [(None, None), ("tree-traversal", None), ("deferred", 40000), ("one-shot", 40000)]
)
def test_mid_circuit_measurements(device: str, postselect: int | None, method: str | None, shots: int | None) -> None:
    ours = qml.set_shots(node(device, feedback, None, mcm_method=method), shots)
    assert_same(ours(postselect), node("default.qubit", feedback, None)(postselect), 0.04 if shots else 1e-10)


def test_postselection_drops_or_refills_shots() -> None:
    def circuit() -> Any:
        qml.RY(1.0, 0)
        qml.CNOT([0, 1])
        outcome = qml.measure(0, postselect=1)
        return qml.sample(wires=1), qml.counts(outcome)

    for mode, chance in [("hw-like", np.sin(0.5) ** 2), ("fill-shots", 1)]:
        samples, counts = qml.set_shots(node("bequest.qubit", circuit, 2, postselect_mode=mode), 5000)()
        assert (samples.all(), counts) == (True, {1: len(samples)})
        assert_drawn_from([len(samples), 5000 - len(samples)], np.array([chance, 1 - chance]))


def test_a_seed_repeats_and_a_device_can_be_pickled() -> None:
    tape = qml.tape.QuantumScript([qml.Hadamard(0)], [qml.sample(wires=0)], shots=100)
    device = qml.device("bequest.qubit", seed=3)
    twin, first = pickle.loads(pickle.dumps(device)), device.execute(tape)
    assert (first == twin.execute(tape)).all()
    assert (first != device.execute(tape)).any()
