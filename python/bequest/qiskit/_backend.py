"""A back end, for `transpile` and for programs that call `backend.run`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import BreakLoopOp, ContinueLoopOp, Parameter, get_control_flow_name_mapping, library
from qiskit.providers import BackendV2, JobStatus, JobV1, Options
from qiskit.result import Result
from qiskit.transpiler import Target

from .. import __version__
from .._circuit import counted
from .._instructions import Reals
from ._running import Runner, Settings

_ALWAYS_PRESENT = ("measure", "reset", "delay")
_JUMPS = {"break_loop": BreakLoopOp, "continue_loop": ContinueLoopOp}
_WIDE_GATES = {
    "unitary": library.UnitaryGate,
    "diagonal": library.DiagonalGate,
    "mcx": library.MCXGate,
    "mcphase": library.MCPhaseGate,
}


class _FinishedJob(JobV1):
    _async = False

    def __init__(self, backend: BackendV2, experiments: list[dict[str, Any]]) -> None:
        super().__init__(backend, str(uuid4()))
        facts = {"backend_name": backend.name, "backend_version": __version__, "job_id": self.job_id()}
        self._result = Result.from_dict(facts | {"success": True, "status": "COMPLETED", "results": experiments})

    def submit(self) -> None:
        """It has already run."""

    def result(self, timeout: float | None = None) -> Result:
        return self._result

    def status(self) -> JobStatus:
        return JobStatus.DONE


class BequestBackend(BackendV2):
    """Its options are `shots`, `memory`, `seed_simulator`, `noise_model`, `method` and `gpu`.

    With a noise model, `transpile` produces the model's basis gates, to which its errors belong.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(name="bequest", description="The bequest simulator", backend_version=__version__)
        self.set_options(**options)
        self._targets: dict[tuple[str, ...] | None, Target] = {}

    @classmethod
    def _default_options(cls) -> Options:
        return Options(shots=1024, memory=False, seed_simulator=None, noise_model=None, method="automatic", gpu=None)

    @property
    def max_circuits(self) -> None:
        return None

    @property
    def target(self) -> Target:
        model = self.options.noise_model
        basis = None if model is None else (*model.basis_gates, *_ALWAYS_PRESENT)
        if basis not in self._targets:
            self._targets[basis] = target = Target(num_qubits=None)
            gates = library.get_standard_gate_name_mapping() | _WIDE_GATES
            gates = {name: gate for name, gate in gates.items() if basis is None or name in basis}
            for name, gate in (gates | get_control_flow_name_mapping() | _JUMPS).items():
                target.add_instruction(gate, name=name)
        return self._targets[basis]

    def run(
        self,
        run_input: QuantumCircuit | Sequence[QuantumCircuit],
        *,
        parameter_binds: Sequence[Mapping[Parameter, Sequence[float]]] | None = None,
        **options: Any,
    ) -> JobV1:
        """`parameter_binds` has a dict for each circuit, as in Aer, with a list of values for each parameter."""
        if unknown := [name for name in options if name not in self.options]:
            raise ValueError(f"There is no option {unknown[0]!r}. There are {list(self.options)}.")
        chosen = dict(self.options) | options
        circuits = [run_input] if isinstance(run_input, QuantumCircuit) else list(run_input)
        if parameter_binds is not None and len(parameter_binds) != len(circuits):
            raise ValueError(f"There are {len(circuits)} circuits, but {len(parameter_binds)} parameter_binds.")
        runner = Runner(Settings(chosen["seed_simulator"], chosen["noise_model"], chosen["method"], chosen["gpu"]))
        experiments = [
            _experiment(circuit, bits, chosen["memory"])
            for circuit, binds in zip(circuits, parameter_binds or [{}] * len(circuits), strict=True)
            for bits in runner.sample(circuit, _rows(circuit, binds), counted(chosen["shots"], "shots"))
        ]
        return _FinishedJob(self, experiments)


def _rows(circuit: QuantumCircuit, binds: Mapping[Parameter, Sequence[float]]) -> Reals:
    if missing := [parameter.name for parameter in circuit.parameters if parameter not in binds]:
        raise ValueError(f"The circuit {circuit.name!r} has no values for its parameters {missing}.")
    columns = [binds[parameter] for parameter in circuit.parameters]
    return np.column_stack(columns).astype(float) if columns else np.zeros((1, 0))


def _experiment(circuit: QuantumCircuit, bits: NDArray[np.uint8], has_memory: bool) -> dict[str, Any]:
    memory = [hex(int.from_bytes(row, "little")) for row in np.packbits(bits, axis=1, bitorder="little")]
    data = {"counts": dict(Counter(memory))} | ({"memory": memory} if has_memory else {})
    header = {
        "name": circuit.name,
        "metadata": circuit.metadata,
        "n_qubits": circuit.num_qubits,
        "memory_slots": circuit.num_clbits,
        "creg_sizes": [[register.name, register.size] for register in circuit.cregs],
    }
    data = data if circuit.num_clbits else {}
    return {"shots": len(bits), "success": True, "status": "DONE", "data": data, "header": header}
