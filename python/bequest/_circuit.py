"""Whole circuits, and the bits that they give."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._instructions import END, Instruction
from ._operations import Operations

if TYPE_CHECKING:
    from typing_extensions import Self

Inputs: TypeAlias = Mapping[str, float] | Sequence[float]
"""The values of an OpenQASM program's inputs, by name or in order."""


class Circuit(Operations):
    """Gates, channels and measurements, to be run later. They are checked when it is run."""

    def __init__(self, num_qubits: int, num_bits: int = 0) -> None:
        self.num_qubits = counted(num_qubits, "qubits")
        self.num_bits = counted(num_bits, "bits")
        self._instructions: list[Instruction] = []

    def _add(self, instruction: Instruction) -> Self:
        self._instructions.append(instruction)
        return self

    def measure(self, qubit: int, bit: int) -> Self:
        return self._add(("measure", qubit, bit))

    def measure_all(self) -> Self:
        """Measures each qubit into a new bit."""
        for qubit in range(self.num_qubits):
            self.measure(qubit, self.num_bits + qubit)
        self.num_bits += self.num_qubits
        return self

    @contextmanager
    def when(self, bit: int, value: int = 1) -> Iterator[None]:
        """What is added inside the `with` block acts only in shots where `bit` then has `value`."""
        if value not in (0, 1):
            raise ValueError(f"A bit is 0 or 1, not {value}.")
        self._add(("if", [("bits_equal", [bit], [bool(value)])]))
        try:
            yield
        finally:
            self._add(END)

    @property
    def registers(self) -> dict[str, range]:
        """Its bits, as one register."""
        return {"c": range(self.num_bits)} if self.num_bits else {}

    def _bound(self, inputs: Inputs) -> tuple[_core.Program, list[float]]:
        return _core.Program(self._instructions, self.num_qubits, self.num_bits), _in_order(inputs, [])

    def __repr__(self) -> str:
        return f"<Circuit of {len(self._instructions)} instructions on {self.num_qubits} qubits>"


class Program:
    """A program in OpenQASM 2 or 3, from its text or from the file at a `pathlib.Path`."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        if isinstance(source, str):
            self._source: str | Path = source
            self._program = _core.Program.from_qasm(source)
        else:
            self._source = Path(source).absolute()
            self._program = _core.Program.from_qasm_file(existing(source))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Path(path))

    @property
    def num_qubits(self) -> int:
        return self._program.num_qubits

    @property
    def inputs(self) -> list[str]:
        return self._program.parameter_names

    @property
    def registers(self) -> dict[str, range]:
        """The bits of each classical register."""
        return {name: range(start, end) for name, start, end in self._program.bit_registers}

    def _bound(self, inputs: Inputs) -> tuple[_core.Program, list[float]]:
        return self._program, _in_order(inputs, self.inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source,)

    def __repr__(self) -> str:
        return f"Program:\n{self._program}".rstrip()


@dataclass(frozen=True, eq=False)
class Shots:
    """The classical bits of many shots."""

    bits: NDArray[np.uint8]
    """A row for each shot, with a 0 or a 1 for each bit."""
    registers: Mapping[str, range]
    """The columns of each register."""

    def counts(self, *names: str) -> dict[str, int]:
        """How often each outcome of these registers came, or of all. The first bit of the first is on the right."""
        if unknown := [name for name in names if name not in self.registers]:
            raise KeyError(f"No register is named {unknown[0]!r}. There are {list(self.registers)}.")
        gap = np.full((len(self.bits), 1), ord(" "), dtype=np.uint8)
        digits = [self.bits[:, self.registers[name][::-1]] + ord("0") for name in reversed(names or [*self.registers])]
        text = np.ascontiguousarray(np.hstack([gap, *(part for register in digits for part in (register, gap))]))
        outcomes, counts = np.unique(text.view(f"S{text.shape[1]}"), return_counts=True)
        return {outcome.decode().strip(): count for outcome, count in zip(outcomes, counts.tolist(), strict=True)}


def counted(count: int, what: str) -> int:
    if not 0 <= operator.index(count) < 1 << 63:
        raise ValueError(f"Invalid number of {what} ({count}): it must be from 0 to 2^63 - 1.")
    return operator.index(count)


def existing(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """Raises Python's own FileNotFoundError."""
    os.stat(path)
    return path


def _in_order(inputs: Inputs, names: list[str]) -> list[float]:
    if not isinstance(inputs, Mapping):
        return list(inputs)
    if set(inputs) != set(names):
        raise ValueError(f"The program's inputs are {names}, but values were given for {list(inputs)}.")
    return [inputs[name] for name in names]
