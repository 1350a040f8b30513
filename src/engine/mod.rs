//! Between what users mean and the devices: a state's queue, and the one place that calls the planner.

mod ahead;
mod known;
mod magnitude;
mod queue;
mod ranks;
mod reads;
mod run;
mod state;
#[cfg(test)]
mod tests;

pub use known::Start;
pub use magnitude::Magnitude;
pub use ranks::{apply, apply_wide};
pub use run::watch_sweeps;
pub use state::State;
