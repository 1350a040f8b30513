//! Writes a planned pass as one program, or as several on the same tile if it overflows one.

mod logic;
mod matrices;

use super::placement::TilePlacement;
use super::program::{self, *};
use crate::op::{Action, Op};
use crate::plan::{Not, Pass, Stage, Step};
use crate::precision::{Amp, C64, ONE, narrow_real};
use crate::qubits::{Pattern, Qubits, bit, extract, lowest, members};
use smallvec::SmallVec;

/// The most terms in one instruction.
const MAX_TERMS: usize = 256;

pub struct PassEncoder<'a> {
    pass: &'a Pass,
    num_qubits: u32,
    size: TileSize,
    has_tensor_cores: bool,
    finished: Vec<ProgramDraft>,
    program: ProgramDraft,
    placement: TilePlacement,
    /// What each of the pass's stages moves, and how many of them have begun.
    moved: Vec<u64>,
    begun: usize,
    /// The qubits that are stored as the lowest, in that order.
    stored_lowest: Qubits,
    /// The logic that the next stage must run as it reads the tile.
    nots: &'a [Not],
}

impl<'a> PassEncoder<'a> {
    pub fn new(pass: &'a Pass, num_qubits: u32, size: TileSize, has_tensor_cores: bool) -> Self {
        let moved = |stage: &Stage| match stage {
            Stage::Registers { held, .. } => held.mask(),
            Stage::Chain(pairs) => pairs.iter().flat_map(|pair| pair.targets).fold(0, |all, target| all | bit(target)),
            Stage::Logic(_) => 0,
            Stage::Whole(op) => op.moved(),
        };
        let stored_at = |to| members(pass.tile).find(|&qubit| pass.destination[usize::from(qubit)] == to);
        let placement = TilePlacement::new(pass, num_qubits, size);
        Self {
            pass,
            num_qubits,
            size,
            has_tensor_cores,
            finished: Vec::new(),
            program: loading(pass, pass.live, num_qubits, size, &placement),
            placement,
            moved: pass.stages.iter().map(moved).collect(),
            begun: 0,
            stored_lowest: (0..PINNED as u8).filter_map(stored_at).collect(),
            nots: &[],
        }
    }

    /// The last program sums over `bins`, if its sink is given rows.
    pub fn run(mut self, bins: &Qubits) -> Vec<ProgramDraft> {
        let mut can_store = false;
        for stage in &self.pass.stages {
            self.begun += 1;
            can_store = false;
            if !self.nots.is_empty() && !matches!(stage, Stage::Registers { .. }) {
                self.registers(Qubits::default(), Qubits::default(), &[]);
            }
            match stage {
                Stage::Logic(nots) => self.nots = nots,
                Stage::Registers { held, steps } => {
                    can_store = self.begun == self.moved.len() && held.mask() & self.stored_lowest.mask() == 0;
                    self.registers(*held, if can_store { self.stored_lowest } else { Qubits::default() }, steps);
                }
                Stage::Chain(pairs) if self.has_tensor_cores => self.tensor_chain(pairs),
                Stage::Chain(pairs) => self.plain_chain(pairs),
                Stage::Whole(op) => self.whole(op),
            }
        }
        if !can_store {
            self.registers(Qubits::default(), self.stored_lowest, &[]);
        }
        let destination = self.pass.destination;
        let sink = &mut self.program.sink;
        sink.num_bins = bins.len() as u32;
        for (b, bin) in bins.iter().enumerate() {
            let qubit = 1 << destination.iter().take_while(|&to| to != bin).count();
            (sink.ones[b], sink.who[b]) = (self.placement.ones(qubit).sum(), self.placement.who(qubit));
            sink.held |= u32::from(sink.ones[b] != 0) << b;
        }
        self.submit(|qubit| destination[usize::from(qubit)]);
        self.finished
    }

    fn submit(&mut self, destination: impl Fn(u8) -> u8) {
        let qubits = self.placement.threads.iter().chain(self.placement.registers.iter());
        self.program
            .store
            .iter_mut()
            .zip(qubits)
            .for_each(|(offset, &qubit)| *offset = byte_offset(destination(qubit)));
        self.finished.push(std::mem::take(&mut self.program));
    }

    /// Whether a new stage, three instructions and these coefficients would fit, and leave room to close the program.
    fn has_room(&self, coefficients: usize) -> bool {
        self.program.stages.len() + 2 <= MAX_STAGES
            && self.program.groups.len() < MAX_GROUPS
            && self.program.instructions.len() + 5 <= MAX_INSTRUCTIONS
            && self.program.coefficients.len() + coefficients <= MAX_COEFFICIENTS
    }

    /// Between stages, closes the program and starts again if there is no room.
    fn make_room(&mut self, coefficients: usize) {
        if !self.has_room(coefficients) {
            self.begin(0, Qubits::default(), members(self.pass.tile).take(PINNED).collect(), 0);
            self.end_registers();
            self.submit(|qubit| qubit);
            self.placement = TilePlacement::new(self.pass, self.num_qubits, self.size);
            self.program = loading(self.pass, Pattern::ANY, self.num_qubits, self.size, &self.placement);
        }
    }

    fn begin(&mut self, kind: u32, registers: Qubits, lanes: Qubits, moved: u64) -> &mut program::GpuStage {
        let (later, stored_lowest) = (&self.moved[self.begun..], self.stored_lowest.mask());
        let next_use = |qubit: u8| {
            let stages = later.iter().chain([&stored_lowest]).take_while(|&moved| moved & bit(qubit) == 0).count();
            stages << 8 | usize::from(self.pass.destination[usize::from(qubit)])
        };
        let index = self.program.stages.len();
        let same_warps = self.placement.arrange(registers, lanes, moved, index > 0, next_use).into();
        let first = self.program.instructions.len() as u32;
        self.program.stages.push(program::GpuStage { kind, first, same_warps, ..self.placement.stage() });
        &mut self.program.stages[index]
    }

    fn push(&mut self, instruction: GpuInstruction) {
        self.program.instructions.push(instruction);
    }

    fn end_registers(&mut self) {
        let operands = Operands { first: self.program.stages.len() as u32, ..Operands::default() };
        self.push(GpuInstruction { operands, ..GpuInstruction::default() });
    }

    fn push_reals(&mut self, code: u32, signs: u64, reals: [f64; 3]) {
        let (reals, mut operands) = (reals.map(narrow_real), Operands::default());
        bytemuck::bytes_of_mut(&mut operands)[..size_of_val(&reals)].copy_from_slice(bytemuck::bytes_of(&reals));
        self.push(GpuInstruction { code, signs: self.placement.who(signs), operands });
    }

    fn push_coefficient(&mut self, value: C64, mask: u32) {
        self.program.coefficients.push(value.into());
        self.program.masks.push(mask);
    }

    /// Adds an instruction that is no rotation, and returns it.
    fn push_other(&mut self, kind: u32, controls: Pattern, signs: u64, coefficients: &[C64]) -> &mut GpuInstruction {
        let placement = &self.placement;
        let zeros = placement.ones(controls.mask & !controls.value).map(|ones| !ones);
        let operands = Operands {
            controls: placement.who(controls.mask),
            states: placement.who(controls.value),
            selected: placement.ones(controls.value).chain(zeros).fold(AmpSet::MAX, |selected, amps| selected & amps),
            negated: placement.ones(signs).fold(0, |negated, amps| negated ^ amps),
            first: self.program.coefficients.len() as u32,
            count: 0,
        };
        self.push(GpuInstruction { code: kind << MAX_HELD, signs: placement.who(signs), operands });
        coefficients.iter().for_each(|&value| self.push_coefficient(value, 0));
        self.program.instructions.last_mut().expect("one was pushed")
    }

    fn registers(&mut self, held: Qubits, lanes: Qubits, steps: &[Step]) {
        self.begin_after_logic(held, lanes);
        let reserve = |encoder: &mut Self, coefficients| {
            if !encoder.has_room(coefficients) {
                encoder.end_registers();
                encoder.make_room(coefficients);
                encoder.begin(0, held, lanes, 0);
            }
        };
        let register = |target| held.iter().take_while(|&&qubit| qubit != target).count();
        let on = |kind: u32, target| kind + register(target) as u32;

        for (i, step) in steps.iter().enumerate() {
            reserve(self, 4);
            match *step {
                Step::Rotation { target, upper, lower, signs, .. } | Step::Shears { target, upper, lower, signs } => {
                    let (form, stretch, tangent) = match *step {
                        Step::Rotation { stretch, tangent, .. } => (0, stretch, tangent),
                        _ => (SHEARS, 0, 0.0),
                    };
                    let negating = match steps[..i].last() {
                        Some(&Step::Negate { target: negated, signs }) if negated == target && form != SHEARS => signs,
                        _ => 0,
                    };
                    let k = register(target);
                    if stretch != 0 || negating != 0 {
                        self.weigh(k, negating, stretch);
                    }
                    let is_sign = |register: usize| (signs >> held[register % held.len()] & 1) as u32;
                    let code = 1 << k | form | (is_sign(k + 1) | is_sign(k + held.len() - 1) << 1) << NEIGHBOUR_SHIFT;
                    self.push_reals(code, signs, [tangent, upper, lower]);
                }
                Step::Negate { target, signs } => match steps.get(i + 1) {
                    Some(&Step::Rotation { target: next, .. }) if next == target => {}
                    _ => self.weigh(register(target), signs, 0),
                },
                Step::Phases { target, ref terms } => {
                    // A held qubit has a ratio, which is the same in every thread, so it can share no term.
                    let is_shared = |&(qubits, _): &(u64, C64)| qubits & held.mask() != 0 && !qubits.is_power_of_two();
                    let mut terms = terms.clone();
                    for (qubits, factor) in terms.extract_if(.., |term| is_shared(term)) {
                        reserve(self, 2);
                        self.push_other(SCALE, Pattern::ones(qubits | target.map_or(0, bit)), 0, &[factor; 2]);
                    }
                    for terms in terms.chunks(MAX_TERMS) {
                        reserve(self, terms.len() + TERM_BATCH + 2 * MAX_HELD);
                        self.phases(target.map_or(held.len(), register), terms);
                    }
                }
                Step::Dense { target, controls, ref matrix } => {
                    _ = self.push_other(on(DENSE, target), controls, 0, matrix)
                }
                Step::Flip { target, controls } => _ = self.push_other(on(FLIP, target), controls, 0, &[]),
                Step::Scale { controls, signs, ref factors } => _ = self.push_other(SCALE, controls, signs, factors),
            }
        }
        self.end_registers();
    }

    /// Multiplies y by 2^stretch, and negates it where an odd number of `signs` are 1.
    fn weigh(&mut self, k: usize, signs: u64, stretch: i8) {
        let others = self.placement.registers.iter().enumerate().filter(|&(register, _)| register != k);
        let held = others.zip(0..).fold(0, |held, ((_, &qubit), i)| held | ((signs >> qubit & 1) as u32) << i);
        let code = 1 << k | WEIGHS | held << OPERAND_SHIFT | if stretch == 0 { 0 } else { STRETCHES };
        self.push_reals(code, signs, [0.0, 2f64.powi(stretch.into()), 0.0]);
    }

    /// Terms that are the same for a whole tile go in a group, and those of a register bit into its ratio.
    fn phases(&mut self, target: usize, terms: &[(u64, C64)]) {
        let held = self.placement.registers.mask();
        let threads = if self.size.has_groups() { Some(self.placement.threads.mask()) } else { None };
        let push_terms = |encoder: &mut Self, by_thread: bool| {
            let first = encoder.program.coefficients.len() as u32;
            for &(qubits, factor) in terms.iter().filter(|(qubits, _)| {
                qubits & held == 0 && threads.is_none_or(|threads| qubits & threads != 0) == by_thread
            }) {
                encoder.push_coefficient(factor, encoder.placement.who(qubits));
            }
            first..encoder.program.coefficients.len() as u32
        };
        let (by_tile, by_thread) = (push_terms(self, false), push_terms(self, true));
        let batches = by_thread.len().div_ceil(TERM_BATCH);
        (by_thread.len()..batches * TERM_BATCH).for_each(|_| self.push_coefficient(ONE, 0));
        let group = self.program.groups.len() as u32;
        self.program.groups.push(by_tile.start | by_tile.end << 16);

        let operands = Operands { first: by_thread.start, count: batches as u32, ..Operands::default() };
        let ratio = |register: usize| -> C64 {
            let qubit = bit(self.placement.registers[register]);
            terms.iter().filter(|&&(qubits, _)| qubits == qubit).map(|(_, factor)| factor).product()
        };
        let ratios: SmallVec<[C64; MAX_HELD]> =
            (0..self.size.held()).filter(|&register| register != target).map(ratio).collect();
        let skips = u32::from(ratios[..SKIPPED_RATIOS] == [ONE; SKIPPED_RATIOS]);
        let kind = if target < self.size.held() { 1 << target | WEIGHS | HAS_PHASES } else { PHASES << MAX_HELD };
        let code = kind | skips << NEIGHBOUR_SHIFT | group << OPERAND_SHIFT;
        self.push(GpuInstruction { code, signs: 0, operands });
        for ratio in ratios {
            self.push_coefficient(ratio, 0);
            self.push_coefficient(crate::precision::quotient(ONE, ratio), 0);
        }
    }

    fn whole(&mut self, op: &Op) {
        let none = Qubits::default();
        match &op.action {
            Action::Dense { targets, matrix } => self.matrix(op.controls, targets.resized(), matrix),
            Action::Pauli { identity, term } => {
                self.make_room(3);
                let first = term.x.trailing_zeros() as u8;
                let flips = members(term.x).fold(0, |slot, qubit| slot ^ self.placement.slot(qubit));
                self.begin(PAULI_STAGE, Qubits::one(first), none, term.x).register_slots[0] = flips;
                self.push_other(0, op.controls, term.z, &[*identity, term.coefficient, term.factor_from(term.x)]);
            }
            Action::Diagonal { targets, entries } => {
                let len = entries.len().max(self.size.held() + targets.len());
                self.make_room(len);
                self.begin(DIAGONAL_STAGE, none, none, 0);
                let first = self.program.coefficients.len();
                self.push_other(0, op.controls, 0, entries).operands.count = targets.len() as u32;
                (entries.len()..len).for_each(|_| self.push_coefficient(ONE, 0));
                let by_register = self.placement.registers.iter().map(|&qubit| targets.gather(bit(qubit)) as u32);
                let masks = by_register.chain(targets.iter().map(|&target| self.placement.who(bit(target))));
                self.program.masks[first..].iter_mut().zip(masks).for_each(|(slot, mask)| *slot = mask);
            }
            Action::Swap(..) => unreachable!("the planner lowers swaps"),
        }
    }
}

/// A program that so far only loads the part of each tile that is `live`.
fn loading(pass: &Pass, live: Pattern, num_qubits: u32, size: TileSize, placement: &TilePlacement) -> ProgramDraft {
    let (stages, instructions) = (Vec::with_capacity(16), Vec::with_capacity(MAX_INSTRUCTIONS / 2));
    let (outside, fixed) = (lowest(num_qubits) & !pass.tile & !pass.live.mask, pass.live.value & !pass.tile);
    // A copy's number is the thread's, and above that its turn.
    let [mask, value] = [live.mask, live.value].map(|qubits| (extract(qubits, pass.tile) >> COPY_BITS) as u32);
    let thread_bits = placement.threads.len();
    let is_live = |turn: &u32| (turn << thread_bits ^ value) & mask >> thread_bits << thread_bits == 0;
    let source = Source {
        fixed: placement.who(fixed),
        controls: mask % (1 << thread_bits),
        states: value % (1 << thread_bits),
        copies: (0..1 << (size.held() - COPY_BITS)).filter(is_live).map(|turn| 1 << turn).sum(),
    };
    let start = fixed * size_of::<Amp>() as u64;
    let mut draft = ProgramDraft {
        size,
        start,
        outside,
        source,
        loading: placement.loading(),
        stages,
        instructions,
        groups: Vec::with_capacity(MAX_GROUPS),
        masks: Vec::with_capacity(MAX_COEFFICIENTS / 2),
        coefficients: Vec::with_capacity(MAX_COEFFICIENTS / 2),
        ..ProgramDraft::default()
    };
    let copied = members(pass.tile).skip(COPY_BITS);
    draft.load.iter_mut().zip(copied).for_each(|(offset, qubit)| *offset = byte_offset(qubit));
    draft
}

fn byte_offset(qubit: u8) -> u64 {
    (size_of::<Amp>() as u64) << qubit
}
