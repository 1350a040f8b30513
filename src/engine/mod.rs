//! Between what users mean and the devices: a state's queue, and the one place that calls the planner.

mod ahead;
mod queue;
mod ranks;
mod run;
mod state;

pub use ranks::{apply, apply_wide};
pub use state::State;
