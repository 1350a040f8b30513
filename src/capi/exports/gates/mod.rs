//! Unitary gates. Each takes a state vector to U|ψ⟩ and a density matrix to UρU†.

pub mod fixed;
pub mod matrices;
pub mod paulis;
pub mod rotations;
