"""The PennyLane devices `bequest.qubit` and `bequest.mixed`."""

from ._devices import BequestMixed, BequestQubit

__all__ = ["BequestMixed", "BequestQubit"]
