//! The runs of NOTs that `kernels/tile_logic.cuh` applies to indices.

use super::PassEncoder;
use crate::device::gpu::pass::program::AmpSet;
use crate::plan::Not;
use crate::precision::{Amp, ZERO};
use crate::qubits::{Pattern, Qubits, relabel};

/// The most NOTs before one stage. Each may take three gates of three words.
const MAX_NOTS: usize = 96;
const GATE_WORDS: usize = 3;
const SLICE_WORDS: usize = size_of::<AmpSet>() / size_of::<u32>();

/// The gates that undo `nots`. The kernel has no control on 0 within the tile, so those stand between two bare NOTs.
fn inverse(nots: &[Not], tile: u64) -> Vec<Not> {
    let mut gates: Vec<Not> = Vec::new();
    for &Not { targets, controls } in nots.iter().rev() {
        let zeros = Not { targets: controls.mask & !controls.value & tile, controls: Pattern::ANY };
        let on_ones = Not { targets, controls: Pattern { value: controls.value | zeros.targets, ..controls } };
        for gate in [zeros, on_ones, zeros].into_iter().filter(|gate| gate.targets != 0) {
            match gates.last_mut() {
                Some(last) if last.controls == gate.controls => last.targets ^= gate.targets,
                _ => gates.push(gate),
            }
        }
    }
    gates
}

impl PassEncoder<'_> {
    /// Begins a stage in registers, which runs any waiting logic as it reads the tile.
    pub(super) fn begin_after_logic(&mut self, held: Qubits, lanes: Qubits) {
        let mut nots = std::mem::take(&mut self.nots);
        while let Some(first) = nots.split_off(..MAX_NOTS) {
            self.begin_gathering(first, Qubits::default(), Qubits::default());
            self.end_registers();
        }
        self.begin_gathering(nots, held, lanes);
    }

    fn begin_gathering(&mut self, nots: &[Not], held: Qubits, lanes: Qubits) {
        let (tile, gates) = (self.pass.tile, inverse(nots, self.pass.tile));
        if gates.is_empty() {
            self.make_room(0);
            self.begin(0, held, lanes, 0);
            return;
        }
        // The kernel reads one gate ahead.
        self.make_room(SLICE_WORDS * tile.count_ones() as usize + GATE_WORDS * (gates.len() + 1));
        let first_word = self.program.masks.len() as u32;
        let stage = self.begin(0, held, lanes, 0);
        (stage.num_gates, stage.first_word) = (gates.len() as u32, first_word);

        let slots = stage.register_slots;
        for place in 0..tile.count_ones() {
            let flips = |&(slot, _): &(u32, AmpSet)| (slot / size_of::<Amp>() as u32) >> place & 1 == 1;
            let by_register = slots.into_iter().zip(self.placement.ones(u64::MAX));
            let slice = by_register.filter(flips).fold(0, |slice, (_, ones)| slice ^ ones);
            bytemuck::cast_slice(&[slice]).iter().for_each(|&word| self.push_coefficient(ZERO, word));
        }
        for Not { targets, controls } in gates {
            let places = |qubits: u64| relabel(qubits & tile, |qubit| self.placement.place[usize::from(qubit)]) as u32;
            let outside = [controls.mask, controls.value].map(|qubits| self.placement.who(qubits & !tile));
            for word in [places(controls.mask) | places(targets) << 16, outside[0], outside[1]] {
                self.push_coefficient(ZERO, word);
            }
        }
    }
}
