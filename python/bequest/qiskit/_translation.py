"""Qiskit's circuits as instructions, on just the qubits that they use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from warnings import warn

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import (
    CASE_DEFAULT,
    AnnotatedOperation,
    ControlledGate,
    ControlModifier,
    InverseModifier,
    Parameter,
    ParameterExpression,
    library,
)
from qiskit.quantum_info import Clifford, Operator, SparsePauliOp

from .. import _core
from .._instructions import END, Complexes, Expression, Instruction, complexes, embedded, polished, polished_diagonal
from ._classical import Classical
from ._noise import Noise, channel, misreading

_STANDARD = {
    name: gate.base_class
    for name, gate in library.get_standard_gate_name_mapping().items()
    if _core.Program.is_standard_gate(name) and name != "delay"
}
_IDLE = ("barrier", "delay")
# On more qubits than this, a gate's definition is usually faster than its matrix.
_MAX_MATRIX_QUBITS = 3
_MAX_EXACT_EVOLUTION_QUBITS = 10


class NeedsValuesError(Exception):
    """A gate has no form until its parameters have values."""


@dataclass(frozen=True)
class _Modifiers:
    controls: tuple[int, ...] = ()
    states: tuple[bool, ...] = ()
    inverse: bool = False

    def controlled(self, controls: Sequence[int], state: int) -> "_Modifiers":
        states = (bool(state >> place & 1) for place in range(len(controls)))
        return replace(self, controls=(*self.controls, *controls), states=(*self.states, *states))


_PLAIN = _Modifiers()


class Translation:
    """Each angle that depends on parameters is one parameter of the program, so a sweep translates only once."""

    def __init__(self, circuit: QuantumCircuit, noise: Noise | None, observed: Iterable[int] = ()) -> None:
        if circuit.num_input_vars:
            raise ValueError(f"The circuit {circuit.name!r} has input variables, which cannot be given values.")
        used = {qubit for step in circuit.data if step.name not in _IDLE for qubit in step.qubits}
        self.physical = sorted({circuit.find_bit(qubit).index for qubit in used}.union(observed))
        self.num_qubits, self.num_bits = max(len(self.physical), 1), circuit.num_clbits
        self.instructions: list[Instruction] = []
        self.start: Complexes | None = None
        self._noise = noise
        self._angles: list[ParameterExpression] = []
        self._variables: dict[Any, int] = {}
        self._touched: set[int] = set()

        circuit = noise.with_delay_errors(circuit) if noise else circuit
        qubits = {circuit.qubits[index]: qubit for qubit, index in enumerate(self.physical)}
        self._add_circuit(circuit, qubits, range(self.num_bits), _PLAIN)

    @cached_property
    def program(self) -> _core.Program:
        return _core.Program(self.instructions, self.num_qubits, self.num_bits, len(self._angles))

    @cached_property
    def kinds(self) -> set[str]:
        return {instruction[0] for instruction in self.instructions}

    def angles(self, values: Mapping[Parameter, float]) -> list[float]:
        return [values[each] if isinstance(each, Parameter) else each.bind_all(values) for each in self._angles]

    def _add_block(
        self, block: QuantumCircuit, qubits: Sequence[int], bits: Sequence[int], how: _Modifiers = _PLAIN
    ) -> None:
        self._add_circuit(block, dict(zip(block.qubits, qubits, strict=True)), bits, how)

    def _add_circuit(
        self, circuit: QuantumCircuit, qubit_of: Mapping[Any, int], bits: Sequence[int], how: _Modifiers
    ) -> None:
        classical = Classical(dict(zip(circuit.clbits, bits, strict=True)), self._variables)
        if how.controls:
            self._add_gate("named", "gphase", [], [circuit.global_phase], how)
        for step in reversed(circuit.data) if how.inverse else circuit.data:
            name = step.name
            qubits = [qubit_of[qubit] for qubit in step.qubits if qubit in qubit_of]
            if name == "barrier" or len(qubits) < len(step.qubits):
                continue
            own_bits = [classical.bits[bit] for bit in step.clbits]
            errors = self._errors(step, qubits) if self._noise and how is _PLAIN else []
            if name in _STANDARD and step.is_standard_gate():
                self._add_gate("named", name, qubits, step.params, how)
            elif name == "measure":
                self.instructions += [*errors, ("measure", qubits[0], own_bits[0])]
                errors = self._noise.readout_errors(self.physical[qubits[0]], own_bits[0]) if self._noise else []
            elif name == "store":
                self.instructions.append(classical.store(step.operation.lvalue, classical.value(step.operation.rvalue)))
            elif step.is_control_flow() or name in ("break_loop", "continue_loop"):
                # A loop's next turn finds them used.
                self._touched.update(qubits)
                self._add_control_flow(step.operation, qubits, own_bits, classical)
            else:
                # A gate with an error of its own is a unit, whose parts have none.
                self._add_operation(step.operation, qubits, own_bits, _Modifiers() if errors else how)
            self.instructions += errors
            self._touched.update(qubits)

    def _errors(self, step: Any, qubits: list[int]) -> list[Instruction]:
        physical = tuple(self.physical[qubit] for qubit in qubits)
        return self._noise.errors(step.label or step.name, physical, qubits) if self._noise else []

    def _add_gate(self, kind: str, what: Any, qubits: Sequence[int], params: Sequence[Any], how: _Modifiers) -> None:
        angles = [angle if type(angle) is float else self._angle(angle) for angle in params]
        self.instructions.append((kind, what, [*how.controls, *qubits], angles, how.states, how.inverse))

    def _angle(self, angle: Any) -> float | Expression:
        if not (isinstance(angle, ParameterExpression) and angle.parameters):
            return float(angle)
        self._angles.append(angle)
        return [("parameter", len(self._angles) - 1)]

    def _add_operation(self, op: Any, qubits: list[int], bits: list[int], how: _Modifiers) -> None:
        name = op.name
        if _is_standard(op):
            self._add_gate("named", name, qubits, op.params, how)
        elif name == "reset":
            self.instructions += [("reset", qubit) for qubit in qubits if qubit in self._touched]
        elif name == "kraus":
            self.instructions.append(("kraus", polished(op.params), qubits))
        elif name == "quantum_channel":
            self.instructions.append((*channel(op._quantum_error), qubits))
        elif name == "roerror":
            self.instructions.append(misreading(op.params, bits))
        elif self._is_start(op, how):
            self.start = embedded(complexes(op.params), qubits, self.num_qubits)
        elif isinstance(op, library.DiagonalGate):
            self._add_gate("diagonal", polished_diagonal(op.params), qubits, (), how)
        elif isinstance(op, library.PermutationGate):
            swaps = list(_swaps(op.pattern))
            for pair in reversed(swaps) if how.inverse else swaps:
                self._add_gate("named", "swap", [qubits[place] for place in pair], (), how)
        elif isinstance(op, Clifford):
            self._add_block(op.to_circuit(), qubits, bits, how)
        elif isinstance(op, AnnotatedOperation):
            self._add_annotated(op.base_op, op.modifiers, qubits, how)
        elif isinstance(op, ControlledGate) and _is_plainly_controlled(op):
            controls, targets = qubits[: op.num_ctrl_qubits], qubits[op.num_ctrl_qubits :]
            self._add_operation(op.base_gate, targets, bits, how.controlled(controls, op.ctrl_state))
        elif name != "delay":
            self._add_composite(op, qubits, bits, how)

    def _is_start(self, op: Any, how: _Modifiers) -> bool:
        """Whether it gives the amplitudes of the first state, which can be set with no gates."""
        has_amplitudes = op.name in ("initialize", "state_preparation") and len(op.params) == 1 << op.num_qubits
        return has_amplitudes and how is _PLAIN and not self._touched and not self.instructions

    def _add_composite(self, op: Any, qubits: list[int], bits: list[int], how: _Modifiers) -> None:
        has_matrix, is_bound = hasattr(op, "__array__"), not op.is_parameterized()
        prefers_matrix = has_matrix and is_bound and 0 < len(qubits) <= _MAX_MATRIX_QUBITS
        if isinstance(op, library.PauliEvolutionGate):
            prefers_matrix = _needs_exact_evolution(op)
        elif isinstance(op, library.UnitaryGate | library.HamiltonianGate):
            prefers_matrix = True
        if not prefers_matrix and op.definition is not None:
            self._add_block(op.definition, qubits, bits, how)
        elif not (prefers_matrix or has_matrix):
            raise ValueError(f"The instruction {op.name!r} has neither a matrix nor a definition.")
        elif not is_bound:
            raise NeedsValuesError
        else:
            self._add_gate("dense", polished(op.to_matrix()), qubits, (), how)

    def _add_annotated(self, base: Any, modifiers: Sequence[Any], qubits: list[int], how: _Modifiers) -> None:
        if not modifiers:
            self._add_operation(base, qubits, [], how)
            return
        *inner, outer = modifiers
        if isinstance(outer, InverseModifier):
            self._add_annotated(base, inner, qubits, replace(how, inverse=not how.inverse))
        elif isinstance(outer, ControlModifier):
            count = outer.num_ctrl_qubits
            self._add_annotated(base, inner, qubits[count:], how.controlled(qubits[:count], outer.ctrl_state))
        elif outer.power == int(outer.power):
            for _ in range(abs(int(outer.power))):
                self._add_annotated(base, inner, qubits, replace(how, inverse=how.inverse != (outer.power < 0)))
        elif base.is_parameterized():
            raise NeedsValuesError
        else:
            self._add_gate("dense", polished(Operator(AnnotatedOperation(base, modifiers)).data), qubits, (), how)

    def _add_control_flow(self, op: Any, qubits: list[int], bits: list[int], classical: Classical) -> None:
        def add(opening: Instruction, block: QuantumCircuit, closing: Sequence[Instruction] = (END,)) -> None:
            self.instructions.append(opening)
            self._add_block(block, qubits, bits)
            self.instructions += closing

        match op.name:
            case "if_else":
                for opening, block in zip(
                    [("if", classical.condition(op.condition)), ("else",)], op.blocks, strict=False
                ):
                    add(opening, block, closing=())
                self.instructions.append(END)
            case "while_loop":
                add(("while", classical.condition(op.condition)), op.blocks[0])
            case "switch_case":
                self.instructions.append(("switch", classical.value(op.target)))
                for labels, block in op.cases_specifier():
                    add(("default",) if CASE_DEFAULT in labels else ("case", list(map(int, labels))), block)
                self.instructions.append(END)
            case "for_loop":
                values, counter, body = op.params
                turn = classical.variable(object())
                if counter is None or (isinstance(counter, Parameter) and counter not in body.parameters):
                    add(("for", turn, len(values)), body)
                    return
                # Each turn has a body of its own, so that the count can stand anywhere that a parameter can.
                self.instructions += [("for", turn, len(values)), ("switch", [("variable", turn)])]
                for number, value in enumerate(values):
                    self.instructions.append(("case", [number]))
                    if isinstance(counter, Parameter):
                        self._add_block(body.assign_parameters({counter: value}), qubits, bits)
                        self.instructions.append(END)
                    else:
                        add(classical.store(counter, [("number", int(value))]), body)
                self.instructions += [END, END]
            case "box":
                self._add_block(op.blocks[0], qubits, bits)
            case name:
                self.instructions.append((name.removesuffix("_loop"),))


def _is_standard(op: Any) -> bool:
    return op.name in _STANDARD and _STANDARD[op.name] is getattr(op, "base_class", None)


def _is_plainly_controlled(op: ControlledGate) -> bool:
    """Others have ancillas or a phase of their own, or a base whose definition has not had its parameters bound."""
    base = op.base_gate
    is_simple = _is_standard(base) or isinstance(base, library.UnitaryGate)
    fits = op.num_qubits == op.num_ctrl_qubits + base.num_qubits and len(op.params) == len(base.params)
    return bool(is_simple and fits and not (base.name == "u" and len(base.params) > 3))


def _needs_exact_evolution(op: library.PauliEvolutionGate) -> bool:
    """Its definition is a product formula, which is exact if all terms commute. Qiskit's primitives take its matrix."""
    parts = op.operator if isinstance(op.operator, list) else [op.operator]
    sums = [part if isinstance(part, SparsePauliOp) else SparsePauliOp.from_sparse_observable(part) for part in parts]
    paulis = SparsePauliOp.sum(sums).paulis
    clashes = paulis.x.astype(np.float32) @ paulis.z.T
    if not ((clashes + clashes.T) % 2).any():
        return False
    if op.num_qubits > _MAX_EXACT_EVOLUTION_QUBITS:
        warn(f"A PauliEvolutionGate on {op.num_qubits} qubits is approximated by its product formula.", stacklevel=1)
    return bool(op.num_qubits <= _MAX_EXACT_EVOLUTION_QUBITS)


def _swaps(pattern: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Those that bring qubit `pattern[k]` to place k."""
    held = list(range(len(pattern)))
    for place, wanted in enumerate(pattern):
        if (found := held.index(wanted)) != place:
            held[place], held[found] = held[found], held[place]
            yield place, found
