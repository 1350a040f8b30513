//! A state-vector and density-matrix simulator. It is also a C library, with the interface of QuEST 4.3.
//!
//! Start the [environment](sim::environment) once, then apply [gates](sim::Gate) to a [register](sim::Register):
//!
//! ```
//! use bequest::sim::{Gate, PauliSum, Register, Request, environment};
//!
//! environment::init(Request::AUTO)?;
//! let mut register = Register::state_vector(2)?;
//! register.apply(Gate::hadamard(0))?;
//! register.apply(Gate::x(1).controlled_by(0))?;
//!
//! let energy = register.expectation(&PauliSum::parse("0.5 ZZ \n 0.25 XX")?)?;
//! assert!((energy - 0.75).abs() < 1e-5);
//! assert_eq!(register.measure(0)?.outcome, register.measure(1)?.outcome);
//! # Ok::<(), bequest::error::Error>(())
//! ```
//!
//! A density matrix also takes channels. A bad argument is an [error](error::Error), and changes nothing:
//!
//! ```
//! use bequest::error::Error;
//! use bequest::precision::Amp;
//! use bequest::sim::operators::{Kind, Operator};
//! use bequest::sim::{Gate, Register, Request, environment};
//!
//! environment::init(Request::AUTO)?;
//! let matrices = [[1.0, 0.0, 0.0, 0.6], [0.0, 0.8, 0.0, 0.0]].map(|matrix| matrix.map(Amp::from));
//! let damping = Operator::new(Kind::KrausMap, 1, matrices.as_flattened())?;
//!
//! let mut register = Register::density_matrix(1)?;
//! register.apply(Gate::x(0))?;
//! register.mix_channel(&[0], &damping)?;
//! assert!(matches!(register.mix_channel(&[7], &damping), Err(Error::Invalid(_))));
//! assert!((register.probability(&[0], &[1])? - 0.36).abs() < 1e-5);
//! # Ok::<(), Error>(())
//! ```
//!
//! Gates are queued, and many run in one sweep of memory when the state is next read. Qubit 0 is the lowest bit of an
//! index. The feature `f32` halves the size of an amplitude, and `mpi` spreads registers over ranks.

pub mod error;
pub mod precision;
#[forbid(unsafe_code)]
pub mod sim;

mod capi;
mod coset;
mod device;
#[forbid(unsafe_code)]
mod engine;
mod op;
#[forbid(unsafe_code)]
mod plan;
mod qubits;
mod sys;

/// For `examples/compile_kernels.rs`.
#[doc(hidden)]
pub use device::gpu::KernelBuilder;
