"""The command `bequest run FILE.qasm`."""

import argparse
import json
import secrets
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from . import Program, State, __version__, progress

MAX_ROWS = 32
SECONDS_BEFORE_PROGRESS = 1.0
PROGRESS_WIDTH = 30


def assignment(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    return name.strip(), float(value)


def count(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bequest", description="A fast quantum simulator.")
    parser.add_argument("--version", action="version", version=f"bequest {__version__}")
    summary = "run an OpenQASM 2 or 3 program, and draw the counts of its outcomes"
    run = parser.add_subparsers(required=True, metavar="COMMAND").add_parser("run", help=summary, description=summary)
    run.add_argument("file", metavar="FILE.qasm")
    run.add_argument("--shots", type=count, default=1024, metavar="N", help="how often to run it (default: 1024)")
    run.add_argument("--seed", type=count, metavar="N", help="make the outcomes repeatable")
    run.add_argument(
        "--gpu",
        action=argparse.BooleanOptionalAction,
        help="demand a GPU, or refuse one (default: use one if it helps)",
    )
    run.add_argument("--json", action="store_true", help="print all counts as JSON")
    run.add_argument("--save-state", metavar="FILE.npy", help="save the state that one further shot ends in")
    run.add_argument(
        "--input", type=assignment, action="append", default=[], metavar="NAME=VALUE", help="give one of its inputs"
    )
    return parser.parse_args()


@contextmanager
def progress_line(task: str) -> Iterator[None]:
    """Shows a long task's progress if standard error is a terminal, and clears the line afterwards."""
    start, is_shown = time.monotonic(), False

    def show(fraction: float) -> None:
        nonlocal is_shown
        seconds = time.monotonic() - start
        if seconds >= SECONDS_BEFORE_PROGRESS and sys.stderr.isatty():
            is_shown, bar = True, "#" * int(fraction * PROGRESS_WIDTH)
            print(
                f"\r{task} [{bar:{PROGRESS_WIDTH}}] {fraction:4.0%} {seconds:.0f} s",
                end="",
                file=sys.stderr,
                flush=True,
            )

    try:
        with progress(show):
            yield
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def histogram(counts: dict[str, int], title: str) -> Iterator[str]:
    """The commonest outcomes, in the order of their bits."""
    shown = sorted(sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_ROWS])
    total, most = sum(counts.values()), max(counts.values())
    left, middle = max(len(title), len(shown[0])), max(len("count"), len(str(most)))
    room = min(max(shutil.get_terminal_size().columns - left - middle - 13, 10), 40)
    block = "█" if sys.stdout.encoding.lower().startswith("utf") else "#"
    yield f"{title:{left}}  {'count':>{middle}}"
    for outcome in shown:
        bar = block * round(room * counts[outcome] / most)
        yield f"{outcome:{left}}  {counts[outcome]:{middle}}  {counts[outcome] / total:6.1%}  {bar}".rstrip()
    if hidden := len(counts) - len(shown):
        yield f"and {hidden} more outcomes in {total - sum(map(counts.__getitem__, shown))} shots; --json lists all"


def run(options: argparse.Namespace) -> None:
    program, inputs = Program.from_file(options.file), dict(options.input)
    if program.num_qubits == 0:
        raise ValueError(f"{options.file} declares no qubits.")
    seed = secrets.randbits(32) if options.seed is None else options.seed
    state = State(program.num_qubits, seed=seed, gpu=options.gpu)
    if options.save_state is not None:
        with progress_line("saving"):
            state.run(program, inputs)
            state.save(options.save_state)
        state.initialise().seed(seed)
    program._program.measure_all()
    with progress_line("running"):
        counts = state.run_shots(program, options.shots, inputs).counts()

    names = list(reversed(program.registers))
    place = "GPU" if state.on_gpu else "CPU"
    if options.json:
        facts = {"qubits": program.num_qubits, "shots": options.shots, "seed": seed, "device": place}
        print(json.dumps(facts | {"registers": names, "counts": counts}))
        return
    print(f"{program.num_qubits} qubits, {options.shots} shots on the {place}, seed {seed}")
    if counts:
        print(*histogram(counts, " ".join(names)), sep="\n")


def main() -> None:
    # As other commands do, end quietly when the reader of a pipe leaves.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        run(parse_arguments())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (ValueError, OSError, MemoryError, RuntimeError) as error:
        sys.exit(f"bequest: {error}")


if __name__ == "__main__":
    main()
