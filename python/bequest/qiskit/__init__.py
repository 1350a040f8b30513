"""Qiskit's V2 sampler, estimator and back end."""

from ._backend import BequestBackend
from ._primitives import BequestEstimator, BequestSampler

__all__ = ["BequestBackend", "BequestEstimator", "BequestSampler"]
