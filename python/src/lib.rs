//! `bequest._core`: the types of `bequest::sim`, for the Python package. `bequest/_core.pyi` declares them.

#![forbid(unsafe_code)]

mod call;
mod instructions;
mod observable;
mod program;
mod register;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        observable::{PauliSum, SparseMatrix},
        program::Program,
        register::Register,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
