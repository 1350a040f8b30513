//! Compares the kernels that choose among several loops with their definitions, at every level that the CPU has.

use super::simd::Level;
use super::state::{HostState, Shared};
use super::{overwrite, reduce, wide};
use crate::coset::{Coset, span_member};
use crate::device::{Measure, Operand, WideForm, WideOp};
use crate::plan::tests::Random;
use crate::precision::{Amp, C64, ONE, Real, ZERO, narrow, widen, widen_real};
use crate::qubits::{Pattern, Qubits, bit};
use crate::sys::pool::Team;
use rand_mt::Mt64;

fn amplitudes(random: &mut Random, num_qubits: usize) -> Vec<Amp> {
    (0..1 << num_qubits).map(|_| narrow(random.phase() * (1.0 + random.phase().re / 2.0))).collect()
}

/// All qubits, in order or not.
fn qubits(random: &mut Random, num_qubits: usize) -> Vec<u8> {
    let (mut qubits, spread): (Vec<u8>, _) = ((0..num_qubits as u8).collect(), 1 + 1000 * random.below(2));
    qubits.sort_by_cached_key(|_| random.below(spread));
    qubits
}

/// Calls `trial` with states of many sizes, and a copy of their amplitudes.
fn trials(trial: impl Fn(&mut Random, &HostState, &[Amp])) {
    let mut random = Random(Mt64::new(1));
    for (num_qubits, level) in (0..120).flat_map(|round| Level::all().map(move |level| (1 + round % 15, level))) {
        let start = amplitudes(&mut random, num_qubits as usize);
        let (mut amps, team) = (start.clone(), Team::new(true));
        let state = HostState { amps: Shared(amps.as_mut_ptr()), num_qubits, team, level: level.within(num_qubits) };
        trial(&mut random, &state, &start);
    }
}

#[track_caller]
fn assert_near(got: C64, expected: C64, num_terms: u64) {
    assert!((got - expected).norm() < 100.0 * num_terms as f64 * widen_real(Real::EPSILON), "{got} is not {expected}");
}

#[test]
fn a_wide_diagonal_multiplies_by_powers_of_its_entries() {
    trials(|random, state, start| {
        let qubits = qubits(random, state.num_qubits as usize);
        let (targets, rest) = qubits.split_at(1 + random.below(state.num_qubits) as usize);
        let mask = rest.iter().take(random.below(3) as usize).fold(0, |mask, &control| mask | bit(control));
        let controls = Pattern { mask, value: mask & random.0.next_u64() };
        let (entries, targets): (_, Qubits) = (amplitudes(random, targets.len()), targets.iter().copied().collect());
        let (exponent, conjugate) = ([ONE, C64::new(0.7, 0.1)][random.below(2) as usize], random.below(2) == 0);
        let form = WideForm::Diagonal { exponent };
        let op = WideOp { controls, targets, elements: Operand::host(&entries[..]), form, conjugate };
        wide::apply(state, &op, &entries).unwrap();
        for (index, (&new, &old)) in (0..).zip(state.as_slice().iter().zip(start)) {
            let entry = widen(entries[targets.gather(index) as usize]).powc(exponent);
            let factor = if conjugate { entry.conj() } else { entry };
            assert_near(widen(new), widen(old) * if controls.matches(index) { factor } else { ONE }, 1);
        }
    });
}

#[test]
fn each_bin_holds_the_sum_over_its_coset() {
    trials(|random, state, amps| {
        let bits: Vec<u64> = qubits(random, state.num_qubits as usize).into_iter().map(bit).collect();
        let (bins, rest) = bits.split_at(random.below(state.num_qubits + 1) as usize);
        let (given, summed) = rest.split_at(rest.len().min(random.below(3) as usize));
        let over =
            Coset { base: span_member(given, random.0.next_u64() % (1 << given.len())), generators: summed.into() };
        let norms = reduce::bin_sums(state, &over, bins, Measure::NormSquared);
        let mut values = vec![Amp::ZERO; 1 << bins.len()];
        let result = HostState { amps: Shared(values.as_mut_ptr()), num_qubits: bins.len() as u32, ..*state };
        reduce::set_to_bin_sums(&result, amps, &over, bins);
        for (bin, (norm, value)) in (0..).zip(norms.into_iter().zip(values)) {
            let count = 1 << summed.len();
            let terms =
                (0..count).map(|j| widen(amps[(over.base ^ span_member(summed, j) ^ span_member(bins, bin)) as usize]));
            assert_near(norm.into(), terms.clone().map(|amp| amp.norm_sqr()).sum::<f64>().into(), count);
            assert_near(widen(value), terms.sum(), count);
        }
    });
}

#[test]
fn sums_over_two_states_match_their_definitions() {
    trials(|random, state, start| {
        let other = amplitudes(random, state.num_qubits as usize);
        let pairs = || start.iter().zip(&other).map(|(&a, &b)| (widen(a), widen(b)));
        let [own, factor] = [(); 2].map(|()| [ZERO, ONE, random.phase()][random.below(3) as usize]);
        let all = Coset { base: 0, generators: (0..state.num_qubits as u8).map(bit).collect() };
        let exponent = [ONE, C64::new(0.7, 0.1)][random.below(2) as usize];
        let weighted = reduce::weighted_sum(state, &all, Measure::NormSquared, &other, exponent);
        assert_near(weighted, pairs().map(|(a, b)| a.norm_sqr() * b.powc(exponent)).sum(), state.len());
        let distance = pairs().map(|(a, b)| (a - factor * b).norm_sqr()).sum::<f64>();
        assert_near(reduce::distance_squared(state, factor, &other).into(), distance.into(), state.len());
        overwrite::combine(state, own, &[(factor, &other)]);
        state
            .as_slice()
            .iter()
            .zip(pairs())
            .for_each(|(&new, (a, b))| assert_near(widen(new), own * a + factor * b, 1));
    });
}
