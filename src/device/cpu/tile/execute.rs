//! The kernels. Each is one short loop over a block in the level 1 cache, with its coefficients in registers.

#![allow(clippy::needless_range_loop, reason = "counted loops are what the compiler unrolls")]

use super::RUN_QUBITS;
use super::instruction::{BlockInstruction, BlockKernel, Copies, Factors, Turn, class_of};
use crate::device::cpu::simd::{CACHE_LINE, Planes, Simd, lanes, prefetch_far};
use crate::device::cpu::state::next_subset;
use crate::op::MAX_DENSE_TARGETS;
use crate::precision::{Amp, Real, widen};
use crate::qubits::lowest;
use bytemuck::Zeroable;
use std::hint::black_box;
use std::mem::MaybeUninit;

static SIGNS: [Real; 2] = [0.0, -0.0];

/// Fetches the next tile a run at a time, so that memory works while the arithmetic does.
#[derive(Clone, Copy)]
pub struct Lookahead {
    start: *const Amp,
    /// The tile's qubits that tell runs apart, and the subset of them to fetch next.
    runs: u64,
    offset: u64,
    /// In cycles.
    interval: u64,
    elapsed: u64,
    /// How many places a kernel visits between fetches. Short loops are slower, but long bursts of fetches stall.
    chunk: usize,
}

impl Lookahead {
    pub const IDLE: Self =
        Self { start: std::ptr::null(), runs: 0, offset: 0, interval: u64::MAX, elapsed: 0, chunk: usize::MAX };

    /// Spreads the tile at `start` over this many cycles.
    pub fn new(start: *const Amp, tile: u64, cycles: u64) -> Self {
        let runs = tile & !lowest(RUN_QUBITS);
        let interval = (cycles >> runs.count_ones()).max(1);
        Self {
            start,
            runs,
            offset: 0,
            interval,
            elapsed: 0,
            chunk: (interval as usize / 8).next_power_of_two().max(16),
        }
    }

    #[inline(always)]
    fn advance(&mut self, cycles: u64) {
        self.elapsed += cycles;
        while self.elapsed >= self.interval {
            for line in (0..size_of::<Amp>() << RUN_QUBITS).step_by(CACHE_LINE) {
                prefetch_far(self.start.wrapping_add(self.offset as usize).wrapping_byte_add(line));
            }
            self.offset = next_subset(self.offset, self.runs);
            self.elapsed -= self.interval;
        }
    }
}

/// The block that a thread is at.
pub struct BlockCursor<'a> {
    /// Where it starts in the thread's buffer, and in the state.
    pub buffer: *mut u8,
    pub home: *mut Amp,
    /// The slots outside the block that are 1.
    pub index: u64,
    pub lookahead: &'a mut Lookahead,
    pub sums: &'a mut [f64],
}

/// Compiles the body for each value of some conditions, which keeps their tests out of its loops.
macro_rules! with_constants {
    (=> $body:expr) => { $body };
    ($name:ident = $condition:expr $(, $names:ident = $conditions:expr)* => $body:expr) => {
        if $condition {
            const $name: bool = true;
            with_constants!($($names = $conditions),* => $body)
        } else {
            const $name: bool = false;
            with_constants!($($names = $conditions),* => $body)
        }
    };
}

/// Runs `program` on `block`.
///
/// # Safety
/// No other thread may use the block. Its buffer must be aligned for vectors and hold every address in `program`, and
/// its home every offset.
pub unsafe fn run<S: Simd>(simd: S, program: &[BlockInstruction<S::Vector>], block: BlockCursor) {
    let BlockCursor { buffer, home, index, lookahead, sums } = block;
    for instruction in program.iter().filter(|instruction| instruction.controls.matches(index)) {
        let task = Task { simd, instruction, buffer, index, lookahead };
        // A function for each kernel keeps their loops from competing for registers.
        macro_rules! enter {
            ($($kernel:tt)+) => {
                simd.enter(#[inline(always)] move || task.$($kernel)+)
            };
        }
        match &instruction.kernel {
            BlockKernel::Load(transfer) => enter!(transfer::<true>(transfer, home)),
            BlockKernel::Store(transfer) => enter!(transfer::<false>(transfer, home)),
            BlockKernel::Clear => enter!(clear()),
            BlockKernel::Sum(by_lane) => {
                let sums = &mut *sums;
                enter!(sum(by_lane, sums));
            }
            &BlockKernel::Exchange { lane: 3, stride } if S::LANES > 8 => enter!(exchange::<3>(stride)),
            &BlockKernel::Exchange { lane: 2, stride } if S::LANES > 4 => enter!(exchange::<2>(stride)),
            &BlockKernel::Exchange { lane: 1, stride } if S::LANES > 2 => enter!(exchange::<1>(stride)),
            &BlockKernel::Exchange { stride, .. } => enter!(exchange::<0>(stride)),
            BlockKernel::Turn(turn) => with_constants!(A = turn.tangent.is_some() => enter!(turn::<A>(turn))),
            BlockKernel::TwoTurns(turns @ [first, second]) => with_constants!(
                A = first.tangent.is_some(), B = second.tangent.is_some(), C = first.crossed, D = second.crossed
                => enter!(two_turns::<A, B, C, D>(turns))
            ),
            BlockKernel::Multiply { factors, shared, then: None } => enter!(multiply(factors, shared)),
            BlockKernel::Multiply { factors, shared, then: Some(turn) } => {
                with_constants!(A = turn.tangent.is_some() => enter!(multiply_and_turn::<A>(factors, shared, turn)));
            }
            BlockKernel::Flip(lanes) => enter!(flip(*lanes)),
            BlockKernel::Mix(matrices) => enter!(mix(matrices)),
            BlockKernel::Pair { strides, is_real: true, matrix } => enter!(pair::<true>(*strides, matrix)),
            BlockKernel::Pair { strides, matrix, .. } => enter!(pair::<false>(*strides, matrix)),
            BlockKernel::Dense { strides, lanes, bands } => enter!(dense(strides, *lanes, bands)),
        }
    }
}

/// An instruction on a block for which [`run`]'s caller has vouched.
struct Task<'a, S: Simd> {
    simd: S,
    instruction: &'a BlockInstruction<S::Vector>,
    buffer: *mut u8,
    index: u64,
    lookahead: &'a mut Lookahead,
}

/// One member of each group that an instruction visits.
#[derive(Clone, Copy)]
struct Member(*mut u8);

impl Member {
    #[inline(always)]
    fn get<V>(self, place: u32) -> Planes<V> {
        // SAFETY: members and places come from an instruction in a `Task`.
        unsafe { self.0.wrapping_add(place as usize).cast::<Planes<V>>().read() }
    }

    #[inline(always)]
    fn set<V>(self, place: u32, value: Planes<V>) {
        // SAFETY: as above.
        unsafe { self.0.wrapping_add(place as usize).cast::<Planes<V>>().write(value) }
    }
}

/// Runs the body for each item of a slice, and keeps the lookahead going.
macro_rules! visit {
    ($task:ident, $item:pat in $items:expr => $body:block) => {
        for chunk in $items.chunks($task.lookahead.chunk) {
            $task.lookahead.advance($task.instruction.pace * chunk.len() as u64);
            for $item in chunk $body
        }
    };
}

impl<'a, S: Simd> Task<'a, S> {
    #[inline(always)]
    fn member(&self, stride: usize) -> Member {
        Member(self.buffer.wrapping_add(stride))
    }

    #[inline(always)]
    fn quad(&self, [first, second]: [usize; 2]) -> [Member; 4] {
        // Hidden from the compiler, which would otherwise add the strides to each place instead of indexing by it.
        [0, first, second, first + second].map(|stride| black_box(self.member(stride)))
    }

    /// Each run of places, with its class.
    #[inline(always)]
    fn runs(&self) -> impl Iterator<Item = (usize, &'a [u32])> + use<'a, S> {
        let BlockInstruction { selectors, places, classes, .. } = self.instruction;
        let (outer, len) = (class_of(selectors, self.index), places.len() >> classes.len().ilog2());
        classes.iter().enumerate().map(
            #[inline(always)]
            move |(run, &class)| (usize::from(class) ^ outer, &places[run * len..][..len]),
        )
    }

    #[inline(always)]
    fn transfer<const LOAD: bool>(self, &Copies { ref places, apart }: &Copies, home: *mut Amp) {
        let (simd, own) = (self.simd, self.member(0));
        let homes = [home, home.wrapping_byte_add(apart)];
        visit!(self, &(place, offset) in places => {
            // SAFETY: the promise that `run` was given.
            unsafe {
                let halves = [homes[0].byte_add(offset), homes[1].byte_add(offset)];
                if LOAD {
                    let [re, im] = simd.exchange::<0>(simd.load(halves[0]), simd.load(halves[1]));
                    own.set(place, Planes { re, im });
                } else {
                    let Planes { re, im } = own.get(place);
                    let [low, high] = simd.exchange::<0>(re, im);
                    simd.store(halves[0], low);
                    simd.store(halves[1], high);
                }
            }
        });
    }

    #[inline(always)]
    fn clear(self) {
        let own = self.member(0);
        visit!(self, &place in self.instruction.places => {
            own.set(place, Planes::<S::Vector>::zeroed());
        });
    }

    #[inline(always)]
    fn sum(self, by_lane: &[u16; 16], sums: &mut [f64]) {
        let own = self.member(0);
        for (class, run) in self.runs() {
            let mut totals = [0.0; 16];
            visit!(self, &place in run => {
                let Planes::<S::Vector> { re, im } = own.get(place);
                for lane in 0..S::LANES {
                    totals[lane] += widen(Amp::new(lanes(&re)[lane], lanes(&im)[lane])).norm_sqr();
                }
            });
            for lane in 0..S::LANES {
                sums[class ^ usize::from(by_lane[lane])] += totals[lane];
            }
        }
    }

    #[inline(always)]
    fn exchange<const LANE: usize>(self, stride: usize) {
        let [x, y, ..] = self.quad([stride, 0]);
        visit!(self, &place in self.instruction.places => {
            let (a, b) = (x.get(place), y.get(place));
            let (re, im) = (self.simd.exchange::<LANE>(a.re, b.re), self.simd.exchange::<LANE>(a.im, b.im));
            x.set(place, Planes { re: re[0], im: im[0] });
            y.set(place, Planes { re: re[1], im: im[1] });
        });
    }

    /// The tangent and the two shears, which are negated if the lowest bit of `class` is set.
    #[inline(always)]
    fn coefficients(&self, turn: &Turn<S::Vector>, class: usize) -> [S::Vector; 3] {
        let (simd, sign) = (self.simd, self.simd.splat(SIGNS[class & 1]));
        [simd.splat(turn.tangent.unwrap_or_default()), simd.xor(turn.shears[0], sign), simd.xor(turn.shears[1], sign)]
    }

    #[inline(always)]
    fn turn<const TANGENT: bool>(self, turn: &Turn<S::Vector>) {
        let [x, y, ..] = self.quad([turn.stride, 0]);
        for (class, run) in self.runs() {
            let coefficients = self.coefficients(turn, class);
            visit!(self, &place in run => {
                let (a, b) = rotate::<S, TANGENT, false>(self.simd, coefficients, x.get(place), y.get(place));
                x.set(place, a);
                y.set(place, b);
            });
        }
    }

    #[inline(always)]
    fn two_turns<const TANGENT_1: bool, const TANGENT_2: bool, const CROSSED_1: bool, const CROSSED_2: bool>(
        self,
        turns: &[Turn<S::Vector>; 2],
    ) {
        let (simd, quad) = (self.simd, self.quad([turns[0].stride, turns[1].stride]));
        for (class, run) in self.runs() {
            let (first, second) = (self.coefficients(&turns[0], class), self.coefficients(&turns[1], class >> 1));
            visit!(self, &place in run => {
                let (a, b) = rotate::<S, TANGENT_1, false>(simd, first, quad[0].get(place), quad[1].get(place));
                let (c, d) = rotate::<S, TANGENT_1, CROSSED_1>(simd, first, quad[2].get(place), quad[3].get(place));
                let (a, c) = rotate::<S, TANGENT_2, false>(simd, second, a, c);
                quad[0].set(place, a);
                quad[2].set(place, c);
                let (b, d) = rotate::<S, TANGENT_2, CROSSED_2>(simd, second, b, d);
                quad[1].set(place, b);
                quad[3].set(place, d);
            });
        }
    }

    /// Calls `apply` with each place that has a factor, and that factor.
    #[inline(always)]
    fn for_each_factor(
        self,
        factors: &Factors<S::Vector>,
        shared: &[(u64, Planes<S::Vector>)],
        apply: impl Fn(u32, Planes<S::Vector>),
    ) {
        let (simd, mut common) = (self.simd, Planes::splat(self.simd, Amp::ONE));
        for &(slots, factor) in shared {
            if slots & !self.index == 0 {
                common = common.times(simd, factor);
            }
        }
        match factors {
            Factors::ByClass(factors) => {
                for (class, run) in self.runs() {
                    let Some(factor) = factors[class] else { continue };
                    let factor = factor.times(simd, common);
                    visit!(self, &place in run => { apply(place, factor) });
                }
            }
            Factors::ByPlace(factors) => {
                let mut factors = factors.iter();
                visit!(self, &place in self.instruction.places => {
                    let Some(factor) = factors.next() else { return };
                    apply(place, factor.times(simd, common));
                });
            }
        }
    }

    #[inline(always)]
    fn multiply(self, factors: &Factors<S::Vector>, shared: &[(u64, Planes<S::Vector>)]) {
        let (simd, own) = (self.simd, self.member(0));
        self.for_each_factor(
            factors,
            shared,
            #[inline(always)]
            |place, factor| own.set(place, own.get(place).times(simd, factor)),
        );
    }

    #[inline(always)]
    fn multiply_and_turn<const TANGENT: bool>(
        self,
        factors: &Factors<S::Vector>,
        shared: &[(u64, Planes<S::Vector>)],
        turn: &Turn<S::Vector>,
    ) {
        let (simd, coefficients) = (self.simd, self.coefficients(turn, 0));
        let [y, x, ..] = self.quad([turn.stride.wrapping_neg(), 0]);
        self.for_each_factor(
            factors,
            shared,
            #[inline(always)]
            |place, factor| {
                let weighed = y.get(place).times(simd, factor);
                let (a, b) = rotate::<S, TANGENT, false>(simd, coefficients, x.get(place), weighed);
                x.set(place, a);
                y.set(place, b);
            },
        );
    }

    #[inline(always)]
    fn flip(self, lanes: Option<S::Vector>) {
        let (simd, own) = (self.simd, self.member(0));
        visit!(self, &[x, y] in self.instruction.places.as_chunks().0 => {
            let (mut a, mut b) = (own.get(x), own.get(y));
            if let Some(lanes) = lanes {
                (a, b) = (select(simd, lanes, a, b), select(simd, lanes, b, a));
            }
            own.set(x, b);
            own.set(y, a);
        });
    }

    #[inline(always)]
    fn mix(self, matrices: &[[Planes<S::Vector>; 4]]) {
        let (simd, own) = (self.simd, self.member(0));
        for (class, run) in self.runs() {
            let matrix = matrices[class];
            visit!(self, &[x, y] in run.as_chunks().0 => {
                let (a, b) = (own.get(x), own.get(y));
                own.set(x, a.times(simd, matrix[0]).plus_product(simd, matrix[1], b));
                own.set(y, a.times(simd, matrix[2]).plus_product(simd, matrix[3], b));
            });
        }
    }

    /// (a + ib)(x + iy) = a(x + y) + (-a - b)y + i(a(x + y) + (b - a)x)
    #[inline(always)]
    fn pair<const REAL: bool>(self, strides: [usize; 2], matrix: &[[S::Vector; 3]; 16]) {
        // Hidden so that it is read in place. The compiler would copy it to the stack, across cache lines.
        let (simd, quad, matrix) = (self.simd, self.quad(strides), black_box(matrix));
        visit!(self, &place in self.instruction.places => {
            let mut sums = [Planes::<S::Vector>::zeroed(); 4];
            // Columns are the outer loop, so that no sum waits for another.
            if !REAL {
                for column in 0..4 {
                    let input = quad[column].get(place);
                    let both = simd.add(input.re, input.im);
                    for row in 0..4 {
                        let a = matrix[4 * row + column][0];
                        let sum = if column == 0 { simd.mul(a, both) } else { simd.mul_add(a, both, sums[row].re) };
                        sums[row] = Planes { re: sum, im: sum };
                    }
                }
            }
            for column in 0..4 {
                let input = quad[column].get(place);
                for row in 0..4 {
                    let ([a, b, c], Planes { re, im }) = (matrix[4 * row + column], sums[row]);
                    sums[row] = match REAL {
                        true if column == 0 => Planes { re: simd.mul(a, input.re), im: simd.mul(a, input.im) },
                        true => Planes { re: simd.mul_add(a, input.re, re), im: simd.mul_add(a, input.im, im) },
                        false => Planes { re: simd.mul_add(b, input.im, re), im: simd.mul_add(c, input.re, im) },
                    };
                }
            }
            for row in 0..4 {
                quad[row].set(place, sums[row]);
            }
        });
    }

    #[inline(always)]
    fn dense(self, strides: &[usize], lanes: S::Vector, bands: &[Vec<(usize, [Amp; 4])>]) {
        let simd = self.simd;
        let mut inputs = [MaybeUninit::uninit(); 1 << MAX_DENSE_TARGETS];
        visit!(self, &place in self.instruction.places => {
            for (input, &stride) in inputs.iter_mut().zip(strides) {
                input.write(self.member(stride).get(place));
            }
            for (band, strides) in bands.iter().zip(strides.as_chunks::<4>().0) {
                let mut sums = [Planes::zeroed(); 4];
                for (column, elements) in band {
                    // SAFETY: there is a column for each stride, and so an input.
                    let input = unsafe { inputs[*column].assume_init() };
                    for row in 0..4 {
                        sums[row] = sums[row].plus_product(simd, Planes::splat(simd, elements[row]), input);
                    }
                }
                for row in 0..4 {
                    let member = self.member(strides[row]);
                    member.set(place, select(simd, lanes, sums[row], member.get(place)));
                }
            }
        });
    }
}

/// A [`Step::Rotation`](crate::plan::Step::Rotation), or with no tangent [`Step::Shears`](crate::plan::Step::Shears).
#[inline(always)]
fn rotate<S: Simd, const TANGENT: bool, const NEGATED: bool>(
    simd: S,
    [tangent, upper, lower]: [S::Vector; 3],
    x: Planes<S::Vector>,
    y: Planes<S::Vector>,
) -> (Planes<S::Vector>, Planes<S::Vector>) {
    let shear = std::convert::identity(
        #[inline(always)]
        |by, from, to| if NEGATED { simd.neg_mul_add(from, by, to) } else { simd.mul_add(by, from, to) },
    );
    if !TANGENT {
        let x = Planes { re: shear(upper, y.re, x.re), im: shear(upper, y.im, x.im) };
        return (x, Planes { re: shear(lower, x.re, y.re), im: shear(lower, x.im, y.im) });
    }
    let y = Planes { re: simd.neg_mul_add(y.im, tangent, y.re), im: simd.mul_add(tangent, y.re, y.im) };
    (
        Planes { re: shear(upper, y.re, x.re), im: shear(upper, y.im, x.im) },
        Planes { re: shear(lower, x.re, y.re), im: shear(lower, x.im, y.im) },
    )
}

#[inline(always)]
fn select<S: Simd>(simd: S, mask: S::Vector, a: Planes<S::Vector>, b: Planes<S::Vector>) -> Planes<S::Vector> {
    Planes { re: simd.select(mask, a.re, b.re), im: simd.select(mask, a.im, b.im) }
}
