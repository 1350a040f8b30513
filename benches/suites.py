"""The four things that compare.py can time. Each gives its results with the table and the column that they go in."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import spellings as spelt_circuits
from gate_list import GateList
from report import OURS
from simulators import HERE, SCRATCH, Library, Peer, Result, driver, run

GATE_WORKLOADS = ["qft", "grid", "volume", "adder", "qaoa"]
WORKLOADS = [*GATE_WORKLOADS, "measure", "single", "trotter", "energy", "chemistry", "noisy"]
Entries = Iterator[tuple[str, str, Result]]
T = TypeVar("T")


def in_turns(options: argparse.Namespace, items: list[T]) -> list[list[T]]:
    """On a CPU the simulators take turns at each item, so that a change in the machine's load falls on all alike.
    Starting a GPU takes longer than most items do."""
    return [items] if options.device == "gpu" else [[item] for item in items]


def workloads(options: argparse.Namespace, libraries: list[Library], peers: list[Peer]) -> Entries:
    sizes, names = options.qubits or [30 if options.device == "gpu" else 25], options.only or WORKLOADS
    for some_sizes in in_turns(options, [str(size) for size in sizes]):
        for some_names in in_turns(options, names):
            for library in libraries:
                for result in library.run("workloads", ",".join(some_names), ",".join(some_sizes), options.repeats):
                    yield f"{result.qubits} qubits", library.name, result
    files = [SCRATCH / name for name in names if peers and name in GATE_WORKLOADS]
    for file in files:
        file.write_text(run(driver(libraries[0].path, "workloads"), file.name, sizes[0], "dump", QUEST_GPU="off"))
    for peer in peers if files else []:
        yield from ((f"{sizes[0]} qubits", peer.name, result) for result in peer.run_lists(options.repeats, files))


def circuits(options: argparse.Namespace, libraries: list[Library], peers: list[Peer]) -> Entries:
    folder = options.circuits or HERE.parent / "target" / "circuits" / options.device
    if not folder.exists():
        sources = HERE / f"circuits_{options.device}.txt"
        run(sys.executable, HERE / "export_circuits.py", sources, SCRATCH / "exported", "--qasm", options.qasm)
        shutil.move(SCRATCH / "exported", folder)
    lists: list[tuple[str, Path]] = []
    for file in sorted(folder.iterdir()):
        if not options.only or file.name in options.only:
            entangled = GateList.read(file).from_entangled_start().write(SCRATCH / "entangled" / file.name)
            lists += [("from |0…0⟩", file), ("from an entangled state", entangled)]
    simulators: list[Library | Peer] = [*libraries, *peers]
    for some in in_turns(options, lists):
        for simulator in simulators:
            results = simulator.run_lists(options.repeats, [file for _, file in some])
            yield from ((start, simulator.name, result) for (start, _), result in zip(some, results, strict=True))


def calls(options: argparse.Namespace, libraries: list[Library], _: list[Peer]) -> Entries:
    for size in options.qubits or [6, 14, 22]:
        # A sync follows every call, so fusion changes nothing.
        for library in (library for library in libraries if not library.is_fused):
            for result in library.run("calls", size, ",".join(options.only)):
                yield f"calls at {size} qubits", library.name, result


def spellings(options: argparse.Namespace, libraries: list[Library], _: list[Peer]) -> Entries:
    ours = next((library for library in libraries if library.is_fused), libraries[0])
    for size in options.qubits or [28 if options.device == "gpu" else 22]:
        lists = [
            (column, gates.write(SCRATCH / column / name))
            for name, native, spelt in spelt_circuits.circuits(size)
            for column, gates in [("native", native), (f"{OURS} spelt out", spelt)]
            if not options.only or name in options.only
        ]
        results = ours.run_lists(options.repeats, [file for _, file in lists])
        for (column, _file), result in zip(lists, results, strict=True):
            yield f"spellings at {size} qubits", column, result


SUITES = {suite.__name__: suite for suite in (workloads, circuits, calls, spellings)}
