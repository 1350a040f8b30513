#!/usr/bin/env python3
"""Times this library beside other simulators in one run, and checks that their checksums agree.

    benches/compare.py gpu --suite circuits --qasm QASMBench --custatevec VENV/lib/python3.12/site-packages/cuquantum
    benches/compare.py cpu --suite circuits --quest /opt/quest --peers qsim
    benches/compare.py cpu --qubits 6,16,25 --before /opt/bequest-released --turns 5

    workloads   those of workloads.cpp; peers run the first size
    circuits    public circuits from |0…0⟩ and from an entangled state; see export_circuits.py for what it needs
    calls       one call of each family in the API
    spellings   ZZ rotations, controlled phases, Toffolis and Pauli gadgets in pieces, beside their own calls

A PATH is an installation to compile the drivers against, or a folder of drivers that are already built.
The Markdown tables go to stdout and progress to stderr. The exit status is 1 if a checksum differs.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import report
from simulators import HERE, Library, Peer, Result, compile_driver, driver, install_this_library, run
from suites import SUITES

PYTHON_PEERS = {"qsim": "qsim fp32", "qulacs": "Qulacs", "aer": "Aer"}
# Each row's results, with the name of their column.
Table = dict[str, list[tuple[str, Result]]]


def libraries(options: argparse.Namespace) -> Iterator[Library]:
    device, modes = options.device, options.fusion if options.device == "cpu" else ["auto"]
    ours = options.bequest or install_this_library()
    for mode in modes:
        for name, path in [(report.OURS, ours), (report.BEFORE, options.before)]:
            if path:
                yield Library(name if mode == "auto" else f"{name} fused", device, path, mode == "on")
    if options.bequest_fp32:
        yield Library(f"{report.OURS}{' fused' * (device == 'cpu')} fp32", device, options.bequest_fp32, True)
    if options.quest:
        yield Library(report.BASELINE, device, options.quest)


def peers(options: argparse.Namespace) -> Iterator[Peer]:
    for peer, name in PYTHON_PEERS.items():
        if peer in options.peers:
            yield Peer(name, "cpu", [sys.executable, HERE / "peer_cpu.py", peer])
    if options.custatevec:
        program = driver(options.custatevec, "peer_custatevec", "libcustatevec")
        yield Peer("cuStateVec", "gpu", [program, options.repeats, options.fusion_sizes])


def disagreements(table: Table) -> Iterator[str]:
    """Compares with checksums.txt or, for what it lacks, with the first simulator."""
    lines = map(str.split, (HERE / "checksums.txt").read_text().splitlines())
    recorded = {(name, int(qubits)): [float(checksum)] for name, qubits, checksum in lines}
    for name, row in table.items():
        first = row[0][1]
        expected = recorded.get((name, first.qubits), first.checksums)
        for column, result in row:
            tolerance = 1e-7 if "fp32" not in column else 0.2 if name == "million" else 5e-3
            if not all(abs(got - wanted) <= tolerance for got, wanted in zip(result.checksums, expected)):
                yield f"{column}: {name} gives {result.checksums}, not {expected}"


def best_times(table: Table) -> report.Timings:
    return {
        name: {column: min(result.seconds for other, result in row if other == column) for column, _ in row}
        for name, row in table.items()
    }


def sweep_note(qubits: int, timings: report.Timings) -> str:
    seconds = float(run(compile_driver("sweep", "-O3", "-march=native", "-fopenmp"), qubits, 15))
    gates = [f"{name} {time / qubits / seconds:.2f}" for name, time in timings["single"].items()]
    return f"A bare sweep of the state takes {report.duration(seconds)}. Sweeps a gate in `single`: {', '.join(gates)}.\n"


def parse_options() -> argparse.Namespace:
    def words(text: str) -> list[str]:
        return text.split(",")

    def numbers(text: str) -> list[int]:
        return [int(word) for word in words(text)]

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("device", choices=["cpu", "gpu"])
    add("--suite", choices=SUITES, default="workloads", help="default workloads")
    add("--only", type=words, default=[], metavar="NAMES", help="these rows alone; the workload million must be named")
    add("--qubits", type=numbers, help="a table for each, except of circuits")
    add("--repeats", type=int, default=0, help="runs of a workload or circuit; the default is in repeats.hpp")
    add("--turns", type=int, default=1, help="run the suite this often, and keep each best time")
    add("--fusion", type=words, default=["auto", "on"], help="the values of QUEST_FUSION on a CPU; default auto,on")
    add("--circuits", type=Path, metavar="FOLDER", help="gate lists; default: the public ones, made in target/circuits")
    add("--qasm", type=Path, default=Path("QASMBench"), metavar="FOLDER", help="a clone of QASMBench, to make those")
    add("--bequest", type=Path, metavar="PATH", help="default: build this checkout")
    add("--bequest-fp32", type=Path, metavar="PATH", help="a single-precision build, as a further column")
    add("--before", type=Path, metavar="PATH", help="another build of this library, to see what a change has done")
    add("--quest", type=Path, metavar="PATH", help="QuEST 4.3")
    add("--custatevec", type=Path, metavar="PATH", help="the cuquantum folder of the package custatevec-cu13")
    add("--fusion-sizes", default="5,6,7", help="those that cuStateVec tries; default 5,6,7")
    add("--peers", type=words, default=[], help=f"any of {','.join(PYTHON_PEERS)},sweep")
    add("--chart", type=Path, metavar="SVG", help="chart the first table's speeds; needs --quest")
    add("--hardware", help="what to call the machine in headings, such as H200")
    options = parser.parse_args()
    if unknown := set(options.peers) - {*PYTHON_PEERS, "sweep"}:
        parser.error(f"unknown peers: {', '.join(sorted(unknown))}")
    if unknown := set(options.fusion) - {"auto", "on"}:
        parser.error(f"unknown modes of fusion: {', '.join(sorted(unknown))}")
    if options.chart and not options.quest:
        parser.error("--chart needs --quest")
    return options


def main() -> None:
    options = parse_options()
    simulators = list(libraries(options)), list(peers(options))
    tables: dict[str, Table] = {}
    for _ in range(options.turns):
        for title, column, result in SUITES[options.suite](options, *simulators):
            tables.setdefault(title, {}).setdefault(result.name, []).append((column, result))
    if not tables:
        sys.exit("Nothing was timed.")
    for number, (title, table) in enumerate(tables.items()):
        heading, timings = f"{options.hardware or options.device.upper()}, {title}", best_times(table)
        print(f"### {heading}\n\n{report.table(timings)}")
        if "sweep" in options.peers and "single" in table:
            print(sweep_note(table["single"][0][1].qubits, timings))
        if options.chart and number == 0:
            options.chart.write_text(report.chart(timings, f"Speed relative to QuEST 4.3 ({heading})"))
    if faults := [f"{title}: {fault}" for title, table in tables.items() for fault in disagreements(table)]:
        sys.exit("Checksums differ:\n" + "\n".join(faults))


if __name__ == "__main__":
    main()
