//! All that is particular to Linux: threads, memory limits and the process's environment.

pub mod memory;
pub mod pool;
pub mod variables;
