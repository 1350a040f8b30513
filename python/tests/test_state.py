"""States, circuits and observables against the dense reference."""

import copy
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from bequest import Circuit, PauliSum, Program, SparseMatrix, State, run
from scipy.sparse import coo_matrix, csr_array

from .reference import (
    assert_close,
    assert_drawn_from,
    pauli,
    random_hermitian,
    random_isometry,
    random_state,
    rotation,
    widened,
)

X, Z, SWAP = pauli("X"), pauli("Z"), np.eye(4)[[0, 2, 1, 3]]


def add_gates(target: State | Circuit, rng: np.random.Generator) -> Any:
    """Adds one gate of each kind on 4 qubits, and returns their product."""
    a, b, c, d = map(int, rng.permutation(4))
    angle, matrix, phases = rng.normal(), random_isometry(rng, 8, 8), np.exp(1j * rng.normal(size=4))
    target.h(a).x(b).y(c).z(d).s(a).t(b).cx(a, c).cz(b, d).swap(a, d)
    target.rx(a, angle).ry(b, angle, controls=[c]).rz(c, angle, controls={a: 0, d: 1}).phase(d, angle)
    target.rotate("XYZ", [c, a, b], angle).gate("ry", a, angles=[angle], inverse=True)
    target.unitary(matrix.T, [d, a, c], controls={b: 0}).unitary(phases, [b, a])
    gates: list[tuple[Any, list[int], dict[int, int]]] = [
        ((X + Z) / np.sqrt(2), [a], {}),
        (X, [b], {}),
        (pauli("Y"), [c], {}),
        (Z, [d], {}),
        (np.diag([1, 1j]), [a], {}),
        (np.diag([1, 1j**0.5]), [b], {}),
        (X, [c], {a: 1}),
        (Z, [d], {b: 1}),
        (SWAP, [a, d], {}),
        (rotation("X", angle), [a], {}),
        (rotation("Y", angle), [b], {c: 1}),
        (rotation("Z", angle), [c], {a: 0, d: 1}),
        (np.diag([1, np.exp(1j * angle)]), [d], {}),
        (rotation("ZYX", angle), [c, a, b], {}),
        (rotation("Y", -angle), [a], {}),
        (matrix.T, [d, a, c], {b: 0}),
        (np.diag(phases), [b, a], {}),
    ]
    return np.linalg.multi_dot([widened(gate, qubits, 4, controls) for gate, qubits, controls in reversed(gates)])


@pytest.mark.parametrize("seed", range(5))
def test_gates_act_on_states_and_in_circuits(seed: int) -> None:
    start = random_state(np.random.default_rng(seed), 4)
    vector, density, circuit = State.from_amplitudes(start), State(4, density=True).initialise(start), Circuit(4)
    end = [add_gates(target, np.random.default_rng(seed)) for target in (vector, density, circuit)][0] @ start
    assert_close(vector.amplitudes(), end)
    assert_close(density.amplitudes(), np.outer(end, end.conj()))
    vector.initialise(start).run(circuit)
    assert_close(vector.part(3, 5), end[3:8])


def test_channels_mix_a_density_matrix_and_are_drawn_in_shots() -> None:
    rng = np.random.default_rng(1)
    start, kraus = random_state(rng, 3), random_isometry(rng, 12, 4).reshape(3, 4, 4)
    state, circuit = State(3, density=True).initialise(start), Circuit(3)
    for target in (state, circuit):
        target.kraus(kraus, [2, 0]).damp(1, 0.3).dephase(0, 0.2).depolarise(2, 0.3).pauli_errors({"XY": 0.4}, [0, 1])
    expected = np.outer(start, start.conj())
    for matrices, qubits in [
        (kraus, [2, 0]),
        ([np.diag([1, 0.7**0.5]), np.array([[0, 0.3**0.5], [0, 0]])], [1]),
        ([0.8**0.5 * pauli("I"), 0.2**0.5 * Z], [0]),
        ([p**0.5 * pauli(letter) for letter, p in zip("IXYZ", [0.7, 0.1, 0.1, 0.1], strict=True)], [2]),
        ([0.6**0.5 * pauli("II"), 0.4**0.5 * pauli("YX")], [0, 1]),
    ]:
        expected = sum(whole @ expected @ whole.conj().T for whole in (widened(k, qubits, 3) for k in matrices))
    assert_close(state.amplitudes(), expected)
    assert_close(state.purity(), np.trace(expected @ expected).real)
    assert_close(state.reduced([0]).amplitudes(), np.einsum("aiaj->ij", expected.reshape(4, 2, 4, 2)))
    assert_close(state.fidelity(State.from_amplitudes(start)), np.vdot(start, expected @ start).real)
    bits = State.from_amplitudes(start, seed=1).run_shots(circuit.measure_all(), 20000).bits
    assert_drawn_from(np.bincount(bits @ [1, 2, 4], minlength=8), expected.diagonal().real)


def test_reads_number_qubits_from_the_lowest_bit() -> None:
    amplitudes = random_state(np.random.default_rng(2), 3)
    state, probabilities = State.from_amplitudes(amplitudes, seed=5), abs(amplitudes) ** 2
    assert_close(state.probabilities([2, 0]), probabilities.reshape(2, 2, 2).sum(axis=1).T.ravel())
    assert_drawn_from(np.bincount(state.sample(20000).astype(int), minlength=8), probabilities)
    assert_close(state.inner_product(State(3).x(1)), amplitudes[2].conjugate())
    assert_close(state.inner_product(state), 1)
    assert_close(state.postselect(2, 1), probabilities[4:].sum())
    assert state.measure(2) == 1
    assert state.reset(2).measure(2) == 0


@pytest.mark.parametrize("density", [False, True])
def test_every_form_of_an_observable_gives_its_moments(density: bool, tmp_path: Path) -> None:
    vector, matrix = random_state(np.random.default_rng(3), 3), 0.5 * pauli("XIZ") - 2 * pauli("IYY") + pauli("III")
    state, file = State(3, density=density).initialise(vector), tmp_path / "sum.txt"
    file.write_bytes(b"\xef\xbb\xbf0.5 ZIX\r\n-2 YYI\r\n\r\n1 III")
    forms: list[Any] = [
        "0.5 XIZ - 2 IYY + 1 III",
        {"X2 Z0": 0.5, "y0y1": -2, "": 1},
        PauliSum([(0.5, "XIZ"), ("IYY", -2), ("III", 1)]),
        PauliSum({"ZIX": 0.5, "YYI": -2, "III": 1}, reverse=True),
        PauliSum.from_file(file, reverse=True),
        coo_matrix(matrix),
        SparseMatrix(csr_array(matrix)),
    ]
    forms += pickle.loads(pickle.dumps(forms))
    mean = np.vdot(vector, matrix @ vector).real
    assert_close(state.expectations(forms), [mean] * len(forms))
    for form in forms:
        assert_close(state.variance(form), np.linalg.norm(matrix @ vector) ** 2 - mean**2)


def test_gradients_match_differences() -> None:
    rng = np.random.default_rng(4)
    observables: list[Any] = ["1 XZI + 0.3 IIY", csr_array(random_hermitian(rng, 3))]

    def prepared(angles: Any) -> State:
        state = State(3).h(0).h(2)
        with state.recording():
            state.ry(1, angles[0]).cx(1, 2).rx(0, angles[1], controls={2: 0}).phase(0, angles[2])
            state.rotate("XY", [0, 2], angles[3])
        return state

    angles = rng.normal(size=4)
    steps = [prepared(angles + step).expectations(observables) for step in np.r_[np.eye(4), -np.eye(4)] * 1e-5]
    values, jacobian = prepared(angles).jacobian(observables)
    assert_close(values, prepared(angles).expectations(observables))
    assert_close(jacobian, (np.array(steps[:4]) - steps[4:]).T / 2e-5, 1e-8)
    assert_close(prepared(angles).gradient(observables[0])[1], jacobian[0])


@pytest.mark.parametrize("density", [False, True])
def test_states_survive_files_pickles_and_copies(density: bool, tmp_path: Path) -> None:
    state = State(3, density=density).initialise(random_state(np.random.default_rng(5), 3))
    expected, path = state.amplitudes(), tmp_path / "état.npy"
    state.save(path)
    others = [State.load(str(path)), pickle.loads(pickle.dumps(state)), copy.copy(state), copy.deepcopy(state)]
    state.x(0)
    for amplitudes in [np.load(path), *(other.amplitudes() for other in others)]:
        assert_close(amplitudes, expected, 0)


def test_a_condition_teleports_a_qubit() -> None:
    circuit = Circuit(3, 3).ry(0, 1.0).h(1).cx(1, 2).cx(0, 1).h(0).measure(0, 0).measure(1, 1)
    with circuit.when(1):
        circuit.x(2)
    with circuit.when(0):
        circuit.z(2)
    shots = run(circuit.ry(2, -1.0).measure(2, 2), 1000, seed=1)
    assert list(shots.counts()) == ["000", "001", "010", "011"]


def test_programs_have_inputs_and_registers(tmp_path: Path) -> None:
    text = "input float a; input float b; qubit[3] q; bit[2] low; bit high; rx(a) q[0]; rx(b) q[2];"
    text += "low = measure q[0:1]; high = measure q[2];"
    (tmp_path / "program.qasm").write_text(text)
    for program in (Program(text), pickle.loads(pickle.dumps(Program.from_file(tmp_path / "program.qasm")))):
        assert (program.num_qubits, program.inputs) == (3, ["a", "b"])
        shots = run(program, 5, {"b": 0, "a": np.pi})
        assert (shots.counts(), shots.counts("low"), shots.counts("high", "low")) == (
            {"0 01": 5},
            {"01": 5},
            {"01 0": 5},
        )
        assert State(3).run(program, [np.pi, np.pi]) == {"low": 1, "high": 1}
        assert run(program, 0, [0, 0]).counts() == {}


def test_each_state_has_its_own_seed() -> None:
    first, second, third, fourth = (State(1, seed=seed).h(0) for seed in (1 << 70, 1 << 70, 1 << 71, None))
    draws = first.sample(100)
    assert (draws != third.sample(100)).any()
    assert (fourth.sample(100) != State(1).h(0).sample(100)).any()
    assert (draws == second.sample(100)).all()


BAD_CALLS: list[tuple[Callable[[State], object], type[Exception], str]] = [
    (lambda state: State(0), ValueError, "one or more qubits"),
    (lambda state: State(50, gpu=False), MemoryError, "GiB"),
    (lambda state: State(1, seed=-1), ValueError, "seed"),
    (lambda state: State.from_amplitudes([1, 0, 0]), ValueError, r"not \(3,\)"),
    (lambda state: State.load("no such file.npy"), FileNotFoundError, "no such file"),
    (lambda state: State.load(__file__), ValueError, "test_state.py"),
    (lambda state: state.save("no such folder/state.npy"), OSError, "no such folder"),
    (lambda state: state.initialise([np.nan, 0, 0, 0]), ValueError, "finite"),
    (lambda state: state.h(2), ValueError, "qubit 2"),
    (lambda state: state.h(-1), ValueError, "negative"),
    (lambda state: state.h(0.5), TypeError, "float"),  # type: ignore[arg-type]
    (lambda state: state.cx(1, 1), ValueError, "twice"),
    (lambda state: state.rx(0, np.inf), ValueError, "finite"),
    (lambda state: state.rx(0, 1, controls={1: 2}), ValueError, "0 or 1"),
    (lambda state: state.gate("hadamard", 0), ValueError, "hadamard"),
    (lambda state: state.unitary([[1, 1], [0, 1]], [0]), ValueError, "unitary"),
    (lambda state: state.unitary(np.eye(4), [0]), ValueError, "shape"),
    (lambda state: state.damp(0, 0.1), ValueError, "density=True"),
    (lambda state: state.sample(-1), ValueError, "shots"),
    (lambda state: state.sample(1 << 50), MemoryError, "GiB"),
    (lambda state: state.postselect(1, 1), ValueError, "unlikely"),
    (lambda state: state.expectation("1 ZII"), ValueError, "qubit 2"),
    (lambda state: state.expectation({"Z": 1j}), ValueError, "Hermitian"),
    (lambda state: state.expectation({"Z": 1, "XX": 1}), ValueError, "same number"),
    (lambda state: state.expectation({"Z0 Q1": 1}), ValueError, "Q1"),
    (lambda state: state.expectation(csr_array(np.eye(3))), ValueError, r"\(3, 3\)"),
    (lambda state: state.expectation(csr_array(np.eye(8))), ValueError, "3 qubits"),
    (lambda state: state.gradient("1 Z"), ValueError, "state.recording"),
    (lambda state: state.run(Circuit(2).h(0).h(5)), ValueError, "Instruction 1"),
    (lambda state: state.run(Circuit(3)), ValueError, "3 qubits"),
    (lambda state: state.run(Program("qubit q;\nfoo q;")), ValueError, "foo"),
    (lambda state: state.run(Program("input float a; qubit q;"), {"b": 1}), ValueError, "inputs"),
]


@pytest.mark.parametrize(("call", "error", "words"), BAD_CALLS)
def test_a_bad_call_raises_and_changes_nothing(
    call: Callable[[State], object], error: type[Exception], words: str
) -> None:
    state = State(2).h(0)
    with pytest.raises(error, match=words) as raised:
        call(state)
    assert "Qureg" not in str(raised.value)
    assert_close(state.amplitudes(), np.array([1, 1, 0, 0]) / np.sqrt(2))
