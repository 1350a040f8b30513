//! The simulator in safe Rust: registers, gates, operators, observables, programs, files and settings.

pub mod checkpoint;
pub mod environment;
pub mod gradient;
pub mod operators;
pub mod parse;
pub mod pauli;
pub mod program;
pub mod random;
pub mod report;
pub mod sampling;
pub mod settings;
pub mod sparse;

mod amplitudes;
mod apply;
mod calc;
mod check;
mod deployment;
mod exponential;
pub(crate) mod fusion;
mod gate;
mod init;
mod measure;
pub(crate) mod mixture;
mod noise;
mod pauli_sum;
pub(crate) mod ranks;
mod register;
mod rounding;
mod trotter;

pub use crate::op::PauliTerm;
pub use crate::qubits::Qubits;
pub use amplitudes::Block;
pub use apply::Side;
pub(crate) use check::require_targets;
pub use check::{Controls, List};
pub use deployment::{Deployment, Request};
pub use environment::{Environment, Fusion};
pub(crate) use gate::Generator;
pub use gate::{Axis, Gate};
pub use measure::Measurement;
pub use operators::{Matrix, Operator};
pub use pauli_sum::{PauliSum, Sorting};
pub use register::{Dimensions, Register};
pub use trotter::Trotter;
