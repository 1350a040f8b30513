//! Finds the controls that a diagonal holds in its entries, for the kernels that run one Op alone.

use crate::precision::{C64, ONE};
use crate::qubits::{Pattern, bit};

/// `controls`, and each target for one of whose values all the entries left are 1. Each halves the memory touched.
#[inline]
pub fn implied_controls(mut controls: Pattern, targets: &[u8], entries: &[C64]) -> Pattern {
    // The entries that the controls so far leave.
    let mut left = Pattern::ANY;
    for (place, &target) in (0..).zip(targets) {
        let half = |value: u64| Pattern { mask: left.mask | bit(place), value: left.value | value << place };
        let is_idle = |half: Pattern| (0..).zip(entries).all(|(row, &entry)| !half.matches(row) || entry == ONE);
        if let Some(value) = [1, 0].into_iter().find(|&value| is_idle(half(1 - value))) {
            left = half(value);
            controls = Pattern { mask: controls.mask | bit(target), value: controls.value | value << target };
        }
    }
    controls
}
