//! Drives a state with random gates and reads beside a dense reference, at every effort of the planner.

use super::{Start, State};
use crate::coset::Coset;
use crate::device::{Assignment, CpuDevice, Device, Fill, Measure, Operand, Reduction, Shot, Storage, Transfer, Work};
use crate::error::{Place, Result};
use crate::op::{Action, Op, PauliTerm};
use crate::plan::Shape;
use crate::plan::tests::{KINDS, Random, reference};
use crate::precision::{Amp, C64, ONE, Real, ZERO, narrow, widen, widen_real};
use crate::qubits::{Pattern, Qubits, bit, lowest, members};
use rand_mt::Mt64;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const QUBITS: u32 = 15;
const TOLERANCE: f64 = 2000.0 * widen_real(Real::EPSILON);

/// The CPU with small tiles and a chosen effort. It counts the amplitudes that its sweeps visit.
struct Forced {
    cpu: CpuDevice,
    effort: u32,
    swept: Arc<AtomicU64>,
}

impl Forced {
    fn count(&self, skipped: u64) {
        self.swept.fetch_add(1 << (QUBITS - skipped.count_ones()), Relaxed);
    }
}

impl Device for Forced {
    fn storage(&self) -> Storage {
        self.cpu.storage()
    }

    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Device + '_>> {
        self.cpu.part(start, num_qubits)
    }

    fn lend(&mut self, reader: Place) -> Result<Operand<'_>> {
        self.cpu.lend(reader)
    }

    fn transfer(&mut self, transfer: Transfer) -> Result<()> {
        self.cpu.transfer(transfer)
    }

    fn shape(&self, _: u64) -> Option<Shape> {
        self.cpu.shape(0).map(|shape| Shape { effort: self.effort, ..shape })
    }

    fn run(&mut self, work: Work) -> Result<()> {
        self.count(match work {
            Work::Pass(pass) => pass.live.mask & !pass.tile,
            Work::Alone(op) => op.controls.mask,
            _ => 0,
        });
        self.cpu.run(work)
    }

    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        self.count(0);
        self.cpu.assign(assignment)
    }

    fn reduce(&mut self, reduction: Reduction) -> Result<Vec<f64>> {
        self.count(match reduction {
            Reduction::AfterPass(pass, _) => pass.live.mask & !pass.tile,
            Reduction::Bins { over, bins, .. } => lowest(QUBITS - (over.generators.len() + bins.len()) as u32),
            _ => 0,
        });
        self.cpu.reduce(reduction)
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        self.cpu.locate(block_qubits, shots)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A state whose memory is all NaN, so that any read of what was never written shows.
fn spoiled_state(effort: u32) -> (State, Arc<AtomicU64>) {
    let (mut cpu, swept) = (CpuDevice::allocate(QUBITS, false).unwrap(), Arc::<AtomicU64>::default());
    cpu.assign(Assignment::Fill(&Fill::Constant(f64::NAN.into()))).unwrap();
    let mut state = State::new(Box::new(Forced { cpu, effort, swept: swept.clone() }));
    state.note_norm(1.0);
    (state, swept)
}

fn assert_near(got: C64, wanted: C64, what: &str) {
    assert!((got - wanted).norm() <= TOLERANCE, "{what} is {got}, and should be {wanted}");
}

fn probabilities(state: &mut State, given: Pattern, qubits: u64) -> Vec<f64> {
    let over =
        Coset { base: given.value, generators: members(lowest(QUBITS) & !given.mask & !qubits).map(bit).collect() };
    state.bin_sums(&over, &members(qubits).map(bit).collect::<Vec<_>>(), Measure::NormSquared).unwrap()
}

struct Twin {
    state: State,
    model: Vec<C64>,
    random: Random,
    effort: u32,
}

impl Twin {
    fn new(seed: u64) -> Self {
        let (mut random, effort) = (Random(Mt64::new(seed)), seed as u32 % 6);
        let (index, value) = (random.below(1 << QUBITS), C64::from(f64::from(1 << QUBITS).sqrt().recip()));
        let (start, model) = match random.below(3) {
            0 => (Start::Uniform(value), vec![value; 1 << QUBITS]),
            _ => (Start::Basis(index.into()), (0..1 << QUBITS).map(|i| if i == index { ONE } else { ZERO }).collect()),
        };
        let (mut state, is_unused) = (spoiled_state(effort).0, random.below(3) > 0);
        if !is_unused {
            state.with_amplitudes(|device| start.write(device)).unwrap();
        }
        state.know_start(start, is_unused);
        Self { state, model, random, effort }
    }

    fn some_qubits(&mut self, most: u32) -> u64 {
        (0..most).fold(0, |set, _| set | 1 << self.random.below(QUBITS))
    }

    fn apply_gates(&mut self) {
        let kinds = self.random.0.next_u64() & self.random.0.next_u64() & lowest(KINDS) | 1 << self.random.below(8);
        for _ in 0..[1, 3, 10, 60][self.random.below(4) as usize] {
            let op = self.random.op(QUBITS, kinds);
            self.model = reference(&self.model, &op);
            self.state.push(op).unwrap();
        }
    }

    fn check_probabilities(&mut self, given: Pattern, qubits: u64) -> Vec<f64> {
        let (got, list) = (probabilities(&mut self.state, given, qubits), members(qubits).collect::<Qubits>());
        let mut wanted = vec![0.0; got.len()];
        for (index, amp) in (0..).zip(&self.model).filter(|&(index, _)| given.matches(index)) {
            wanted[list.gather(index) as usize] += amp.norm_sqr();
        }
        got.iter().zip(&wanted).for_each(|(got, wanted)| assert_near(got.into(), wanted.into(), "a probability"));
        wanted
    }

    fn measure(&mut self) {
        let mask = self.some_qubits(2);
        let weights = self.check_probabilities(Pattern::ANY, mask);
        let (outcome, weight) = (0..).zip(weights).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let (outcome, scale) = (Pattern { mask, value: crate::qubits::deposit(outcome, mask) }, weight.sqrt().recip());
        assert!(self.state.project(outcome, scale));
        (0..).zip(&mut self.model).for_each(|(index, amp)| *amp *= if outcome.matches(index) { scale } else { 0.0 });
    }

    fn read(&mut self) {
        match self.random.below(12) {
            0..3 => self.measure(),
            3..6 => {
                let (mask, qubits) = (self.some_qubits(1), self.some_qubits(4));
                let given = Pattern { mask, value: mask & self.random.0.next_u64() };
                self.check_probabilities(given.without(qubits), qubits);
            }
            6..8 => {
                let peak = (0..).zip(&self.model).max_by(|a, b| a.1.norm_sqr().total_cmp(&b.1.norm_sqr())).unwrap().0;
                for index in [peak, peak ^ self.some_qubits(1)] {
                    assert_near(
                        widen(self.state.amplitude(index).unwrap()),
                        self.model[index as usize],
                        "an amplitude",
                    );
                }
            }
            8 => {
                let term = PauliTerm { x: self.some_qubits(1), z: self.some_qubits(3), coefficient: ONE };
                let image = reference(&self.model, &Action::Pauli { identity: ZERO, term }.into());
                let wanted = self.model.iter().zip(image).map(|(amp, image)| amp.conj() * image).sum();
                assert_near(self.state.expectations(&[&[term]]).unwrap()[0], wanted, "an expectation");
            }
            9..11 => {
                let mut copy = spoiled_state(self.effort).0;
                copy.copy_from(&mut self.state).unwrap();
                self.state = copy;
            }
            _ => self.check_whole(),
        }
    }

    fn check_whole(&mut self) {
        let mut amps = vec![Amp::ZERO; self.model.len()];
        self.state.with_amplitudes(|device| device.get(0, &mut amps)).unwrap();
        amps.into_iter().zip(&self.model).for_each(|(got, &wanted)| assert_near(widen(got), wanted, "the state"));
        assert!(!self.state.is_pending());
    }
}

#[test]
fn programs_from_product_states_match_the_reference() {
    for seed in 0..120 {
        println!("seed {seed}");
        let mut twin = Twin::new(seed);
        for _ in 0..twin.random.below(7) {
            if twin.random.below(4) > 0 {
                twin.apply_gates();
            }
            twin.read();
        }
        twin.apply_gates();
        twin.check_whole();
    }
}

#[test]
fn projections_of_a_whole_state_are_written_out() {
    for seed in 0..24 {
        let mut twin = Twin::new(seed);
        let amps: Vec<Amp> = (0..1 << QUBITS).map(|_| narrow(twin.random.phase())).collect();
        twin.state.overwrite(|device| device.set(0, &amps)).unwrap();
        twin.model = amps.into_iter().map(widen).collect();
        for _ in 0..=seed % 3 {
            // Outcomes that are mostly 0 seldom contradict each other, which leaves nothing.
            let mask = twin.some_qubits([1, 5, 40][seed as usize / 8]);
            let outcome = Pattern { mask, value: mask & twin.some_qubits(1) };
            assert!(twin.state.project(outcome, 1.5));
            (0..).zip(&mut twin.model).for_each(|(index, amp)| *amp *= if outcome.matches(index) { 1.5 } else { 0.0 });
        }
        twin.check_whole();
    }
}

fn on(qubit: u8, matrix: [f64; 4]) -> Op {
    Action::on_one(qubit, matrix.map(C64::from)).into()
}

fn hadamard(qubit: u8) -> Op {
    on(qubit, [1.0, 1.0, 1.0, -1.0].map(|element| element * std::f64::consts::FRAC_1_SQRT_2))
}

fn not(qubit: u8, controls: u64) -> Op {
    let term = PauliTerm { x: bit(qubit), z: 0, coefficient: ONE };
    Op { controls: Pattern::ones(controls), action: Action::Pauli { identity: ZERO, term } }
}

fn from_zero(ops: impl IntoIterator<Item = Op>) -> (State, Arc<AtomicU64>) {
    let (mut state, swept) = spoiled_state(1);
    state.know_start(Start::Basis(0), true);
    ops.into_iter().for_each(|op| state.push(op).unwrap());
    (state, swept)
}

#[test]
fn a_circuit_that_never_entangles_makes_no_sweep() {
    // The target, in |−⟩, kicks a sign back to the qubits of 0b101.
    let (last, all) = (QUBITS as u8 - 1, || (0..QUBITS as u8).map(hadamard));
    let oracle = [not(last, 0b1), not(last, 0b100)];
    let (mut state, swept) = from_zero([not(last, 0)].into_iter().chain(all()).chain(oracle).chain(all()));
    assert_near(probabilities(&mut state, Pattern::ANY, 0b111)[0b101].into(), ONE, "the probability of the secret");
    assert_eq!(swept.load(Relaxed), 0);
}

#[test]
fn a_full_queue_does_not_cut_a_gate_in_two() {
    // Each round is a controlled phase in five pieces, from a qubit in |+⟩ to one in |0⟩, so it does nothing.
    let phase = |qubit, angle| Op { controls: Pattern::ones(bit(qubit)), action: Action::scaling(C64::cis(angle)) };
    let round = |number: u32| {
        let (a, b) = ((number % 7) as u8, (7 + number % 8) as u8);
        [phase(a, 0.3), not(b, bit(a)), phase(b, -0.3), not(b, bit(a)), phase(b, 0.3)]
    };
    let (mut state, swept) = from_zero((0..7).map(hadamard).chain((0..5000).flat_map(round)).chain([hadamard(0)]));
    assert_near(probabilities(&mut state, Pattern::ANY, 1)[0].into(), ONE, "a probability");
    assert_eq!(swept.load(Relaxed), 0);
}

#[test]
fn the_start_and_the_read_take_no_sweep_of_their_own() {
    let (mut state, swept) = from_zero([hadamard(0)].into_iter().chain((1..QUBITS as u8).map(|q| not(q, bit(q - 1)))));
    assert_near(probabilities(&mut state, Pattern::ANY, 1 | 1 << 14)[0b11].into(), 0.5.into(), "a probability");
    assert!(swept.load(Relaxed) < 2 << QUBITS);
}

#[test]
fn measuring_every_qubit_takes_two_sweeps() {
    let (mut state, swept) = spoiled_state(1);
    state.overwrite(|device| Start::Uniform(ONE).write(device)).unwrap();
    for qubit in (0..QUBITS as u8).map(bit) {
        let weight = probabilities(&mut state, Pattern::ANY, qubit)[1];
        assert!(state.project(Pattern::ones(qubit), weight.sqrt().recip()));
    }
    assert_near(widen(state.amplitude(lowest(QUBITS)).unwrap()), ONE, "the amplitude that is left");
    assert!(swept.load(Relaxed) <= 3 << QUBITS);
}

#[test]
fn separate_qubits_stay_in_range_where_their_product_does() {
    let step = [on(3, [1e30, 0.0, 0.0, 1e30]), on(12, [0.0, 1e-30, 1e-30, 0.0])];
    let (mut state, _) = from_zero(step.into_iter().cycle().take(200).chain([hadamard(3), not(12, bit(3))]));
    assert_near(widen(state.amplitude(bit(3) | bit(12)).unwrap()), 0.5_f64.sqrt().into(), "an amplitude");
}
