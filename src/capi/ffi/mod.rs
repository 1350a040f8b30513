//! Every raw pointer, the table of handles and the error boundary.

pub mod arguments;
pub mod boundary;
pub mod handles;
pub mod operator;
pub mod pointers;
mod precision;
pub mod registry;
pub mod types;
