//! What is remembered about an operator between calls.

use crate::sim::settings;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// What is applied has been brought up to date with the host's elements.
    Synced,
    Unitary,
    Hermitian,
    NonZero,
    NonNegative,
    TracePreserving,
}

/// Each is 1, 0, or -1 while unknown. A C program holds their addresses, and may read and write them.
pub struct Flags {
    values: [AtomicI32; 6],
    /// The bits of the validation epsilon under which the properties were found.
    epsilon: AtomicU64,
}

impl Flags {
    pub fn new() -> Arc<Self> {
        let values = [0, -1, -1, -1, -1, -1].map(AtomicI32::new);
        Arc::new(Self { values, epsilon: settings::epsilon().to_bits().into() })
    }

    pub fn cell(&self, flag: Flag) -> &AtomicI32 {
        &self.values[flag as usize]
    }

    pub fn get(&self, flag: Flag) -> Option<bool> {
        if self.epsilon.load(Relaxed) != settings::epsilon().to_bits() {
            self.forget_properties();
        }
        let value = self.cell(flag).load(Relaxed);
        (value >= 0).then_some(value > 0)
    }

    pub fn set(&self, flag: Flag, value: bool) {
        self.cell(flag).store(value.into(), Relaxed);
    }

    pub fn forget_properties(&self) {
        self.values[Flag::Synced as usize + 1..].iter().for_each(|flag| flag.store(-1, Relaxed));
        self.epsilon.store(settings::epsilon().to_bits(), Relaxed);
    }
}
