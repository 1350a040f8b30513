//! All that is particular to Linux: threads, forks, memory limits and the process's environment.

pub mod fork;
pub mod memory;
mod openmp;
pub mod pool;
pub mod variables;
