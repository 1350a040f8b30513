//! One Op at a time, on amplitudes as they lie in a state.
//!
//! The lowest qubits lie within a vector. Moving one of them shuffles lanes and reading one changes a factor from lane
//! to lane, so every target costs the same. Vectors that the other controls rule out are never loaded.

use super::simd::{CACHE_LINE, Simd, dispatch, prefetch};
use super::state::{CACHED_QUBITS, Shared, State, next_subset};
use crate::op::{Action, MAX_DENSE_TARGETS, Op, PauliTerm};
use crate::precision::{Amp, C64, ONE, ZERO, narrow_real};
use crate::qubits::{Pattern, bit, deposit, lowest, members, odd};
use crate::sys::pool::Direction;
use bytemuck::Zeroable;
use smallvec::SmallVec;
use std::cell::Cell;

/// The caller has checked that the Op's qubits are the state's.
pub fn apply(state: &State, op: &Op) {
    dispatch!(state.level, |simd| Kernel { simd, state, controls: op.controls }.apply(&op.action))
}

#[derive(Clone, Copy)]
struct Kernel<'a, S> {
    simd: S,
    state: &'a State,
    controls: Pattern,
}

/// A complex factor for each amplitude of a vector.
#[derive(Clone, Copy, Zeroable)]
struct Factor<V> {
    re: V,
    /// Negated in the lanes of real parts.
    im: V,
}

/// Loads and stores vectors, keeping the lanes that the controls rule out.
#[derive(Clone, Copy)]
struct Port<S: Simd> {
    simd: S,
    amps: Shared<Amp>,
    selected: Option<S::Vector>,
}

impl<S: Simd> Port<S> {
    #[inline(always)]
    fn load(self, index: u64) -> S::Vector {
        // SAFETY: `Kernel::visit` gives out each group of the state's vectors once, and a kernel keeps to its group.
        unsafe { self.simd.load(self.amps.at(index)) }
    }

    #[inline(always)]
    fn store(self, index: u64, new: S::Vector) {
        let value = match self.selected {
            Some(selected) if S::AMPS > 1 => self.simd.select(selected, new, self.load(index)),
            _ => new,
        };
        // SAFETY: as in `load`.
        unsafe { self.simd.store(self.amps.at(index), value) }
    }

    #[inline(always)]
    fn product(self, factor: &Factor<S::Vector>, v: S::Vector) -> S::Vector {
        self.simd.mul_add(factor.im, self.simd.swap_parts(v), self.simd.mul(factor.re, v))
    }

    #[inline(always)]
    fn plus_product(self, sum: S::Vector, factor: &Factor<S::Vector>, v: S::Vector) -> S::Vector {
        self.simd.mul_add(factor.im, self.simd.swap_parts(v), self.simd.mul_add(factor.re, v, sum))
    }
}

/// Fetches cache lines ahead of their groups and in the order of their addresses. A kernel that hops about within a
/// page would otherwise lose a third of memory's speed.
struct Streams {
    /// The bits that every stream counts through, and the subset of them at which it starts.
    bits: u64,
    lead: u64,
    /// What tells the streams apart.
    offsets: SmallVec<[u64; 4]>,
    lines_per_burst: u64,
}

impl Streams {
    /// Amplitudes that differ only in these bits are in one cache line, and in one stream.
    const LINE: u64 = (CACHE_LINE / size_of::<Amp>() - 1) as u64;
    const NEAR: u64 = (8192 / size_of::<Amp>() - 1) as u64;

    fn new(within: u64, burst: u64, spread: u64, partner: u64) -> Self {
        let (near, far) = (spread & Self::NEAR & !Self::LINE, spread & !Self::NEAR);
        let offsets = match partner {
            0 => (0..1 << far.count_ones()).map(|stream| deposit(stream, far)).collect(),
            _ => [0, partner].into_iter().collect(),
        };
        let (bits, lines_per_burst) = ((within | near) & !Self::LINE, 1 << ((burst | near) & !Self::LINE).count_ones());
        // A stream stays a group's length ahead of what is being loaded, and 2 KiB more if it is the only one.
        let length = if near == 0 { 1 } else { 1 << (bits & lowest(near.ilog2() + 1)).count_ones() };
        Self { bits, lead: deposit(length + (32 >> far.count_ones()), bits), offsets, lines_per_burst }
    }

    /// Fetches a burst's worth from `ahead`, and returns where to go on.
    #[inline(always)]
    fn fetch(&self, amps: Shared<Amp>, first: u64, ahead: u64) -> u64 {
        let mut line = ahead;
        for offset in &self.offsets {
            line = ahead;
            for _ in 0..self.lines_per_burst {
                prefetch(amps.at((first | line) ^ offset));
                line = next_subset(line, self.bits);
            }
        }
        line
    }
}

/// Each combination of some targets, as index bits and as the bits of a row number.
type Combinations = SmallVec<[(u64, usize); 1 << MAX_DENSE_TARGETS]>;

/// The combinations of those `targets` that are in `set`.
#[inline(always)]
fn combinations(targets: &[u8], set: u64) -> Combinations {
    let mut all = Combinations::new();
    all.push((0, 0));
    for (i, &target) in targets.iter().enumerate() {
        for known in 0..if bit(target) & set == 0 { 0 } else { all.len() } {
            all.push((all[known].0 | bit(target), all[known].1 | 1 << i));
        }
    }
    all
}

impl<S: Simd> Kernel<'_, S> {
    /// The qubits that lie within a vector.
    const LOW: u64 = S::AMPS as u64 - 1;

    #[inline(always)]
    fn apply(mut self, action: &Action) {
        const SWAP: [C64; 16] = {
            let mut matrix = [ZERO; 16];
            (matrix[0], matrix[6], matrix[9], matrix[15]) = (ONE, ONE, ONE, ONE);
            matrix
        };
        let (pair, parity_entries, qubit);
        let (targets, elements, diagonal): (&[u8], &[C64], bool) = match *action {
            Action::Dense { ref targets, ref matrix } => (targets, matrix, false),
            Action::Diagonal { ref targets, ref entries } => (targets, entries, true),
            Action::Pauli { identity, term } if term.x == 0 && term.z.is_power_of_two() => {
                (qubit, parity_entries) =
                    ([term.z.ilog2() as u8], [identity + term.coefficient, identity - term.coefficient]);
                (&qubit, &parity_entries, true)
            }
            Action::Pauli { identity, term } => return self.pauli(identity, term),
            Action::Swap(a, b) if bit(a.min(b)) > Self::LOW => {
                self.controls =
                    Pattern { mask: self.controls.mask | bit(a) | bit(b), value: self.controls.value | bit(a) };
                return self.pauli(ZERO, PauliTerm { x: bit(a) | bit(b), z: 0, coefficient: ONE });
            }
            Action::Swap(a, b) => {
                pair = [a, b];
                (&pair, &SWAP, false)
            }
        };
        if diagonal {
            return self.diagonal(targets, elements);
        }
        assert_eq!(elements.len(), 1 << (2 * targets.len()));
        let (high, low) = (combinations(targets, !Self::LOW), combinations(targets, Self::LOW));
        match (high.len(), low.len()) {
            (2, 1) => self.dense::<2, 1>(&high, &low, elements),
            (4, 1) => self.dense::<4, 1>(&high, &low, elements),
            (1, 2) if S::AMPS >= 2 => self.dense::<1, 2>(&high, &low, elements),
            (2, 2) if S::AMPS >= 2 => self.dense::<2, 2>(&high, &low, elements),
            (1, 4) if S::AMPS >= 4 => self.dense::<1, 4>(&high, &low, elements),
            _ => self.sparse(&high, &low, elements),
        }
    }

    /// Calls `group` with the first index of each selected group of vectors that differ only in `spread`.
    /// If `partner` is not zero, a group is instead the two vectors whose indices differ by it.
    #[inline(always)]
    fn visit(self, spread: u64, partner: u64, group: impl Fn(Port<S>, u64) + Copy + Sync) {
        thread_local! {
            static DIRECTION: Cell<Direction> = const { Cell::new(Direction::Up) };
        }
        let Self { simd, state, controls } = self;
        let low_controls = Pattern { mask: controls.mask & Self::LOW, value: controls.value & Self::LOW };
        let selected = if low_controls.mask == 0 { None } else { Some(self.lanes_where(low_controls)) };
        let port = Port { simd, amps: state.amps, selected };
        let free = state.qubits() & !(Self::LOW | controls.mask | spread);

        // Tasks of 2^10 to 2^15 amplitudes, and several for each thread.
        let qubits = (free | spread | Self::LOW).count_ones();
        let task_qubits = qubits.saturating_sub(3 + state.team.size.ilog2()).clamp(10, 15).min(qubits);
        let mut within = free;
        for _ in 0..(qubits - task_qubits).min(free.count_ones()) {
            within ^= 1 << within.ilog2();
        }
        // Groups are visited in bursts of eight, with the prefetching between them.
        let is_far = qubits > CACHED_QUBITS;
        let burst = if is_far { deposit(7, within) } else { within };
        let streams = is_far.then(|| Streams::new(within, burst, spread, partner & (!Streams::NEAR | controls.mask)));
        let task = |number: u64| {
            simd.enter(
                #[inline(always)]
                || {
                    // Copies, which no store can be suspected of changing.
                    let (group, port, within, burst, streams) = (group, port, within, burst, streams.as_ref());
                    let first = deposit(number, free ^ within) | controls.value & !Self::LOW;
                    let (mut offset, mut ahead) = (0, streams.map_or(0, |streams| streams.lead));
                    loop {
                        if let Some(streams) = streams {
                            ahead = streams.fetch(port.amps, first, ahead);
                        }
                        let mut step = 0;
                        loop {
                            group(port, first | offset | step);
                            step = next_subset(step, burst);
                            if step == 0 {
                                break;
                            }
                        }
                        offset = next_subset(offset, within ^ burst);
                        if offset == 0 {
                            break;
                        }
                    }
                },
            )
        };
        let direction = if free == within { Direction::Up } else { DIRECTION.replace(DIRECTION.get().reversed()) };
        state.team.for_each_in(direction, 1 << (free ^ within).count_ones(), 1 << task_qubits, &task);
    }

    #[inline(always)]
    fn lanes_where(self, pattern: Pattern) -> S::Vector {
        self.simd.mask(
            #[inline(always)]
            |lane| pattern.matches(lane as u64 / 2),
        )
    }

    /// The shuffle that flips the qubits in `set`.
    #[inline(always)]
    fn flip(self, set: u64) -> S::Vector {
        self.simd.order(
            #[inline(always)]
            |lane| lane ^ (2 * set as usize),
        )
    }

    #[inline(always)]
    fn uniform(self, value: C64) -> Factor<S::Vector> {
        let real_parts = self.simd.vector(
            #[inline(always)]
            |lane| if lane % 2 == 0 { -0.0 } else { 0.0 },
        );
        let im = self.simd.xor(self.simd.splat(narrow_real(value.im)), real_parts);
        Factor { re: self.simd.splat(narrow_real(value.re)), im }
    }

    /// In the lanes of each of the `low` combinations, `value` of its row bits.
    #[inline(always)]
    fn by_lane(self, low: &[(u64, usize)], value: impl Fn(usize) -> C64) -> Factor<S::Vector> {
        let mut factor = self.uniform(value(0));
        for &(bits, row) in &low[1..] {
            let (lanes, new) =
                (self.lanes_where(Pattern { mask: low[low.len() - 1].0, value: bits }), self.uniform(value(row)));
            factor = Factor {
                re: self.simd.select(lanes, new.re, factor.re),
                im: self.simd.select(lanes, new.im, factor.im),
            };
        }
        factor
    }

    /// A matrix on groups of `HIGH` vectors, in each of which `LOW` amplitudes are mixed.
    #[inline(always)]
    fn dense<const HIGH: usize, const LOW: usize>(self, high: &[(u64, usize)], low: &[(u64, usize)], matrix: &[C64]) {
        let (high, low) = (&high[..HIGH], &low[..LOW]);
        let mut factors = [[[Factor::zeroed(); LOW]; HIGH]; HIGH];
        let (mut offsets, mut flips) = ([0; HIGH], [S::Vector::zeroed(); LOW]);
        for to in 0..HIGH {
            offsets[to] = high[to].0;
            for from in 0..HIGH {
                for flip in 0..LOW {
                    flips[flip] = self.flip(low[flip].0);
                    factors[to][from][flip] = self.by_lane(
                        low,
                        #[inline(always)]
                        |row| matrix[(high[to].1 | row) * HIGH * LOW + (high[from].1 | row ^ low[flip].1)],
                    );
                }
            }
        }
        // Read in place: a copy that does not fit in registers would lie across cache lines.
        let factors = &factors;
        self.visit(
            offsets[HIGH - 1],
            0,
            #[inline(always)]
            move |port, index| {
                let mut inputs = [[S::Vector::zeroed(); LOW]; HIGH];
                for from in 0..HIGH {
                    inputs[from][0] = port.load(index | offsets[from]);
                    for flip in 1..LOW {
                        inputs[from][flip] = port.simd.shuffle(inputs[from][0], flips[flip]);
                    }
                }
                // Terms are the outer loop, so that no sum waits for another.
                let mut sums = [S::Vector::zeroed(); HIGH];
                for from in 0..HIGH {
                    for flip in 0..LOW {
                        for to in 0..HIGH {
                            let (factor, input) = (&factors[to][from][flip], inputs[from][flip]);
                            sums[to] = match from + flip {
                                0 => port.product(factor, input),
                                _ => port.plus_product(sums[to], factor, input),
                            };
                        }
                    }
                }
                for to in 0..HIGH {
                    port.store(index | offsets[to], sums[to]);
                }
            },
        );
    }

    /// Any matrix, at a cost of one FMA for each real or imaginary part that is not zero.
    #[inline(always)]
    fn sparse(self, high: &[(u64, usize)], low: &[(u64, usize)], matrix: &[C64]) {
        /// Groups are taken several at a time, so that their sums do not wait for each other.
        const BATCH: usize = 4;
        let (simd, size) = (self.simd, high.len() * low.len());
        // Each output vector has a list of imaginary terms, then one of real terms.
        let (mut terms, mut ends) = (Vec::with_capacity(2 * size), [[0; 2]; 1 << MAX_DENSE_TARGETS]);
        for (&(_, to), ends) in high.iter().zip(&mut ends) {
            for (imaginary, end) in [true, false].into_iter().zip(ends) {
                for input in 0..size {
                    let column = high[input >> low.len().ilog2()].1 | low[input & (low.len() - 1)].1;
                    let part = |row: usize| {
                        let element = matrix[(to | row) * size + (column ^ row)];
                        if imaginary { C64::new(0.0, -element.im) } else { element.re.into() }
                    };
                    if low.iter().any(|&(_, row)| part(row) != ZERO) {
                        let factor = self.by_lane(low, part);
                        terms.push((if imaginary { factor.im } else { factor.re }, input));
                    }
                }
                *end = terms.len();
            }
        }
        let mut flips = [S::Vector::zeroed(); 8];
        for (flip, &(bits, _)) in flips.iter_mut().zip(low) {
            *flip = self.flip(bits);
        }
        // With too few groups, a batch repeats them.
        let moved = high[high.len() - 1].0;
        let mut free = members(self.state.qubits() & !(Self::LOW | self.controls.mask | moved)).map(bit);
        let (first, second) = (free.next().unwrap_or(0), free.next().unwrap_or(0));
        let batch: [u64; BATCH] = [0, first, second, first | second];
        let (terms, ends, flips) = (&terms[..], &ends, &flips[..low.len()]);

        self.visit(
            moved | first | second,
            0,
            #[inline(always)]
            move |port, index| {
                let mut inputs = [std::mem::MaybeUninit::<[S::Vector; BATCH]>::uninit(); 1 << MAX_DENSE_TARGETS];
                let mut slots = inputs.iter_mut();
                for &(offset, _) in high {
                    let mut vectors = [S::Vector::zeroed(); BATCH];
                    for (flip, slot) in flips.iter().zip(&mut slots) {
                        for i in 0..BATCH {
                            vectors[i] = simd.shuffle(port.load(index | offset | batch[i]), *flip);
                        }
                        slot.write(vectors);
                    }
                }
                let mut start = 0;
                for (&(offset, _), ends) in high.iter().zip(ends) {
                    let mut sums = [S::Vector::zeroed(); BATCH];
                    for (list, &end) in ends.iter().enumerate() {
                        for &(factor, input) in &terms[start..end] {
                            // SAFETY: terms name the `size` inputs that were written above.
                            let input = unsafe { inputs.get_unchecked(input).assume_init_ref() };
                            for i in 0..BATCH {
                                sums[i] = simd.mul_add(factor, input[i], sums[i]);
                            }
                        }
                        if list == 0 && end > start {
                            for sum in &mut sums {
                                *sum = simd.swap_parts(*sum);
                            }
                        }
                        start = end;
                    }
                    for i in 0..BATCH {
                        port.store(index | offset | batch[i], sums[i]);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn diagonal(mut self, targets: &[u8], entries: &[C64]) {
        // A target is a control if the entries are all 1 for one of its values.
        let (mut fixed, mut first) = (0, 0);
        for (i, &target) in targets.iter().enumerate() {
            let is_one = |value: usize| {
                let pattern = Pattern { mask: fixed | 1 << i, value: (first | value << i) as u64 };
                entries.iter().zip(0..).all(|(&entry, row)| !pattern.matches(row) || entry == ONE)
            };
            if let Some(value) =
                [1, 0].into_iter().find(|&value| self.controls.mask & bit(target) == 0 && is_one(1 - value))
            {
                (fixed, first) = (fixed | 1 << i, first | value << i);
                self.controls.mask |= bit(target);
                self.controls.value |= (value as u64) << target;
            }
        }
        // Controls, those just found among them, leave one value for each target that they cover.
        let first =
            targets.iter().enumerate().fold(0, |row, (i, &target)| row | (self.controls.value >> target & 1) << i)
                as usize;
        let open = !self.controls.mask;
        let (high, low) = (combinations(targets, open & !Self::LOW), combinations(targets, open & Self::LOW));
        let mut table = SmallVec::<[Factor<S::Vector>; 16]>::new();
        for &(_, far) in &high {
            table.push(self.by_lane(
                &low,
                #[inline(always)]
                |near| entries[first | far | near],
            ));
        }
        if let [factor] = table[..] {
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| port.store(index, port.product(&factor, port.load(index))),
            );
        }
        let (table, high, first_target) = (&table[..], &high[..], high[1].0);
        self.visit(
            0,
            0,
            #[inline(always)]
            move |port, index| {
                let (mut slot, mut weight) = (usize::from(index & first_target != 0), 2);
                while weight < high.len() {
                    slot |= if index & high[weight].0 == 0 { 0 } else { weight };
                    weight *= 2;
                }
                port.store(index, port.product(&table[slot], port.load(index)));
            },
        );
    }

    #[inline(always)]
    fn pauli(self, identity: C64, term: PauliTerm) {
        let (simd, across, z) = (self.simd, term.x & !Self::LOW, term.z);
        // A swap's controls already pick one of each pair.
        let pivot = if across != 0 && across & self.controls.mask == 0 { 1 << across.ilog2() } else { 0 };
        if across != 0 && (identity, term) == (ZERO, PauliTerm { x: across, z: 0, coefficient: ONE }) {
            return self.visit(
                pivot,
                across,
                #[inline(always)]
                move |port, index| {
                    let (x, y) = (port.load(index), port.load(index ^ across));
                    port.store(index, y);
                    port.store(index ^ across, x);
                },
            );
        }
        let (own, flip, image) =
            (self.uniform(identity), self.flip(term.x & Self::LOW), self.uniform(term.coefficient));
        // The signs that arrive in each lane, for an even and an odd source vector.
        let signs = simd.vector(
            #[inline(always)]
            |lane| if odd(((lane as u64 / 2) ^ term.x) & z & Self::LOW) { -0.0 } else { 0.0 },
        );
        let signs = &[signs, simd.xor(signs, simd.splat(-0.0))];
        let mixed = std::convert::identity(
            #[inline(always)]
            move |port: Port<S>, own_vector, source: u64, source_vector| {
                let arriving = simd.xor(simd.shuffle(source_vector, flip), signs[usize::from(odd(source & z))]);
                port.plus_product(port.product(&own, own_vector), &image, arriving)
            },
        );
        if term.x == 0 {
            let factors = &signs.map(
                #[inline(always)]
                |signs| Factor {
                    re: simd.add(own.re, simd.xor(image.re, signs)),
                    im: simd.add(own.im, simd.xor(image.im, signs)),
                },
            );
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| {
                    port.store(index, port.product(&factors[usize::from(odd(index & z))], port.load(index)))
                },
            );
        }
        if across == 0 {
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| {
                    let v = port.load(index);
                    port.store(index, mixed(port, v, index, v));
                },
            );
        }
        self.visit(
            pivot,
            across,
            #[inline(always)]
            move |port, index| {
                let (x, y) = (port.load(index), port.load(index ^ across));
                port.store(index, mixed(port, x, index ^ across, y));
                port.store(index ^ across, mixed(port, y, index, x));
            },
        );
    }
}
