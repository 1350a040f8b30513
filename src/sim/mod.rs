//! The simulator in safe Rust: registers and operators, lowered to Ops.

pub mod checkpoint;
pub mod environment;
pub mod gradient;
pub mod operators;
pub mod parse;
pub mod pauli;
pub mod program;
pub mod random;
pub mod ranks;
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
mod register;
mod rounding;
mod trotter;

pub use crate::op::PauliTerm;
pub use amplitudes::Block;
pub use apply::Side;
pub use check::{Controls, List, require_targets};
pub use deployment::{Deployment, Request};
pub use environment::{Environment, Fusion};
pub use gate::{Axis, Gate, Generator};
pub use measure::Measurement;
pub use operators::{Matrix, Operator};
pub use pauli_sum::{PauliSum, Sorting};
pub use register::{Dimensions, Register};
pub use trotter::Trotter;
