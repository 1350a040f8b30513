//! A state-vector and density-matrix simulator behind the C API of QuEST 4.3.

mod capi;
pub mod sim;

pub mod device;
mod engine;
mod plan;
mod sys;

mod coset;
pub mod error;
pub mod op;
pub mod precision;
pub mod qubits;
