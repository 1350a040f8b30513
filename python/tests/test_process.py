"""Threads, signals, child processes and the command."""

import json
import multiprocessing
import os
import pty
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from bequest import Circuit, Program, State, progress, run

from .reference import assert_close

# Far longer than any test waits.
ENDLESS = "qubit[20] q; for int i in [0:20000] { for int j in [0:18] { rx(0.1) q[j]; cx q[j], q[j + 1]; } }"
BELL = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[2]; h q[0]; cx q[0], q[1];'
COMMAND = [str(Path(sys.executable).with_name("bequest")), "run"]


@pytest.fixture(autouse=True)
def heed_ctrl_c() -> None:
    """A shell's background jobs start with it ignored, and would pass that on to the command."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def test_another_thread_runs_and_ctrl_c_stops_a_long_call() -> None:
    state, is_running = State(20), threading.Event()

    def interrupt() -> None:
        is_running.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt), progress(lambda fraction: is_running.set() if fraction else None):
        state.run(Program(ENDLESS))
    with pytest.raises(RuntimeError, match="interrupted"):
        state.amplitudes()
    assert state.initialise(5).probabilities()[5] == 1


def test_a_callback_stops_queued_gates_and_cannot_reenter() -> None:
    state = State(22, gpu=False)
    for layer in range(90):
        for qubit in range(22):
            state.rx(qubit, 0.1 + layer).cx(qubit, (qubit + 7) % 22)
    with pytest.raises(RuntimeError, match="callback"), progress(lambda fraction: state.purity()):
        state.purity()


def test_threads_take_turns_at_states() -> None:
    first, second = State(12).h(1), State(12).h(1)

    def work(number: int) -> None:
        one, other = (first, second) if number % 2 else (second, first)
        one.ry(0, 0.01).fidelity(other)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(200)))
    assert_close([first.expectation("1 Z0"), first.fidelity(second)], [np.cos(1), 1])


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_child_processes_draw_their_own_numbers(method: str) -> None:
    circuit = Circuit(16).h(0).cx(0, 15).h(3)
    before = run(circuit.measure_all())
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        runs = [before, *pool.map(run, [circuit] * 3), run(circuit)]
    assert len({shots.bits.tobytes() for shots in runs}) == 5
    assert all(len(shots.counts()) == 4 for shots in runs)


def test_the_package_imports_no_framework() -> None:
    code = "import bequest, sys; assert not {'scipy', 'pennylane', 'qiskit'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def command(folder: Path, program: str, *options: str) -> subprocess.CompletedProcess[str]:
    (folder / "program.qasm").write_text(program)
    return subprocess.run([*COMMAND, "program.qasm", *options], cwd=folder, capture_output=True, text=True, check=False)


def test_the_command_counts_draws_and_saves(tmp_path: Path) -> None:
    result = json.loads(command(tmp_path, BELL, "--json", "--shots", "200", "--save-state", "bell.npy").stdout)
    assert (list(result["counts"]), sum(result["counts"].values())) == (["00", "11"], 200)
    assert_close(np.load(tmp_path / "bell.npy"), np.array([1, 0, 0, 1]) / np.sqrt(2))
    lines = command(tmp_path, BELL, "--shots", "200", "--seed", str(result["seed"])).stdout.splitlines()
    assert {line.split()[0]: int(line.split()[1]) for line in lines[2:]} == result["counts"]
    wide = command(tmp_path, "input angle a; qubit[8] q; rx(a) q;", "--input", "a=1.5").stdout.splitlines()
    assert (len(wide), "more outcomes" in wide[-1]) == (35, True)


def test_the_command_explains_a_failure_in_words(tmp_path: Path) -> None:
    for program, options, words in [
        ("qubit q;\nfoo q;", [], "foo"),
        ("qubit[50] q;", [], "GiB"),
        ("bit c;", [], "no qubits"),
        (BELL, ["--shots", "-1"], "--shots"),
    ]:
        result = command(tmp_path, program, *options)
        assert (result.returncode > 0, result.stdout) == (True, "")
        assert words in result.stderr
        assert "Traceback" not in result.stderr


def test_the_command_uses_a_gpu_or_says_why_not(tmp_path: Path) -> None:
    result = command(tmp_path, BELL, "--gpu")
    assert "on the GPU" in result.stdout if result.returncode == 0 else "GPU" in result.stderr


def test_the_command_shows_progress_on_a_terminal(tmp_path: Path) -> None:
    (tmp_path / "endless.qasm").write_text(ENDLESS)
    screen, terminal = pty.openpty()
    with subprocess.Popen([*COMMAND, tmp_path / "endless.qasm"], stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 100)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert (shown.startswith(b"\rrunning ["), process.returncode) == (True, 130)
