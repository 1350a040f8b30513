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
mod gate;
mod init;
mod measure;
mod noise;
mod register;
mod trotter;

pub use amplitudes::Block;
pub use apply::Side;
pub use check::{Controls, List, require_targets};
pub use deployment::{Deployment, Request};
pub use environment::{Environment, Fusion};
pub use gate::{Axis, Gate, Generator, Matrix};
pub use measure::Measurement;
pub use register::{Dimensions, Register};
pub use trotter::Trotter;
