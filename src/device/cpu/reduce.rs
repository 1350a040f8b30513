//! Sums over a state, in fp64. Short runs are added in order and their sums pairwise, whatever the number of threads.

use super::simd::{Level, dispatch};
use super::state::{HostState, Shared};
use crate::coset::Span;
use crate::device::{Coset, Measure, span_member};
use crate::op::PauliTerm;
use crate::precision::{Amp, C64, ONE, Real, ZERO, narrow, raising_to, widen, widen_real};
use crate::qubits::{bit, lowest, members, odd};
use crate::sys::pool::Team;
use smallvec::SmallVec;
use std::ops::{Add, Range};

/// The most terms that are added in order.
const RUN: u64 = 256;
/// Vectorised sums read rows of 2^ROW_QUBITS neighbouring amplitudes.
const ROW_QUBITS: u32 = 4;
const ROW: usize = 1 << ROW_QUBITS;

/// Adds up `run` over the runs that make up `0..count`, whose items each cost `work`.
fn sum_runs<T>(team: Team, count: u64, work: u64, run: impl Fn(Range<u64>) -> T + Sync) -> T
where
    T: Add<Output = T> + Copy + Send + Sync,
{
    let len = count.min(RUN);
    team.sum(count / len, len * work, |number| run(number * len..(number + 1) * len))
}

/// Σ_j term(j, base ^ span(j))
fn sum_span(team: Team, span: &Span, base: u64, work: u64, term: impl Fn(u64, u64) -> C64 + Sync) -> C64 {
    let work = work * cost_of_member(span);
    sum_runs(team, span.len(), work, |run| span.members(base, run).map(|(j, index)| term(j, index)).sum())
}

/// Far-apart amplitudes, such as a density matrix's diagonal, take a cache line each.
fn cost_of_member(span: &Span) -> u64 {
    if span.step(0) < ROW as u64 { 1 } else { 8 }
}

fn measured(measure: Measure, amp: Amp) -> C64 {
    if measure == Measure::NormSquared { widen(amp).norm_sqr().into() } else { widen(amp) }
}

/// A separate sum for each real and imaginary part of a row.
#[derive(Clone, Copy)]
struct Columns([f64; 2 * ROW]);

impl Add for Columns {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part] + other.0[part]))
    }
}

impl Columns {
    const ZERO: Self = Self([0.0; 2 * ROW]);

    #[inline(always)]
    fn accumulate(&mut self, term: impl Fn(usize) -> f64) {
        for part in 0..2 * ROW {
            self.0[part] += term(part);
        }
    }

    fn column(&self, column: u64) -> C64 {
        C64::new(self.0[2 * column as usize], self.0[2 * column as usize + 1])
    }
}

#[inline(always)]
fn row(amps: &[Amp], start: u64) -> &[Real] {
    bytemuck::cast_slice(&amps[start as usize..][..ROW])
}

/// Runs `task(team, bin, shift)` for each shift that `bins` span. The threads divide the bins if there are enough of
/// them, and otherwise each bin's `work`.
fn for_each_bin(team: Team, bins: &[u64], work: u64, task: impl Fn(Team, u64, u64) + Sync) {
    let bins = Span::new(bins);
    let (across, within) = if bins.len() >= 4 * team.size as u64 { (team, Team::ALONE) } else { (Team::ALONE, team) };
    across.for_each_range(bins.len(), work, |range| {
        bins.members(0, range).for_each(|(bin, shift)| task(within, bin, shift));
    });
}

/// Calls `report` once for each bin, with the sum of `term` over `over` shifted by that bin.
#[inline(always)]
fn for_each_sum(
    team: Team,
    over: &Coset,
    bins: &[u64],
    term: impl Fn(u64) -> C64 + Sync,
    report: impl Fn(u64, C64) + Sync,
) {
    const SHORT: usize = 64;
    let span = Span::new(&over.generators);
    if span.len() > SHORT as u64 {
        return for_each_bin(team, bins, span.len(), |team, bin, shift| {
            report(bin, sum_span(team, &span, over.base ^ shift, 1, |_, index| term(index)));
        });
    }
    let offsets: SmallVec<[u64; SHORT]> = span.members(over.base, 0..span.len()).map(|(_, index)| index).collect();
    // Stepping first along what is low in either the state or the bins uses whole cache lines of both.
    let mut steps: Vec<(u64, u64)> = (0..).map(bit).zip(bins.iter().copied()).collect();
    steps.sort_unstable_by_key(|&(bin, shift)| (bin | shift).trailing_zeros());
    let (numbers, shifts): (Vec<u64>, Vec<u64>) = steps.into_iter().unzip();
    let (numbers, shifts, offsets) = (Span::new(&numbers), Span::new(&shifts), &offsets[..]);
    team.for_each_range(numbers.len(), span.len(), |range| {
        for ((_, bin), (_, shift)) in numbers.members(0, range.clone()).zip(shifts.members(0, range)) {
            report(bin, offsets.iter().map(|offset| term(offset ^ shift)).sum());
        }
    });
}

pub fn bin_sums(state: &HostState, over: &Coset, bins: &[u64], measure: Measure) -> Vec<f64> {
    let mut sums = vec![0.0; 1 << bins.len()];
    let (amps, results) = (state.as_slice(), Shared(sums.as_mut_ptr()));
    // SAFETY: each bin is reported once.
    let report = |bin: u64, sum: f64| unsafe { *results.at(bin) = sum };
    // Whole rows are worth reading if no generator leads from inside one to outside, enough of each is wanted, and the
    // sums are long.
    let low = over.generators.iter().chain(bins).filter(|&&generator| generator & lowest(ROW_QUBITS) != 0);
    let is_long = over.generators.len() >= 4 && over.generators.len() + bins.len() > 7;
    if is_long && low.clone().count() >= 2 && low.clone().all(|&low| low < ROW as u64) {
        bin_sums_by_rows(state, over, bins, measure, &report);
    } else {
        for_each_sum(state.team, over, bins, |i| measured(measure, amps[i as usize]), |bin, sum| report(bin, sum.re));
    }
    sums
}

fn bin_sums_by_rows(
    state: &HostState,
    over: &Coset,
    bins: &[u64],
    measure: Measure,
    report: &(dyn Fn(u64, f64) + Sync),
) {
    let in_row = |generator: &u64| *generator < ROW as u64;
    let (across, down): (Vec<u64>, Vec<u64>) = over.generators.iter().copied().partition(in_row);
    let (near_bins, far_bins): (Vec<u64>, Vec<u64>) = bins.iter().copied().partition(in_row);
    // The bits of a bin's number that each kind of generator stands for.
    let near = bins.iter().enumerate().fold(0, |near, (i, bin)| near | u64::from(in_row(bin)) << i);
    let bits = |set: u64| members(set).map(|i| 1 << i).collect::<Vec<u64>>();
    let (near_bits, far_bits) = (bits(near), bits(lowest(bins.len() as u32) & !near));
    let (amps, across, down) = (state.as_slice(), Span::new(&across), Span::new(&down));
    let (first_row, first_column) = (over.base & !lowest(ROW_QUBITS), over.base & lowest(ROW_QUBITS));

    for_each_bin(state.team, &far_bins, down.len() * ROW as u64, |team, far_bin, shift| {
        let columns = sum_runs(team, down.len(), ROW as u64, |run| {
            dispatch!(state.level, |_simd| {
                let mut columns = Columns::ZERO;
                for (_, start) in down.members(first_row ^ shift, run) {
                    let row = row(amps, start);
                    match measure {
                        Measure::NormSquared => columns.accumulate(
                            #[inline(always)]
                            |part| widen_real(row[part]).powi(2),
                        ),
                        Measure::Value => columns.accumulate(
                            #[inline(always)]
                            |part| widen_real(row[part]),
                        ),
                    }
                }
                columns
            })
        });
        let far_bin = span_member(&far_bits, far_bin);
        for near_bin in 0..1 << near_bins.len() {
            let first = first_column ^ span_member(&near_bins, near_bin);
            let sum: C64 = across.members(first, 0..across.len()).map(|(_, column)| columns.column(column)).sum();
            let sum = if measure == Measure::NormSquared { sum.re + sum.im } else { sum.re };
            report(far_bin | span_member(&near_bits, near_bin), sum);
        }
    });
}

pub fn set_to_bin_sums(state: &HostState, source: &[Amp], over: &Coset, bins: &[u64]) {
    assert_eq!(bins.len(), state.num_qubits as usize);
    // SAFETY: there is a bin for each amplitude, and each is reported once.
    let report = |bin, sum| unsafe { *state.amps.at(bin) = narrow(sum) };
    for_each_sum(state.team, over, bins, |index| widen(source[index as usize]), report);
}

pub fn weighted_sum(state: &HostState, over: &Coset, measure: Measure, weights: &[Amp], exponent: C64) -> C64 {
    let amps = state.as_slice();
    let is_whole = over.base == 0 && over.generators.iter().copied().eq(members(state.qubits()).map(bit));
    match exponent {
        ONE if is_whole && measure == Measure::NormSquared => {
            sum_pairs(state.level, state.team, amps, weights, |amp, weight| weight * amp.norm_sqr())
        }
        ONE => sum_span(state.team, &Span::new(&over.generators), over.base, 2, |j, index| {
            measured(measure, amps[index as usize]) * widen(weights[j as usize])
        }),
        _ => {
            let (span, raise) = (Span::new(&over.generators), raising_to(exponent));
            sum_runs(state.team, span.len(), 32, |run| {
                // Apart from the sum, one power can start before the last has ended.
                let mut powers = [ZERO; RUN as usize];
                powers.iter_mut().zip(part(weights, &run)).for_each(|(out, &weight)| *out = raise(widen(weight)));
                dispatch!(state.level, |_simd| {
                    let terms = span.members(over.base, run).zip(&powers);
                    terms.fold(ZERO, |sum, ((_, index), power)| sum + measured(measure, amps[index as usize]) * power)
                })
            })
        }
    }
}

pub fn image_sum(state: &HostState, over: &Coset, sum: &[PauliTerm]) -> C64 {
    let (amps, span) = (state.as_slice(), Span::new(&over.generators));
    sum_runs(state.team, span.len(), cost_of_member(&span) * sum.len() as u64, |run| {
        dispatch!(state.level, |_simd| {
            let mut total = ZERO;
            for term in sum {
                let mut by_sign = [ZERO; 2];
                for (_, index) in span.members(over.base ^ term.x, run.clone()) {
                    by_sign[usize::from(odd(index & term.z))] += widen(amps[index as usize]);
                }
                total += term.coefficient * (by_sign[0] - by_sign[1]);
            }
            total
        })
    })
}

/// Σ term(a[i], b[i])
fn sum_pairs(level: Level, team: Team, a: &[Amp], b: &[Amp], term: impl Fn(C64, C64) -> C64 + Sync) -> C64 {
    sum_runs(team, a.len() as u64, 2, |run| {
        dispatch!(level, |_simd| sum_run_of_pairs(part(a, &run), part(b, &run), &term))
    })
}

/// The partial sums are independent, so that the loop is vectorised.
#[inline(always)]
fn sum_run_of_pairs(a: &[Amp], b: &[Amp], term: &impl Fn(C64, C64) -> C64) -> C64 {
    const WIDTH: usize = 8;
    let ((a_rows, a_rest), (b_rows, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
    let (mut re, mut im) = ([0.0; WIDTH], [0.0; WIDTH]);
    for (a, b) in a_rows.iter().zip(b_rows) {
        for i in 0..WIDTH {
            let term = term(widen(a[i]), widen(b[i]));
            (re[i], im[i]) = (re[i] + term.re, im[i] + term.im);
        }
    }
    let rest = a_rest.iter().zip(b_rest).fold(ZERO, |sum, (&a, &b)| sum + term(widen(a), widen(b)));
    rest + C64::new(re.iter().sum(), im.iter().sum())
}

fn part<'a>(amps: &'a [Amp], run: &Range<u64>) -> &'a [Amp] {
    &amps[run.start as usize..run.end as usize]
}

/// ⟨bra|ket⟩
fn overlap(state: &HostState, team: Team, bra: &[Amp], ket: &[Amp]) -> C64 {
    sum_pairs(state.level, team, bra, ket, |a, b| a.conj() * b)
}

pub fn inner_product(state: &HostState, other: &[Amp]) -> C64 {
    overlap(state, state.team, state.as_slice(), other)
}

pub fn distance_squared(state: &HostState, factor: C64, other: &[Amp]) -> f64 {
    let squares = |difference: C64| C64::new(difference.re * difference.re, difference.im * difference.im);
    let sum = match factor {
        ONE => sum_pairs(state.level, state.team, state.as_slice(), other, |a, b| squares(a - b)),
        _ => sum_pairs(state.level, state.team, state.as_slice(), other, |a, b| squares(a - factor * b)),
    };
    sum.re + sum.im
}

pub fn sandwich(state: &HostState, rows: &[Amp], columns: &[Amp]) -> C64 {
    let height = rows.len() as u64;
    state.team.sum(state.len() / height, height, |c| {
        let column = part(state.as_slice(), &(c * height..(c + 1) * height));
        overlap(state, Team::ALONE, rows, column) * widen(columns[c as usize])
    })
}
