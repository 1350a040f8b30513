//! The C interface: pointers in, typed values out, errors to the handler.
//!
//! # Safety
//!
//! Every export asks the same of its caller: a pointer is null or points to as many values as the call says, and a
//! struct that was built by hand points to memory of the size that it states. Nothing else is trusted.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, clippy::too_many_arguments)]

pub mod exports;
pub mod ffi;
