//! Every raw pointer, the tables of handles and the error boundary.

pub mod access;
pub mod arguments;
pub mod boundary;
pub mod elements;
pub mod handles;
pub mod operators;
pub mod output;
pub mod pointers;
mod precision;
pub mod programs;
pub mod quregs;
pub mod registers;
pub mod sparse;
pub mod sums;
pub mod types;
