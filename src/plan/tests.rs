//! Runs the planner's output on a plain vector, in the build's precision, and compares it with a dense reference.

use super::batches::MAX_BATCH;
use super::*;
use crate::op::{Action, Elements, Op, PauliTerm, Targets};
use crate::precision::{Amp, C64, ONE, Real, ZERO, narrow, narrow_real, widen, widen_real};
use crate::qubits::{Pattern, Qubits, bit, lowest, members, odd, relabel};
use rand_mt::Mt64;

/// How many kinds of Op [`Random::op`] knows.
pub(crate) const KINDS: u32 = 19;

pub(crate) struct Random(pub Mt64);

impl Random {
    pub fn below(&mut self, limit: u32) -> u32 {
        (self.0.next_u64() % u64::from(limit)) as u32
    }

    pub fn phase(&mut self) -> C64 {
        C64::cis(f64::from(self.below(1 << 20)))
    }

    fn qubits(&mut self, num_qubits: u32) -> Vec<u8> {
        let mut qubits: Vec<u8> = (0..num_qubits as u8).collect();
        qubits.sort_by_cached_key(|_| self.0.next_u64());
        qubits
    }

    /// A product of phased plane rotations.
    fn unitary(&mut self, num_targets: usize) -> Elements {
        let (size, mut rows) = (1 << num_targets, matrix::identity(num_targets));
        for (upper, lower) in (0..size).flat_map(|upper| (0..upper).map(move |lower| (upper, lower))) {
            let (turn, before, after) = (self.phase(), self.phase(), self.phase());
            for column in 0..size {
                let (x, y) = (rows[upper * size + column] * before, rows[lower * size + column]);
                rows[upper * size + column] = (x * turn.re - y * turn.im) * after;
                rows[lower * size + column] = x * turn.im + y * turn.re;
            }
        }
        rows
    }

    /// A few kinds of Op, so that a circuit is rich in each.
    pub fn kinds(&mut self) -> u64 {
        self.0.next_u64() & self.0.next_u64() & lowest(KINDS) | bit(self.below(KINDS) as u8)
    }

    /// An Op of one of the `kinds`, given as a set.
    pub fn op(&mut self, num_qubits: u32, kinds: u64) -> Op {
        let qubits = self.qubits(num_qubits);
        let first = |count: u32| qubits[..count as usize].iter().copied().collect::<Targets>();
        let last = |count: u32| qubits.iter().rev().take(count as usize).map(|&qubit| bit(qubit)).sum::<u64>();
        let dense = |count, matrix| Action::Dense { targets: first(count), matrix };
        let diagonal = |count, entries| Action::Diagonal { targets: first(count), entries };
        let gadget = |x: u64, z: u64, turn: C64| {
            let coefficient = C64::i().powu((x & z).count_ones() + 1) * turn.im;
            Action::Pauli { identity: turn.re.into(), term: PauliTerm { x, z, coefficient } }
        };
        let not = |x| Action::Pauli { identity: ZERO, term: PauliTerm { x, z: 0, coefficient: ONE } };
        let (few, noise) = (self.below(4), self.0.next_u64());
        let kind = members(kinds).nth(self.below(kinds.count_ones()) as usize).unwrap();
        let (num_controls, action) = match kind {
            0 => (0, dense(1, self.unitary(1))),
            1 => (1, diagonal(1, [ONE, -ONE].into_iter().collect())),
            2 => (few % 2, diagonal(1, (0..2).map(|_| self.phase()).collect())),
            3 => (0, Action::Swap(qubits[0], qubits[1])),
            4 => (0, dense(2, self.unitary(2))),
            5 => (1, not(bit(qubits[0]))),
            6 => (few, not(bit(qubits[0]))),
            7 => (0, gadget(first(1 + few % 2).mask(), first(2).mask() & noise, self.phase())),
            8 => (few / 3, gadget(first(6).mask() & noise, first(6).mask() & noise >> 32, self.phase())),
            9 => (few / 2, gadget(0, first(4).mask() & noise, self.phase())),
            10 => (self.below(2), diagonal(few, (0..1 << few).map(|_| self.phase()).collect())),
            11 => (self.below(2), dense(few + 1, self.unitary(few as usize + 1))),
            12 => (num_qubits - 1 - few, dense(1, self.unitary(1))),
            13 => (1 + few, Action::Swap(qubits[0], qubits[1])),
            14 => (0, dense(1, self.unitary(1).iter().map(|element| element + 0.02 * self.phase()).collect())),
            15 => (0, diagonal(1 + few % 2, (0..2 << (few % 2)).map(|_| 1.0 + 0.05 * self.phase()).collect())),
            16 => (few, not(first(1 + (noise % 3) as u32).mask())),
            17 => return Op { controls: Pattern::ones(last(2 + few)), action: diagonal(0, [self.phase()][..].into()) },
            _ => (0, gadget(bit(qubits[0]), 0, [C64::i(), C64::cis(std::f64::consts::FRAC_PI_2)][few as usize % 2])),
        };
        let mask = last(num_controls);
        Op { controls: Pattern { mask, value: mask & (noise >> 16 | noise >> 48) }, action }
    }
}

pub(crate) fn reference(state: &[C64], op: &Op) -> Vec<C64> {
    let row = |i: u64| match &op.action {
        _ if !op.controls.matches(i) => state[i as usize],
        Action::Dense { targets, matrix } => {
            let size = 1 << targets.len();
            let amp = |column: usize| state[(i & !targets.mask() | targets.scatter(column as u64)) as usize];
            (0..size).map(|column| matrix[targets.gather(i) as usize * size + column] * amp(column)).sum()
        }
        Action::Diagonal { targets, entries } => entries[targets.gather(i) as usize] * state[i as usize],
        Action::Pauli { identity, term } => {
            identity * state[i as usize] + term.factor_from(i ^ term.x) * state[(i ^ term.x) as usize]
        }
        &Action::Swap(a, b) => {
            state[relabel(i, |q| {
                if q == a {
                    b
                } else if q == b {
                    a
                } else {
                    q
                }
            }) as usize]
        }
    };
    (0..state.len() as u64).map(row).collect()
}

/// Executes sweeps, and checks each against the promises in `sweep.rs`.
struct Machine {
    state: Vec<Amp>,
    shape: Shape,
}

impl Machine {
    fn op(&mut self, op: &Op) {
        let wide: Vec<C64> = self.state.iter().copied().map(widen).collect();
        self.state = reference(&wide, op).into_iter().map(narrow).collect();
    }

    fn store(&mut self, destination: &[u8]) {
        for (i, amp) in (0..).zip(self.state.clone()) {
            self.state[relabel(i, |qubit| destination[usize::from(qubit)]) as usize] = amp;
        }
    }

    fn pairs(&mut self, held: &Qubits, target: u8, update: impl Fn(u64, Amp, Amp) -> (Amp, Amp)) {
        assert!(held.contains(&target));
        for x in (0..self.state.len()).filter(|i| i >> target & 1 == 0) {
            let y = x | 1 << target;
            (self.state[x], self.state[y]) = update(x as u64, self.state[x], self.state[y]);
        }
    }

    fn scale(&mut self, factor: impl Fn(u64) -> Amp) {
        (0..).zip(&mut self.state).for_each(|(i, amp)| *amp *= factor(i));
    }

    fn step(&mut self, tile: u64, held: &Qubits, step: &Step) {
        let sign = |set: u64| -> Real { if odd(set) { -1.0 } else { 1.0 } };
        if let Step::Rotation { target, signs, .. } | Step::Shears { target, signs, .. } = *step {
            let turn = held.iter().position(|&qubit| qubit == target).unwrap();
            let near = bit(held[(turn + 1) % held.len()]) | bit(held[(turn + held.len() - 1) % held.len()]);
            assert!(self.shape.sign_reach > 1 || signs & held.mask() & !near == 0);
            assert!(self.shape.has_tile_signs || signs & tile & !held.mask() == 0);
        }
        match *step {
            Step::Rotation { target, stretch, tangent, upper, lower, signs } => {
                self.pairs(held, target, |i, x, y| {
                    let y = y * Real::powi(2.0, stretch.into()) * Amp::new(1.0, narrow_real(tangent));
                    (x + y * sign(i & signs) * narrow_real(upper), y + x * sign(i & signs) * narrow_real(lower))
                });
            }
            Step::Shears { target, upper, lower, signs } => self.pairs(held, target, |i, x, y| {
                let x = x + y * sign(i & signs) * narrow_real(upper);
                (x, y + x * sign(i & signs) * narrow_real(lower))
            }),
            Step::Negate { target, signs } => self.pairs(held, target, |i, x, y| (x, y * sign(i & signs))),
            Step::Flip { target, controls } => {
                self.pairs(held, target, |i, x, y| if controls.matches(i) { (y, x) } else { (x, y) });
            }
            Step::Dense { target, controls, matrix } => {
                let [a, b, c, d] = matrix.map(narrow);
                self.pairs(
                    held,
                    target,
                    |i, x, y| if controls.matches(i) { (a * x + b * y, c * x + d * y) } else { (x, y) },
                );
            }
            Step::Phases { target, ref terms } => {
                let on = target.map_or(0, bit);
                assert_eq!(on & !held.mask(), 0);
                for &(set, _) in terms {
                    assert!(set & on == 0);
                }
                self.scale(|i| {
                    terms.iter().filter(|(set, _)| (set | on) & !i == 0).map(|term| narrow(term.1)).product()
                });
            }
            Step::Scale { controls, signs, factors } => {
                self.scale(|i| narrow(if controls.matches(i) { factors[usize::from(odd(i & signs))] } else { ONE }));
            }
        }
    }

    fn stage(&mut self, tile: u64, stage: &Stage) {
        match stage {
            Stage::Registers { held, steps } => {
                assert_eq!((held.mask() & tile).count_ones(), self.shape.held);
                assert_eq!(held.len(), self.shape.held as usize);
                steps.iter().for_each(|step| self.step(tile, held, step));
            }
            Stage::Chain(pairs) => {
                assert!((1..=self.shape.chain).contains(&pairs.len()));
                let (mut seen, mut last) = (0, 0);
                for pair in pairs {
                    let op = Op::from(Action::Dense {
                        targets: Targets::from_iter(pair.targets),
                        matrix: pair.matrix[..].into(),
                    });
                    assert!(seen == 0 || (op.moved() & last != 0 && op.moved() & !seen != 0));
                    (seen, last) = (seen | op.moved(), op.moved());
                    self.op(&op);
                }
                assert_eq!(seen & !tile, 0);
            }
            Stage::Logic(nots) => {
                for &Not { targets, controls } in nots {
                    assert!(self.shape.has_logic && targets & !tile == 0);
                    let term = PauliTerm { x: targets, z: 0, coefficient: ONE };
                    self.op(&Op { controls, action: Action::Pauli { identity: ZERO, term } });
                }
            }
            Stage::Whole(op) => {
                assert!(op.moved() & !tile == 0 && !matches!(op.action, Action::Swap(..)));
                self.op(op);
            }
        }
    }

    fn sweep(&mut self, sweep: &Sweep) {
        let pinned = lowest(self.shape.pinned);
        match sweep {
            Sweep::Alone(op) => self.op(op),
            Sweep::Pass(Pass { tile, stages, destination, .. }) => {
                let needed = pinned >> u32::from(self.shape.has_short_runs);
                assert!(tile.count_ones() == self.shape.tile && tile & needed == needed);
                assert!(members(!tile).all(|qubit| destination[usize::from(qubit)] == qubit));
                stages.iter().for_each(|stage| self.stage(*tile, stage));
                self.store(destination);
            }
            Sweep::Permute(Permutation { inner, destination }) => {
                let to = |qubit: u8| destination[usize::from(qubit)];
                assert!(inner.count_ones() <= self.shape.permuted && inner & pinned == pinned);
                assert!(relabel(*inner, to) == *inner && members(!inner).all(|qubit| to(to(qubit)) == qubit));
                self.store(destination);
            }
        }
    }
}

/// A random state, and what some Ops must make of it.
pub(crate) struct Trial<'a> {
    pub start: Vec<Amp>,
    ops: &'a [Op],
    expected: Vec<C64>,
}

impl<'a> Trial<'a> {
    pub fn new(random: &mut Random, num_qubits: u32, ops: &'a [Op]) -> Self {
        let start: Vec<Amp> = (0..1 << num_qubits).map(|_| narrow(random.phase())).collect();
        let expected =
            ops.iter().fold(start.iter().copied().map(widen).collect(), |state: Vec<_>, op| reference(&state, op));
        Self { start, ops, expected }
    }

    pub fn check(&self, state: &[Amp], setting: impl std::fmt::Debug) {
        let size: f64 = self.expected.iter().map(C64::norm_sqr).sum();
        let error: f64 = state.iter().zip(&self.expected).map(|(&got, want)| (widen(got) - want).norm_sqr()).sum();
        let (error, last) = ((error / size / self.ops.len() as f64).sqrt(), self.ops.last());
        assert!(error < 30.0 * widen_real(Real::EPSILON), "relative error {error:e} with {setting:?}, ending {last:?}");
    }
}

/// One planned pass on a state of which only part holds data, and what it must store and sum.
pub(crate) struct PartialTrial {
    pub pass: Pass,
    pub bins: Qubits,
    /// NaN wherever the pass must not read.
    pub start: Vec<Amp>,
    expected: Vec<Amp>,
}

impl PartialTrial {
    pub fn new(random: &mut Random, num_qubits: u32, shape: Shape) -> Self {
        let mut pass = loop {
            let ops: Vec<Op> = (0..4 + random.below(60)).map(|_| random.op(num_qubits, lowest(KINDS))).collect();
            if let Some(Sweep::Pass(pass)) = plan(&ops, num_qubits, shape).next() {
                break pass;
            }
        };
        let mask = random.0.next_u64() & (random.0.next_u64() | random.0.next_u64());
        let mask = mask & lowest(num_qubits) & !lowest(shape.pinned);
        let live = Pattern { mask, value: mask & random.0.next_u64() };
        let state = (0..1 << num_qubits).map(|i| narrow(if live.matches(i) { random.phase() } else { ZERO })).collect();
        let mut machine = Machine { state, shape };
        let spoil = |state: &[Amp], kept: u64| -> Vec<Amp> {
            let is_kept = |i: u64| (i ^ live.value) & kept == 0;
            (0..).zip(state).map(|(i, &amp)| if is_kept(i) { amp } else { Real::NAN.into() }).collect()
        };
        let start = spoil(&machine.state, mask);
        machine.sweep(&Sweep::Pass(pass.clone()));
        pass.live = live;
        let count = random.below(shape.summed as u32 + 1) as usize;
        let bins = random.qubits(num_qubits).into_iter().take(count).collect();
        Self { expected: spoil(&machine.state, mask & !pass.tile), pass, bins, start }
    }

    pub fn check(&self, state: &[Amp], sums: Option<&[f64]>) {
        let (mut size, mut error, mut wanted) = (0.0, 0.0, vec![0.0; 1 << self.bins.len()]);
        for (i, (&got, &want)) in (0..).zip(state.iter().zip(&self.expected)) {
            assert_eq!(got.is_nan(), want.is_nan(), "at {i} with {:?}", self.pass.live);
            if !want.is_nan() {
                size += widen(want).norm_sqr();
                error += (widen(got) - widen(want)).norm_sqr();
                wanted[self.bins.gather(i) as usize] += widen(got).norm_sqr();
            }
        }
        assert!((error / size).sqrt() < 300.0 * widen_real(Real::EPSILON), "{error:e} in {size:e}");
        if let Some(sums) = sums {
            assert_eq!(sums.len(), wanted.len());
            assert!(sums.iter().zip(&wanted).all(|(got, want)| (got - want).abs() <= 1e-12 * want), "{:?}", self.bins);
        }
    }
}

fn check(random: &mut Random, ops: &[Op], num_qubits: u32, shape: Shape) {
    let trial = Trial::new(random, num_qubits, ops);
    let mut machine = Machine { state: trial.start.clone(), shape };
    plan(ops, num_qubits, shape).for_each(|sweep| machine.sweep(&sweep));
    trial.check(&machine.state, shape);
}

const SMALL: Shape = Shape {
    tile: 6,
    pinned: 2,
    has_short_runs: true,
    held: 3,
    sign_reach: 1,
    has_tile_signs: false,
    stretches_as_it_negates: false,
    has_logic: true,
    costs: Costs { stage: 6, step: 3, logic: 4, not: 1 },
    dense: 4,
    chain: 3,
    permuted: 5,
    summed: 0,
    effort: 0,
};

const LARGE: Shape = Shape { tile: 12, pinned: 3, held: 5, chain: 5, permuted: 10, effort: 5, ..SMALL };

#[test]
fn random_circuits_match_the_dense_reference() {
    let mut random = Random(Mt64::new(1));
    for round in 0..600 {
        let num_qubits = 7 + random.below(3);
        let (held, effort) = (2 + random.below(3), random.below(6));
        let sign_reach = [1, 1, usize::MAX][round % 3];
        let (has_tile_signs, stretches_as_it_negates, has_logic) = (round % 3 > 0, round % 3 == 1, round % 2 == 0);
        let shape = Shape {
            held,
            effort,
            sign_reach,
            has_tile_signs,
            stretches_as_it_negates,
            has_logic,
            tile: 6 + random.below(2),
            ..SMALL
        };
        let kinds = random.kinds();
        let ops: Vec<Op> = (0..=random.below(120)).map(|_| random.op(num_qubits, kinds)).collect();
        check(&mut random, &ops, num_qubits, shape);
    }
}

#[test]
fn a_matrix_takes_in_the_controlled_gates_just_before_it() {
    let mut random = Random(Mt64::new(4));
    for _ in 0..400 {
        // On so few qubits, most controls lie among a later matrix's targets.
        let ops: Vec<Op> = (0..30).map(|_| random.op(5, 0b1000_0111_0011)).collect();
        check(&mut random, &ops, 7, SMALL);
    }
}

#[test]
fn pending_factors_stay_in_range_through_more_than_one_batch() {
    let mut random = Random(Mt64::new(2));
    let ops: Vec<Op> = (0..MAX_BATCH + 500).map(|_| random.op(7, 0b1010_0011)).collect();
    check(&mut random, &ops, 7, SMALL);
}

#[test]
fn any_order_of_many_qubits_is_restored() {
    let mut random = Random(Mt64::new(3));
    for _ in 0..300 {
        let (num_qubits, shape) = (7 + random.below(50), Shape { effort: random.below(4), ..SMALL });
        let swaps: Vec<Op> = (0..4 + random.below(60)).map(|_| random.op(num_qubits, bit(3))).collect();
        let follow = |sweeps: &[Sweep], start: u8| {
            sweeps.iter().fold(start, |at, sweep| match sweep {
                &Sweep::Alone(Op { action: Action::Swap(a, b), .. }) => {
                    if at == a {
                        b
                    } else if at == b {
                        a
                    } else {
                        at
                    }
                }
                Sweep::Pass(Pass { destination, .. }) | Sweep::Permute(Permutation { destination, .. }) => {
                    destination[usize::from(at)]
                }
                Sweep::Alone(_) => unreachable!(),
            })
        };
        let planned: Vec<Sweep> = plan(&swaps, num_qubits, shape).take(200).collect();
        let plain: Vec<Sweep> = swaps.into_iter().map(Sweep::Alone).collect();
        assert!(planned.len() <= num_qubits as usize);
        assert!((0..num_qubits as u8).all(|qubit| follow(&planned, qubit) == follow(&plain, qubit)));
    }
}

#[test]
fn a_fourier_transform_of_thirty_qubits_takes_four_sweeps() {
    let mut ops = Vec::new();
    for target in (0..30).rev() {
        let targets = Targets::one(target);
        ops.push(Action::Dense { targets, matrix: [ONE, ONE, ONE, -ONE].into_iter().collect() }.into());
        ops.extend((0..target).map(|control| {
            let entries = [ONE, C64::cis(0.5f64.powi((target - control).into()))].into_iter().collect();
            Op { controls: Pattern::ones(bit(control)), action: Action::Diagonal { targets, entries } }
        }));
    }
    ops.extend((0..15).map(|qubit| Op::from(Action::Swap(qubit, 29 - qubit))));
    assert_eq!(plan(&ops, 30, LARGE).count(), 4);
}

#[test]
fn short_runs_are_taken_only_where_they_save_a_pass() {
    let mut random = Random(Mt64::new(6));
    let mut tiles = |num_qubits: u8| -> Vec<u64> {
        let gate = |qubit| Action::Dense { targets: Targets::from_iter([qubit]), matrix: random.unitary(1) }.into();
        let ops: Vec<Op> = (0..num_qubits).map(gate).collect();
        let tile = |sweep| if let Sweep::Pass(pass) = sweep { pass.tile } else { 0 };
        plan(&ops, num_qubits.into(), LARGE).map(tile).collect()
    };
    let (exact, one_more) = (tiles(30), tiles(31));
    assert!(exact.len() == 3 && exact.iter().all(|tile| tile & 0b111 == 0b111));
    assert_eq!(one_more.len(), 3);
}

#[test]
fn a_few_gates_with_many_controls_run_alone() {
    let matrix = Random(Mt64::new(8)).unitary(1);
    let sweeps = |controls: u64| {
        let action = Action::Dense { targets: Targets::one(0), matrix: matrix.clone() };
        let ops = vec![Op { controls: Pattern::ones(controls), action }; 6];
        plan(&ops, 20, LARGE).map(|sweep| matches!(sweep, Sweep::Alone(_))).collect::<Vec<_>>()
    };
    assert_eq!(sweeps(0b111 << 10), [true; 6]);
    assert_eq!(sweeps(0b11 << 10), [false]);
}

#[test]
fn cnots_on_one_target_between_rotations_take_no_nodes() {
    let mut random = Random(Mt64::new(7));
    let rotation = Op::from(Action::Dense { targets: Targets::from_iter([0]), matrix: random.unitary(1) });
    let action = Action::Pauli { identity: ZERO, term: PauliTerm { x: 1, z: 0, coefficient: ONE } };
    let cnot = |control: u8| Op {
        controls: Pattern { mask: bit(control), value: bit(control) & 0b101_0100 },
        action: action.clone(),
    };
    let ops: Vec<Op> = [rotation.clone()].into_iter().chain((1..7).map(cnot)).chain([rotation]).collect();
    assert_eq!(schedule::circuit::Circuit::new(&ops, 7).nodes.len(), 2);
    check(&mut random, &ops, 7, SMALL);
}

/// Rounding errors of one epsilon a gate add up to some hundreds here, and a bias to some thousands.
#[test]
fn the_norm_does_not_drift() {
    const ROUNDS: u32 = 100_000;
    let mut random = Random(Mt64::new(5));
    let mut ops = Vec::new();
    for round in 0..ROUNDS {
        let (qubits, turn) = (random.qubits(6), random.phase());
        let (target, controls) = (bit(qubits[0]), Pattern::ones(bit(qubits[1])));
        let pauli = |identity: f64, x, z, coefficient| Action::Pauli {
            identity: identity.into(),
            term: PauliTerm { x, z, coefficient },
        };
        ops.push(pauli(turn.re, target, 0, C64::I * turn.im).into());
        let (x, z) = if round % 4 < 2 { (target, 0) } else { (0, target) };
        ops.push(Op { controls, action: pauli(0.0, x, z, ONE) });
    }
    let mut machine = Machine { state: (0..64).map(|_| narrow(random.phase())).collect(), shape: SMALL };
    plan(&ops, 6, SMALL).for_each(|sweep| machine.sweep(&sweep));
    let norm = machine.state.iter().map(|&amp| widen(amp).norm_sqr()).sum::<f64>() / 64.0;
    let drift = (norm - 1.0) / widen_real(Real::EPSILON);
    assert!(drift.abs() < 3.0 * f64::from(ROUNDS).sqrt(), "{drift} epsilons");
}
