"""Writes public circuits as gate lists.

    pip install qiskit mqt.bench
    git clone https://github.com/pnnl/QASMBench
    python export_circuits.py circuits_gpu.txt FOLDER --qasm QASMBench [--basis rz,sx,x,ecr] [--optimise 2] [--line]

Each line of the list is an OpenQASM 2 file, or mqt:NAME:QUBITS for a circuit of MQT Bench. Final measurements are
dropped, and free parameters get seeded angles.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from gate_list import Gate, GateList
from mqt.bench import BenchmarkLevel, get_benchmark
from qiskit import qasm2, transpile
from qiskit.circuit import ControlledGate
from qiskit.transpiler import CouplingMap

BASIS = "u,u3,u2,u1,p,rx,ry,rz,h,x,y,z,s,sdg,t,tdg,sx,sxdg,cx,cy,cz,ch,cp,cu1,crx,cry,crz,ccx,swap,cswap,rzz"


def load(source: str, qasm_folder: Path) -> tuple[str, Any]:
    if source.startswith("mqt:"):
        _, name, size = source.split(":")
        return f"{name}_m{size}", get_benchmark(name, BenchmarkLevel.ALG, int(size))
    return Path(source).stem, qasm2.load(qasm_folder / source, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


def listed(gate: Any, qubits: list[int]) -> Gate:
    count = gate.num_ctrl_qubits if isinstance(gate, ControlledGate) else 0
    base = gate.base_gate if count else gate
    angle = float(base.params[0]) if base.params else 0.0
    return Gate(base.name, qubits[:count], qubits[count:], base.to_matrix().ravel().tolist(), angle)


def gate_list(circuit: Any, options: argparse.Namespace) -> GateList:
    circuit = circuit.remove_final_measurements(inplace=False)
    circuit = circuit.assign_parameters(np.random.default_rng(1).uniform(0, 6, circuit.num_parameters))
    circuit = transpile(
        circuit,
        basis_gates=options.basis.split(","),
        optimization_level=options.optimise,
        coupling_map=CouplingMap.from_line(circuit.num_qubits) if options.line else None,
        seed_transpiler=1,
    )
    steps = (step for step in circuit.data if step.operation.name != "barrier")
    gates = [listed(step.operation, [circuit.find_bit(bit).index for bit in step.qubits]) for step in steps]
    return GateList(circuit.num_qubits, gates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", type=Path, help="the list of circuits")
    parser.add_argument("folder", type=Path, help="where the gate lists go")
    parser.add_argument("--qasm", type=Path, default=Path(), help="the folder that the list's paths start from")
    parser.add_argument("--basis", default=BASIS, help="the gates to compile to; by default, the usual ones")
    parser.add_argument("--optimise", type=int, default=0, help="Qiskit's optimisation level; by default, none")
    parser.add_argument("--line", action="store_true", help="route for qubits that lie in a line")
    options = parser.parse_args()
    for source in options.sources.read_text().split():
        name, circuit = load(source, options.qasm)
        gate_list(circuit, options).write(options.folder / name)


if __name__ == "__main__":
    main()
