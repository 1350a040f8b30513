//! Turns a trip's work into instructions, with everything that is the same for every block worked out in advance.
//!
//! A qubit that a step reads may lie in the lanes, in the block or outside it. The first kind is folded into the
//! coefficients and the second into the list of vectors to visit, so the third is all that is tested, once a block.

use super::trips::{Map, Trip, TripItem, slot_of};
use crate::device::cpu::simd::{Planes, Simd};
use crate::op::{Action, PauliTerm};
use crate::plan::Step;
use crate::precision::{Amp, C64, ONE, Real, ZERO, narrow, narrow_real};
use crate::qubits::{Pattern, Qubits, bit, extract, members, odd, relabel};
use smallvec::SmallVec;
use std::array::from_fn;

/// Phases keep a factor for each place unless this many in a row share one.
const MIN_RUN: usize = 8;

/// The byte in a buffer at which the vectors with this index lie.
///
/// The padding spreads any choice of slots over the sets of the level 1 cache, where powers of two would crowd into a
/// few. The address of a union of slots is the sum of their addresses.
#[inline(always)]
pub const fn address(index: u64) -> usize {
    let byte = index as usize * size_of::<Amp>();
    byte + 7 * 64 * ((byte >> 12) + (byte >> 14) + (byte >> 16))
}

/// A kernel, and the places in a block at which it runs.
pub struct BlockInstruction<V> {
    /// On slots outside the block.
    pub controls: Pattern,
    /// Bit k of an index's *class* is the parity of its slots in selector k. The class chooses the coefficients.
    pub selectors: SmallVec<[u64; 2]>,
    /// Addresses within the block, in runs of equal length. Kernels that take two at a time say so.
    pub places: Vec<u32>,
    /// What the block's slots add to the class of each run.
    pub classes: SmallVec<[u16; 8]>,
    pub kernel: BlockKernel<V>,
    /// Roughly the cycles that each place takes.
    pub pace: u64,
}

#[inline(always)]
pub fn class_of(selectors: &[u64], index: u64) -> usize {
    selectors.iter().rev().fold(0, |class, selector| class << 1 | usize::from(odd(index & selector)))
}

/// A stride is the distance in bytes from a vector to its partner.
pub enum BlockKernel<V> {
    Load(Copies),
    Store(Copies),
    Clear,
    /// Adds each squared size to the sum that its class names, with the lane's own part of the class given here.
    Sum([u16; 16]),
    Exchange {
        lane: u8,
        stride: usize,
    },
    /// Bit k of the class negates the shears of turn k.
    Turn(Turn<V>),
    TwoTurns([Turn<V>; 2]),
    /// Multiplies by the place's factor, if it has one, and by each shared factor whose slots are all 1. If the
    /// places are the upper halves of a turn's pairs, the turn may follow at once.
    Multiply {
        factors: Factors<V>,
        shared: Vec<(u64, Planes<V>)>,
        then: Option<Turn<V>>,
    },
    /// Swaps two places, in these lanes or in all.
    Flip(Option<V>),
    /// The class's 2×2 matrix, on two places.
    Mix(Vec<[Planes<V>; 4]>),
    /// An element a + ib is held as a, -a - b and b - a, which takes three products, not four.
    Pair {
        strides: [usize; 2],
        is_real: bool,
        matrix: Box<[[V; 3]; 16]>,
    },
    /// For each four rows, the columns in which they are not all zero. Only `lanes` change.
    Dense {
        strides: Vec<usize>,
        lanes: V,
        bands: Vec<Vec<(usize, [Amp; 4])>>,
    },
}

pub enum Factors<V> {
    ByClass(Vec<Option<Planes<V>>>),
    /// For runs so short that starting one would cost more than the run.
    ByPlace(Vec<Planes<V>>),
}

/// Each vector's address in the block, and its offset in bytes in the state. Its two halves lie `apart` there.
pub struct Copies {
    pub places: Vec<(u32, usize)>,
    pub apart: usize,
}

/// A [`Step::Rotation`], with the signs that its lanes give it.
#[derive(Clone, Copy)]
pub struct Turn<V> {
    pub stride: usize,
    /// None in [`Step::Shears`].
    pub tangent: Option<Real>,
    pub shears: [V; 2],
    /// Whether the other turn's target is among the signs.
    pub crossed: bool,
}

impl<V> BlockKernel<V> {
    fn pace(&self) -> u64 {
        match self {
            BlockKernel::Load(_) | BlockKernel::Store(_) | BlockKernel::Clear | BlockKernel::Sum(_) => 2,
            BlockKernel::Multiply { .. } | BlockKernel::Flip(_) => 2,
            BlockKernel::Exchange { .. } | BlockKernel::Turn(_) | BlockKernel::Mix(_) => 4,
            BlockKernel::TwoTurns(_) => 12,
            BlockKernel::Pair { is_real, .. } => 32 >> u32::from(*is_real),
            BlockKernel::Dense { bands, .. } => bands.iter().map(|band| 8 + 8 * band.len() as u64).sum(),
        }
    }
}

impl<V> BlockInstruction<V> {
    /// Roughly the cycles that a block takes.
    pub fn cost(&self) -> u64 {
        let places = match &self.kernel {
            BlockKernel::Load(transfer) | BlockKernel::Store(transfer) => transfer.places.len(),
            _ => self.places.len(),
        };
        (places as u64 * self.pace) >> self.controls.mask.count_ones().min(63)
    }
}

pub fn encode<S: Simd>(simd: S, trip: &Trip) -> Vec<BlockInstruction<S::Vector>> {
    let program = Vec::with_capacity(trip.work.len() + trip.before.len() + trip.after.len() + 4);
    let mut encoder = TripEncoder { simd, block: trip.block, program, waiting: None, phased: 0 };
    let slot = |qubit: u8| trip.slots[usize::from(qubit)];
    if let Some(qubits) = &trip.load {
        if trip.live.mask != 0 {
            encoder.push(Pattern::ANY, &[], [0, 0], BlockKernel::Clear);
        }
        encoder.transfer(BlockKernel::Load, qubits, trip.live.relabelled(|qubit| slot_of(qubit, qubits)));
    }
    encoder.exchange(&trip.before);
    for work in trip.work {
        match *work {
            TripItem::Step(step) => encoder.step(step, &slot),
            TripItem::Pair(pair) => encoder.dense(Pattern::ANY, &pair.targets.map(slot), &pair.matrix),
            TripItem::Whole(op) => encoder.action(op.controls.relabelled(slot), &op.action, &slot),
        }
    }
    encoder.exchange(&trip.after);
    if let Some(bins) = &trip.bins {
        let selectors: Vec<u64> = bins.iter().copied().map(bit).collect();
        let by_lane = from_fn(|lane| class_of(&selectors, lane as u64) as u16);
        encoder.push(Pattern::ANY, &selectors, [0, 0], BlockKernel::Sum(by_lane));
    }
    trip.store.iter().for_each(|qubits| encoder.transfer(BlockKernel::Store, qubits, Pattern::ANY));
    encoder.turn(None);
    encoder.program
}

#[derive(Clone, Copy)]
struct SlotRotation {
    target: u64,
    signs: u64,
    tangent: Option<f64>,
    shears: [f64; 2],
}

struct TripEncoder<S: Simd> {
    simd: S,
    block: u64,
    program: Vec<BlockInstruction<S::Vector>>,
    /// Held back in the hope of a second, to share its loads and stores.
    waiting: Option<SlotRotation>,
    /// If the last instruction applies phases wherever some slots are all 1, those slots.
    phased: u64,
}

impl<S: Simd> TripEncoder<S> {
    const LANES: u64 = S::LANES as u64 - 1;

    /// Adds `kernel` wherever `controls` match and the `fixed` slots are 0. It also gets the place that differs from
    /// each in the slots of `partner`, if there are any.
    fn push(
        &mut self,
        controls: Pattern,
        selectors: &[u64],
        [fixed, partner]: [u64; 2],
        kernel: BlockKernel<S::Vector>,
    ) {
        // Gaussian elimination parts the generators that keep the class from those that change it.
        let (mut keeping, mut changing) = (SmallVec::<[u64; 16]>::new(), SmallVec::<[(u64, usize); 8]>::new());
        for slot in members(self.block & !fixed & !controls.mask).map(bit) {
            let reduce = |(slots, class): (u64, usize), &(other, of_other): &(u64, usize)| {
                if class ^ of_other < class { (slots ^ other, class ^ of_other) } else { (slots, class) }
            };
            match changing.iter().fold((slot, class_of(selectors, slot)), reduce) {
                (slots, 0) => keeping.push(slots),
                generator => changing.push(generator),
            }
        }
        let first = controls.value & self.block;
        let mut places = Vec::with_capacity((1 + usize::from(partner != 0)) << (keeping.len() + changing.len()));
        places.extend([first as u32].into_iter().chain((partner != 0).then_some((first ^ partner) as u32)));
        for generator in keeping.into_iter().chain(changing.iter().map(|&(slots, _)| slots)) {
            let known = places.len();
            places.extend_from_within(..);
            places[known..].iter_mut().for_each(|index| *index ^= generator as u32);
        }
        places.iter_mut().for_each(|place| *place = address((*place).into()) as u32);
        let mut classes = SmallVec::from_elem(class_of(selectors, first) as u16, 1);
        for (_, class) in changing {
            (0..classes.len()).for_each(|known| classes.push(classes[known] ^ class as u16));
        }

        // A diagonal that does not read the waiting rotation's target may overtake it.
        let read = selectors.iter().fold(controls.mask, |read, selector| read | selector);
        if self.waiting.is_some_and(|waiting| read & waiting.target != 0)
            || !matches!(kernel, BlockKernel::Multiply { .. })
        {
            self.turn(None);
        }
        let outside = !self.block & !Self::LANES;
        let controls = Pattern { mask: controls.mask & outside, value: controls.value & outside };
        self.phased = 0;
        self.program.push(BlockInstruction {
            controls,
            selectors: selectors.into(),
            places,
            classes,
            pace: kernel.pace(),
            kernel,
        });
    }

    /// In each lane that `controls` allow, `value` of the lane's number. In the others, `otherwise`.
    fn by_lane(&self, controls: Pattern, otherwise: C64, value: &dyn Fn(u64) -> C64) -> Planes<S::Vector> {
        let mut values = [narrow(otherwise); 16];
        for lane in (0..=Self::LANES).filter(|&lane| Self::allows(controls, lane)) {
            values[lane as usize] = narrow(value(lane));
        }
        Planes { re: self.simd.vector(|lane| values[lane].re), im: self.simd.vector(|lane| values[lane].im) }
    }

    fn allows(controls: Pattern, lane: u64) -> bool {
        (lane ^ controls.value) & controls.mask & Self::LANES == 0
    }

    fn lanes_allowed(&self, controls: Pattern) -> S::Vector {
        self.simd.mask(|lane| Self::allows(controls, lane as u64))
    }

    fn transfer(&mut self, kernel: fn(Copies) -> BlockKernel<S::Vector>, qubits: &Map, live: Pattern) {
        let offset = |slot: u8| size_of::<Amp>() << qubits[usize::from(slot)];
        let mut slots: Vec<u8> = members(self.block & !live.mask).collect();
        slots.sort_by_key(|&slot| offset(slot));
        let mut places = Vec::with_capacity(1 << slots.len());
        let first = live.value & self.block;
        places.push((address(first) as u32, members(first).map(offset).sum()));
        for slot in slots {
            let (known, steps) = (places.len(), (address(bit(slot)) as u32, offset(slot)));
            places.extend_from_within(..);
            places[known..].iter_mut().for_each(|place| *place = (place.0 + steps.0, place.1 + steps.1));
        }
        self.push(live, &[], [self.block, 0], kernel(Copies { places, apart: offset(0) }));
    }

    fn exchange(&mut self, exchanges: &[(u8, u8)]) {
        for &(lane, slot) in exchanges {
            self.push(Pattern::ANY, &[], [bit(slot), 0], BlockKernel::Exchange { lane, stride: address(bit(slot)) });
        }
    }

    /// Adds the waiting rotation, if there is one, and with it a `second` on another target.
    fn turn(&mut self, second: Option<SlotRotation>) {
        let Some(first) = self.waiting.take() else { return };
        let targets = first.target | second.map_or(0, |second| second.target);
        let turn = |SlotRotation { target, signs, tangent, shears }| {
            let signed = |shear: f64, lane: usize| narrow_real(if odd(lane as u64 & signs) { -shear } else { shear });
            let shears = shears.map(|shear| self.simd.vector(|lane| signed(shear, lane)));
            Turn { stride: address(target), tangent: tangent.map(narrow_real), shears, crossed: signs & targets != 0 }
        };
        if let Some(BlockInstruction { kernel: BlockKernel::Multiply { then, .. }, pace, .. }) = self.program.last_mut()
            && (self.phased, first.signs) == (targets, 0)
            && second.is_none()
        {
            (*then, *pace, self.phased) = (Some(turn(first)), 6, 0);
            return;
        }
        let kernel =
            second.map_or(BlockKernel::Turn(turn(first)), |second| BlockKernel::TwoTurns([first, second].map(turn)));
        self.push(Pattern::ANY, &[first.signs, second.map_or(0, |second| second.signs)], [targets, 0], kernel);
    }

    fn rotate(&mut self, rotation: SlotRotation) {
        if self.waiting.is_some_and(|waiting| waiting.target != rotation.target) {
            return self.turn(Some(rotation));
        }
        self.turn(None);
        self.waiting = Some(rotation);
    }

    fn step(&mut self, step: &Step, slot: &dyn Fn(u8) -> u8) {
        let slots = |qubits: u64| relabel(qubits, slot);
        match *step {
            Step::Rotation { target, stretch, tangent, upper, lower, signs } => {
                let target = bit(slot(target));
                if stretch != 0 {
                    self.diagonal(Pattern::ones(target), &[], &[2f64.powi(stretch.into()).into()]);
                }
                self.rotate(SlotRotation {
                    target,
                    signs: slots(signs),
                    tangent: Some(tangent),
                    shears: [upper, lower],
                });
            }
            Step::Shears { target, upper, lower, signs } => {
                let target = bit(slot(target));
                self.rotate(SlotRotation { target, signs: slots(signs), tangent: None, shears: [upper, lower] });
            }
            Step::Negate { target, signs } => {
                self.diagonal(Pattern::ones(bit(slot(target))), &[slots(signs)], &[ONE, -ONE]);
            }
            Step::Scale { controls, signs, ref factors } => {
                self.diagonal(controls.relabelled(slot), &[slots(signs)], factors);
            }
            Step::Phases { target, ref terms } => {
                let terms = terms.iter().map(|&(qubits, factor)| (slots(qubits), factor)).collect();
                self.phases(slots(target.map_or(0, bit)), terms);
            }
            Step::Flip { target, controls } => self.flip(controls.relabelled(slot), bit(slot(target))),
            Step::Dense { target, controls, ref matrix } => {
                self.dense(controls.relabelled(slot), &[slot(target)], matrix)
            }
        }
    }

    fn action(&mut self, controls: Pattern, action: &Action, slot: &dyn Fn(u8) -> u8) {
        match action {
            Action::Dense { targets, matrix } => {
                self.dense(controls, &targets.iter().map(|&target| slot(target)).collect::<Qubits>(), matrix);
            }
            Action::Diagonal { targets, entries } => {
                self.diagonal(controls, &targets.iter().map(|&target| bit(slot(target))).collect::<Vec<_>>(), entries);
            }
            &Action::Pauli { identity, term } => match term.relabelled(slot) {
                PauliTerm { x: 0, z, coefficient } => {
                    self.diagonal(controls, &[z], &[identity + coefficient, identity - coefficient]);
                }
                PauliTerm { x, z: 0, coefficient: ONE } if identity == ZERO => self.flip(controls, x),
                term @ PauliTerm { x, z, coefficient } => {
                    let back = term.factor_from(x);
                    let matrices = [1.0, -1.0].map(|sign| [identity, sign * back, sign * coefficient, identity]);
                    self.mix(controls, x, z, &matrices);
                }
            },
            Action::Swap(..) => unreachable!("the planner turns swaps into other things"),
        }
    }

    /// Multiplies by the entry that each index's class names.
    fn diagonal(&mut self, controls: Pattern, selectors: &[u64], entries: &[C64]) {
        let factor = |class: usize| {
            let entry = |lane| entries[class ^ class_of(selectors, lane)];
            (0..=Self::LANES).any(|lane| entry(lane) != ONE).then(|| self.by_lane(controls, ONE, &entry))
        };
        let factors = Factors::ByClass((0..entries.len()).map(factor).collect());
        self.push(controls, selectors, [0, 0], BlockKernel::Multiply { factors, shared: Vec::new(), then: None });
    }

    /// Applies `terms` where the slots in `ones` are all 1.
    fn phases(&mut self, ones: u64, mut terms: Vec<(u64, C64)>) {
        let (block, controls) = (self.block, Pattern::ones(ones));
        let outside = !block & !Self::LANES;
        for slot in members(block).map(bit) {
            let mixed = terms.extract_if(.., |(slots, _)| *slots & slot != 0 && *slots & outside != 0);
            let mixed: Vec<(u64, C64)> = mixed.map(|(slots, factor)| (slots ^ slot, factor)).collect();
            if !mixed.is_empty() {
                self.phases(ones | slot, mixed);
            }
        }
        if terms.is_empty() {
            return;
        }
        let shared: Vec<(u64, C64)> = terms.extract_if(.., |(slots, _)| *slots & outside != 0).collect();
        let shared = shared.into_iter().map(|term| (term.0 & outside, self.in_lanes(ones, term))).collect();
        let read = terms.iter().fold(0, |read, term| read | term.0) & block;
        let selectors: SmallVec<[u64; 16]> = members(read).map(bit).collect();
        let factors = self.simd.enter(
            #[inline(always)]
            || self.products(ones, terms, read),
        );
        // The runs come in the order of their classes, since each selector is one slot of the block.
        let run = 1 << (block & !ones & !read).count_ones();
        let factors = match run {
            1 => Factors::ByPlace(factors),
            ..MIN_RUN => Factors::ByPlace((0..factors.len() * run).map(|place| factors[place / run]).collect()),
            _ => Factors::ByClass(factors.into_iter().map(Some).collect()),
        };
        self.push(controls, &selectors, [0, 0], BlockKernel::Multiply { factors, shared, then: None });
        self.phased = ones;
    }

    /// A term's factor, in the lanes that match it and `ones`.
    #[inline(always)]
    fn in_lanes(&self, ones: u64, (slots, factor): (u64, C64)) -> Planes<S::Vector> {
        let (selected, simd) = (self.lanes_allowed(Pattern::ones(ones | slots)), self.simd);
        let (factor, one) = (Planes::splat(simd, narrow(factor)), Planes::splat(simd, Amp::ONE));
        Planes { re: simd.select(selected, factor.re, one.re), im: simd.select(selected, factor.im, one.im) }
    }

    /// For each value of the `read` slots, the product of the terms whose slots are all 1. The table doubles with each
    /// slot, and a term is multiplied in as soon as it has its last, so most terms visit only a small table.
    #[inline(always)]
    fn products(&self, ones: u64, mut terms: Vec<(u64, C64)>, read: u64) -> Vec<Planes<S::Vector>> {
        let mut table = Vec::with_capacity(1 << read.count_ones());
        table.push(Planes::splat(self.simd, Amp::ONE));
        terms.sort_unstable_by_key(|term| term.0);
        for term in terms {
            let (first, factor) = (extract(term.0, read) as usize, self.in_lanes(ones, term));
            while table.len() <= first {
                table.extend_from_within(..);
            }
            let mut class = first;
            while let Some(product) = table.get_mut(class) {
                *product = product.times(self.simd, factor);
                class = (class + 1) | first;
            }
        }
        table
    }

    fn flip(&mut self, controls: Pattern, moved: u64) {
        let lanes = (controls.mask & Self::LANES != 0).then(|| self.lanes_allowed(controls));
        self.push(controls, &[], [moved & moved.wrapping_neg(), moved], BlockKernel::Flip(lanes));
    }

    /// Mixes each index that lacks the lowest of the `moved` slots with the one that differs from it in all of them.
    /// The parity of its slots in `selector` chooses the matrix.
    fn mix(&mut self, controls: Pattern, moved: u64, selector: u64, matrices: &[[C64; 4]]) {
        let matrix = |class: usize| {
            let element = |i: usize, lane: u64| matrices[class ^ usize::from(odd(lane & selector))][i];
            from_fn(|i| self.by_lane(controls, [ONE, ZERO, ZERO, ONE][i], &|lane| element(i, lane)))
        };
        let kernel = BlockKernel::Mix((0..matrices.len()).map(matrix).collect());
        self.push(controls, &[selector], [moved & moved.wrapping_neg(), moved], kernel);
    }

    fn dense(&mut self, controls: Pattern, targets: &[u8], matrix: &[C64]) {
        let targets: Qubits = targets.iter().copied().collect();
        let (size, moved) = (1 << targets.len(), targets.mask());
        let minor =
            |a: usize, b: usize| [(a, a), (a, b), (b, a), (b, b)].map(|(row, column)| matrix[row * size + column]);
        if size == 2 {
            return self.mix(controls, moved, 0, &[minor(0, 1)]);
        }
        // XX, YY and ZZ rotations, and most channels, only mix 00 with 11 and 01 with 10.
        if size == 4 && matrix.iter().zip(0..).all(|(&element, i)| !odd(i) || element == ZERO) {
            let only_higher = targets.gather(1 << moved.ilog2()) as usize;
            return self.mix(controls, moved, 1 << moved.ilog2(), &[minor(0, 3), minor(only_higher, 3 - only_higher)]);
        }
        let kernel = if size == 4 && controls.mask & Self::LANES == 0 {
            let parts = |C64 { re, im }| [re, -re - im, im - re].map(|part| self.simd.vector(|_| narrow_real(part)));
            let (strides, is_real) =
                (from_fn(|i| address(bit(targets[i]))), matrix.iter().all(|element| element.im == 0.0));
            BlockKernel::Pair { strides, is_real, matrix: Box::new(from_fn(|i| parts(matrix[i]))) }
        } else {
            let band = |rows: &[C64]| {
                let columns = (0..size).map(|column| (column, from_fn(|row| narrow(rows[row * size + column]))));
                columns.filter(|(_, elements)| *elements != [Amp::ZERO; 4]).collect()
            };
            let strides = (0..size as u64).map(|row| address(targets.scatter(row))).collect();
            BlockKernel::Dense {
                strides,
                lanes: self.lanes_allowed(controls),
                bands: matrix.chunks(4 * size).map(band).collect(),
            }
        };
        self.push(controls, &[], [moved, 0], kernel);
    }
}
