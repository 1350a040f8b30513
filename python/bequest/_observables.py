"""Pauli sums and sparse matrices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from . import _core
from ._circuit import existing

if TYPE_CHECKING:
    from typing_extensions import Self

_Pair: TypeAlias = tuple[str, complex] | tuple[complex, str]
_INDEXED = re.compile(r"([IXYZixyz])([0-9]{1,9})\s*")


class PauliSum:
    """A weighted sum of Pauli strings, from text, from pairs of a string and its weight, or from a dict of them.

    A string is dense, such as "XIZ", or indexed, such as "X2 Z0". With `reverse`, a dense one has qubit 0 on the left.
    """

    def __init__(self, terms: str | Mapping[str, complex] | Iterable[_Pair], *, reverse: bool = False) -> None:
        if isinstance(terms, str):
            self._core = _core.PauliSum.parse(terms, reverse)
        else:
            pairs = terms.items() if isinstance(terms, Mapping) else terms
            self._core = _core.PauliSum(_terms(pairs, reverse))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], *, reverse: bool = False) -> Self:
        result = cls.__new__(cls)
        result._core = _core.PauliSum.from_file(existing(path), reverse)
        return result

    def __len__(self) -> int:
        return len(self._core)

    def __iter__(self) -> Iterator[tuple[str, complex]]:
        """Each string, indexed, with its weight."""
        for letters, qubits, weight in self._core.terms():
            yield " ".join(f"{letter}{qubit}" for letter, qubit in zip(letters, qubits, strict=True)), weight

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)

    def __repr__(self) -> str:
        return f"PauliSum({list(self)})" if len(self) <= 16 else f"<PauliSum of {len(self)} terms>"


def _terms(pairs: Iterable[tuple[Any, Any]], reverse: bool) -> list[tuple[str, list[int], complex]]:
    terms, widths = [], set()
    for first, second in pairs:
        string, weight = (first, second) if isinstance(first, str) else (second, first)
        indexed = _INDEXED.findall(string)
        if not _INDEXED.sub("", string).strip():
            terms.append(("".join(letter for letter, _ in indexed), [int(qubit) for _, qubit in indexed], weight))
        elif string.isalpha():
            terms.append((string if reverse else string[::-1], list(range(len(string))), weight))
            widths.add(len(string))
        else:
            raise ValueError(f"Invalid Pauli string {string!r}: write it as 'XIZ' or as 'X2 Z0'.")
    if len(widths) > 1:
        raise ValueError(f"The dense Pauli strings have {sorted(widths)} letters, but must all have the same number.")
    return terms


class _SciPyMatrix(Protocol):
    def tocsr(self) -> Any: ...


class SparseMatrix:
    """A copy of a SciPy sparse matrix on all of a state's qubits. Make one to use the same matrix many times."""

    def __init__(self, matrix: _SciPyMatrix) -> None:
        self._rows = rows = matrix.tocsr()
        num_qubits = int(rows.shape[0]).bit_length() - 1
        if num_qubits < 1 or rows.shape != (1 << num_qubits,) * 2:
            raise ValueError(f"A matrix on qubits is square, with 2, 4, 8 or more such rows, but this is {rows.shape}.")
        offsets, columns = (np.ascontiguousarray(array, dtype=np.int64) for array in (rows.indptr, rows.indices))
        self._core = _core.SparseMatrix(num_qubits, offsets, columns, np.ascontiguousarray(rows.data, np.complex128))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._rows,)


Observable: TypeAlias = PauliSum | SparseMatrix | _SciPyMatrix | str | Mapping[str, complex]
"""A Hermitian operator, or what `PauliSum` or `SparseMatrix` makes one from."""


def compiled(observable: Observable) -> _core.PauliSum | _core.SparseMatrix:
    if isinstance(observable, PauliSum | SparseMatrix):
        return observable._core
    if hasattr(observable, "tocsr"):
        return SparseMatrix(observable)._core
    if isinstance(observable, str | Mapping | list):
        return PauliSum(observable)._core
    raise TypeError(f"An observable is a Pauli sum or a SciPy sparse matrix, not {type(observable).__name__}.")
