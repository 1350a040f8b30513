"""Qiskit's conditions and classical expressions, in postfix order."""

from collections.abc import Mapping
from typing import Any

from qiskit.circuit import ClassicalRegister, Clbit
from qiskit.circuit.classical import expr, types

from .._instructions import Expression, Instruction

_WRAPPING = {"ADD", "SUB", "MUL", "SHIFT_LEFT", "NEGATE"}


class Classical:
    """The bits of one block, and the variables of the whole circuit."""

    def __init__(self, bits: Mapping[Clbit, int], variables: dict[Any, int]) -> None:
        self.bits, self.variables = bits, variables

    def variable(self, key: Any) -> int:
        return self.variables.setdefault(key, len(self.variables))

    def _bits_of(self, place: Clbit | ClassicalRegister) -> list[int]:
        return [self.bits[bit] for bit in (place if isinstance(place, ClassicalRegister) else [place])]

    def condition(self, condition: Any) -> Expression:
        if not isinstance(condition, tuple):
            return self.value(condition)
        place, wanted = condition[0], int(condition[1])
        return [("bits_equal", self._bits_of(place), [bool(wanted >> n & 1) for n in range(wanted.bit_length())])]

    def value(self, node: Any) -> Expression:
        match node:
            case Clbit() | ClassicalRegister():
                return [("bits", self._bits_of(node))]
            case expr.Var():
                return [("variable", self.variable(node))] if node.standalone else self.value(node.var)
            case expr.Value() if node.type.kind is not types.Duration:
                return [("number", float(node.value) if node.type.kind is types.Float else int(node.value))]
            case expr.Cast():
                return [*self.value(node.operand), _conversion(node.type)]
            case expr.Index():
                return [*self.value(node.target), *self.value(node.index), ("SHIFT_RIGHT",), ("WRAP", 1)]
            case expr.Unary() if node.op.name == "BIT_NOT":
                return [*self.value(node.operand), ("number", -1), ("BIT_XOR",), ("WRAP", _width(node.type))]
            case expr.Unary() | expr.Binary():
                operands = [node.operand] if isinstance(node, expr.Unary) else [node.left, node.right]
                result = [*(part for operand in operands for part in self.value(operand)), (node.op.name,)]
                return [*result, _conversion(node.type)] if node.op.name in _WRAPPING else result
        raise ValueError(f"The classical expression {node} cannot be simulated.")

    def store(self, target: Any, value: Expression) -> Instruction:
        if isinstance(target, expr.Index):
            # whole ^ ((old ^ new) << index)
            change = [*self.value(target), *value, ("BIT_XOR",), *self.value(target.index), ("SHIFT_LEFT",)]
            return self.store(target.target, [*self.value(target.target), *change, ("BIT_XOR",)])
        if target.standalone:
            return ("assign", self.variable(target), value)
        return ("store", value, self._bits_of(target.var))


def _width(kind: Any) -> int:
    return int(getattr(kind, "width", 1))


def _conversion(to: Any) -> tuple[Any, ...]:
    return ("WRAP", _width(to)) if to.kind is types.Uint else ("TRUTH",) if to.kind is types.Bool else ("REAL",)
