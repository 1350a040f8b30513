//! Reads that follow the qubit map, and do the separate qubits' part by arithmetic.

use super::State;
use super::known::Known;
use crate::coset::Coset;
use crate::device::{Device, Measure, Reduction};
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{Amp, C64, ONE, narrow, widen};
use crate::qubits::{Pattern, Qubits, extract, lowest, members};
use crate::sys::memory;

/// More bins than this are read in natural order, which is kinder to memory.
const MAX_BINS: usize = 16;
/// Finding an amplitude through the map costs as much as putting this many in order.
const AMPS_PER_LONE_READ: u64 = 32;
/// What rounding leaves of the imaginary part of a real product.
const IMAGINARY_SHARE: f64 = 64.0 * f64::EPSILON;

impl State {
    pub fn amplitude(&mut self, index: u64) -> Result<Amp> {
        let get = |device: &mut dyn Device, index| {
            let mut amp = [Amp::ZERO];
            device.get(index, &mut amp).map(|()| amp[0])
        };
        let budget = (1 << self.storage().split.num_qubits) / AMPS_PER_LONE_READ;
        self.advance(|_| 0, |_| None)?;
        let Some(known) = self.known.as_mut().filter(|known| known.lone_reads < budget) else {
            return self.with_amplitudes(|device| get(device, index));
        };
        known.lone_reads += 1;
        let Known { separate, placement, is_unused, .. } = &**known;
        let factor = separate.scale * separate.factor(separate.stored.mask, index);
        let stored_index = placement.positions_of(index & !separate.stored.mask | separate.stored.value);
        let stored = if *is_unused { ONE } else { widen(self.with_stored(|device| get(device, stored_index))?) };
        Ok(narrow(if factor == ONE { stored } else { factor * stored }))
    }

    /// As [`Reduction::Bins`].
    pub fn bin_sums(&mut self, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>> {
        let whole = |device: &mut dyn Device| device.reduce(Reduction::Bins { over, bins, measure });
        if bins.len() > MAX_BINS || !self.is_pending() && self.known.is_none() {
            return self.with_amplitudes(whole);
        }
        let masks = || over.generators.iter().chain(bins).copied();
        let straddling = |separate: u64| masks().filter(|mask| mask & !separate != 0).fold(0, |all, mask| all | mask);
        let summed = over.generators.iter().fold(0, |all, generator| all | generator);
        let all = lowest(self.storage().split.num_qubits);
        let is_by_qubit = measure == Measure::NormSquared && masks().all(u64::is_power_of_two);
        let sink = |separate: u64| is_by_qubit.then(|| members(all & !summed & !separate).collect());
        let from_pass = self.advance(straddling, sink)?;

        let Some(known) = &self.known else {
            return match from_pass {
                Some(sums) => Ok(pick_bins(&sums, all & !summed, over.base, bins)),
                None => self.with_amplitudes(whole),
            };
        };
        let (separate, is_unused) = (known.separate.stored, known.is_unused);
        let factors = known.bin_factors(over, bins, measure);
        // A device gives only the real part of a sum of values.
        if !is_unused && !factors.iter().all(|factor| factor.im.abs() <= IMAGINARY_SHARE * factor.re.abs()) {
            return self.with_amplitudes(whole);
        }
        let joined_bins: Vec<u64> = bins.iter().copied().filter(|bin| bin & separate.mask == 0).collect();
        let stored = match from_pass {
            _ if is_unused => vec![1.0],
            Some(sums) => pick_bins(&sums, all & !summed & !separate.mask, over.base, &joined_bins),
            None => {
                let (over, bins) = (&known.stored_coset(over), &known.positions(&joined_bins));
                self.with_stored(|device| device.reduce(Reduction::Bins { over, bins, measure }))?
            }
        };
        let joined = bins.iter().enumerate().fold(0, |set, (i, bin)| set | u64::from(bin & separate.mask == 0) << i);
        let sum = |bin| {
            factors[extract(bin, !joined & ((1 << bins.len()) - 1)) as usize].re * stored[extract(bin, joined) as usize]
        };
        Ok((0..1 << bins.len()).map(sum).collect())
    }

    /// ⟨ψ|H|ψ⟩ for each sum H.
    pub fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<C64>> {
        // The kernels sweep all of memory, so once any qubit has joined, all do.
        let all = lowest(self.storage().split.num_qubits);
        self.advance(|separate| if separate == all { 0 } else { all }, |_| None)?;
        let Some(known) = &self.known else {
            return self.with_amplitudes(|device| device.expectations(sums));
        };
        let (separate, placement) = (known.separate.clone(), known.placement);
        if separate.stored.mask == all {
            let (stored, is_unused) = (known.stored(), known.is_unused);
            let mut amp = [Amp::ONE];
            if !is_unused {
                self.with_stored(|device| device.get(stored.value, &mut amp))?;
            }
            let norm = (separate.scale * widen(amp[0])).norm_sqr();
            let value = |term: &PauliTerm| term.coefficient * separate.expectation(term) * norm;
            return memory::collect(sums.iter().map(|sum| sum.iter().map(value).sum()));
        }
        let place = |term: &PauliTerm| term.relabelled(|qubit| placement.position_of(qubit));
        let placed = sums.iter().map(|sum| memory::collect(sum.iter().map(place))).collect::<Result<Vec<_>>>()?;
        let placed: Vec<&[PauliTerm]> = placed.iter().map(Vec::as_slice).collect();
        let values = self.with_stored(|device| device.expectations(&placed))?;
        Ok(values.into_iter().map(|value| value * separate.scale.norm_sqr()).collect())
    }
}

impl Known {
    /// What the separate qubits multiply a sum by, for each value of those `bins` that are theirs.
    fn bin_factors(&self, over: &Coset, bins: &[u64], measure: Measure) -> Vec<C64> {
        let Pattern { mask: separate, .. } = self.separate.stored;
        let measured = |value: C64| if measure == Measure::NormSquared { value.norm_sqr().into() } else { value };
        let pair = |mask: u64| [over.base, over.base ^ mask].map(|index| measured(self.separate.factor(mask, index)));
        let varying = over.generators.iter().chain(bins).fold(0, |all, mask| all | mask);

        let fixed = measured(self.separate.scale * self.separate.factor(separate & !varying, over.base));
        let summed = over.generators.iter().filter(|&mask| mask & separate != 0);
        let mut factors = vec![summed.fold(fixed, |product, &mask| product * pair(mask).iter().sum::<C64>())];
        for &bin in bins.iter().filter(|&bin| bin & separate != 0) {
            factors = pair(bin).iter().flat_map(|half| factors.iter().map(move |factor| factor * half)).collect();
        }
        factors
    }

    fn positions(&self, masks: &[u64]) -> Vec<u64> {
        masks.iter().map(|&mask| self.placement.positions_of(mask)).collect()
    }

    fn stored_coset(&self, over: &Coset) -> Coset {
        let separate = self.separate.stored;
        let mut generators = self.positions(&over.generators);
        generators.retain(|generator| generator & self.stored().mask == 0);
        generators.sort_unstable();
        Coset { base: self.placement.positions_of(over.base & !separate.mask | separate.value), generators }
    }
}

/// From sums for each outcome of `qubits`, those at `base` and its shifts by `bins`.
fn pick_bins(sums: &[f64], qubits: u64, base: u64, bins: &[u64]) -> Vec<f64> {
    let shifts: Qubits = bins.iter().map(|bin| bin.ilog2() as u8).collect();
    (0..1 << bins.len()).map(|bin| sums[extract(base ^ shifts.scatter(bin), qubits) as usize]).collect()
}
