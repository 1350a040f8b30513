//! Thin wrappers, one file for each section of docs/api.md.

pub mod calculations;
pub mod channels;
pub mod checkpoint;
pub mod debug;
pub mod decoherence;
pub mod diagonals;
pub mod environment;
pub mod errors;
pub mod gates;
pub mod gradients;
pub mod initialisations;
pub mod matrices;
pub mod measurement;
pub mod mpi;
pub mod multiplication;
pub mod paulis;
pub mod programs;
pub mod qureg;
pub mod reports;
pub mod sparse;
pub mod trotter;
