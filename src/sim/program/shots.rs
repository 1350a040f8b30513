//! Many shots, which share one state until their outcomes differ.
//!
//! Where a group of shots divides, its largest part keeps the register, and each of the others first runs to the end on
//! a copy. Those are at most half of it, so few copies are alive at once. A part that finds no copy starts again later.
//!
//! Each shot's draws depend only on its number and on how many it has taken. So shots are independent, their order means
//! nothing, and one that starts again takes the same path.

use super::frame::{Bit, Event, Frame};
use super::gates::Machine;
use super::{Program, Progress};
use crate::ensure;
use crate::error::{Error, Result};
use crate::precision::Amp;
use crate::qubits::{Qubits, bit, lowest, members};
use crate::sim::noise::{pick, require_drawable};
use crate::sim::{Fusion, Register};
use crate::sys::memory;
use std::ops::Range;
use std::rc::Rc;

/// Copies of the state may take this many bytes on each rank, but two are allowed whatever their size.
const BYTES_FOR_COPIES: u128 = 4 << 30;
/// The most qubits whose outcomes are listed at once, in looking for a basis state.
const QUBITS_PER_LOOK: usize = 12;
/// A classical gate on one shot costs about as much as on this many amplitudes of a few copies of the state.
const AMPS_PER_CLASSICAL_SHOT: u64 = 16;

impl Register {
    /// Runs `num_shots` shots, each from the present state, which is left as it is. Returns a 0 or a 1 for each of the
    /// program's bits in each shot, one shot after another.
    pub fn sample_program(
        &mut self,
        program: &Program,
        parameters: &[f64],
        num_shots: usize,
        progress: Progress,
    ) -> Result<Vec<u8>> {
        let state_bytes = memory::bytes_of(self.storage().split.local_qubits);
        let max_copies = (BYTES_FOR_COPIES / state_bytes).max(2) as usize;
        self.sample_within(max_copies, program, parameters, num_shots, progress)
    }

    /// `max_copies` does not count the register on which the shots begin.
    pub(super) fn sample_within(
        &mut self,
        max_copies: usize,
        program: &Program,
        parameters: &[f64],
        num_shots: usize,
        progress: Progress,
    ) -> Result<Vec<u8>> {
        ensure!(u32::try_from(num_shots).is_ok(), "{num_shots} shots exceed the limit of {} in one call.", u32::MAX);
        self.require_fit(program, parameters, progress)?;
        let lists = memory::filled(0, num_shots.saturating_mul(program.num_bits))
            .and_then(|rows| Ok((rows, memory::collect(0..num_shots as u32)?, memory::filled(0, num_shots)?)));
        let (rows, shots, scratch) =
            if self.deployment().distributed { crate::sim::ranks::agree(lists) } else { lists }?;
        if rows.is_empty() {
            return Ok(rows);
        }
        let basis_state = self.as_basis_state()?;
        let origin = Rc::new(Restart { basis_state, frame: Frame::new(program, false), num_draws: 0 });
        let mut sampler = Sampler {
            program,
            parameters,
            progress,
            key: self.random.amplitude_seed(1),
            rows,
            shots,
            scratch,
            num_finished: 0,
            spares: Vec::new(),
            copies_left: max_copies,
            postponed: vec![Postponed { origin, places: 0..num_shots, num_bound_draws: 0 }],
        };
        match basis_state.filter(|_| self.recording.is_none()) {
            // It can be made again exactly, so the shots may use the register itself.
            Some(basis_state) => self.queueing(|register| {
                let result = sampler.run_all(register, None);
                result.and(register.init_classical(basis_state))
            })?,
            None => self.queueing(|register| sampler.run_all(&mut register.working_copy()?, Some(register)))?,
        }
        Ok(sampler.rows)
    }

    /// The index of the basis state that this is exactly, phase included.
    fn as_basis_state(&mut self) -> Result<Option<i64>> {
        let qubits: Vec<i32> = (0..self.num_qubits() as i32).collect();
        let mut index = 0;
        for group in qubits.chunks(QUBITS_PER_LOOK) {
            let probabilities = self.probabilities(group)?;
            let mut possible = (0_i64..).zip(probabilities).filter(|&(_, probability)| probability != 0.0);
            let (Some((outcome, 1.0)), None) = (possible.next(), possible.next()) else { return Ok(None) };
            index |= outcome << group[0];
        }
        let is_exact = if self.is_density() { self.purity()? == 1.0 } else { self.amplitude(index)? == Amp::ONE };
        Ok(is_exact.then_some(index))
    }

    fn working_copy(&mut self) -> Result<Self> {
        let mut copy = self.duplicate()?;
        copy.set_fusion(Some(Fusion::On));
        copy.random = self.random.clone();
        Ok(copy)
    }
}

/// Where shots can start again: the program's start, or the last time that all qubits were reset.
struct Restart {
    /// None for the state that the caller gave.
    basis_state: Option<i64>,
    frame: Frame,
    num_draws: u64,
}

struct Postponed {
    origin: Rc<Restart>,
    places: Range<usize>,
    /// Its shots were chosen by the outcomes of so many draws, which must therefore be taken again.
    num_bound_draws: u64,
}

/// Shots that have agreed so far.
#[derive(Clone)]
struct ShotGroup {
    /// Part of [`Sampler::shots`].
    places: Range<usize>,
    frame: Frame,
    num_draws: u64,
    num_bound_draws: u64,
    origin: Rc<Restart>,
}

struct Sampler<'a> {
    program: &'a Program,
    parameters: &'a [f64],
    progress: Progress<'a>,
    key: u64,
    rows: Vec<u8>,
    /// The shots' numbers, in an order that keeps each group together, and a word of scratch for each.
    shots: Vec<u32>,
    scratch: Vec<u64>,
    num_finished: usize,
    spares: Vec<Register>,
    copies_left: usize,
    postponed: Vec<Postponed>,
}

impl Sampler<'_> {
    /// `register` begins in the state that the caller gave.
    fn run_all(&mut self, register: &mut Register, mut given: Option<&mut Register>) -> Result<()> {
        let mut is_fresh = true;
        while let Some(Postponed { origin, places, num_bound_draws }) = self.postponed.pop() {
            match (origin.basis_state, given.as_deref_mut()) {
                _ if std::mem::take(&mut is_fresh) => {}
                (Some(index), _) => register.init_classical(index)?,
                (None, given) => register.copy_from(given.expect("a state that cannot be made again is kept"))?,
            }
            let (frame, num_draws) = (origin.frame.clone(), origin.num_draws);
            self.run(register, ShotGroup { places, frame, num_draws, num_bound_draws, origin })?;
        }
        Ok(())
    }

    fn run(&mut self, register: &mut Register, mut group: ShotGroup) -> Result<()> {
        let program = self.program;
        loop {
            let (finished, running, all) =
                (self.num_finished as f64, group.places.len() as f64, self.shots.len() as f64);
            // Shots that are still together have the least of their work behind them.
            let weight = if running == all { 1.0 } else { 0.0 };
            let report = &mut |steps| (self.progress)(finished / all + weight * program.fraction_after(steps));
            let mut machine = Machine::new(program, self.parameters, Some(register), report);
            match group.frame.advance(program, &mut machine)? {
                Event::End => {
                    report(group.frame.steps)?;
                    self.write_out(register, &mut group)?;
                    self.num_finished += group.places.len();
                    return (self.progress)(self.num_finished as f64 / all);
                }
                Event::Collapse(_) if group.frame.reset == lowest(program.num_qubits as u32) => {
                    self.write_out(register, &mut group)?;
                    group.frame.written_out();
                    register.init_classical(0)?;
                    let (frame, num_draws) = (group.frame.clone(), group.num_draws);
                    group.origin = Rc::new(Restart { basis_state: Some(0), frame, num_draws });
                }
                Event::Collapse(qubit) if register.is_density() && !group.frame.awaits(qubit) => {
                    register.discard(&mut group.frame, qubit)?;
                }
                Event::Channel(channel, qubits) if register.is_density() => register.mix(&qubits, channel)?,
                event if self.is_quicker_alone(register, &group, &event) => {
                    return self.finish_alone(register, &group, &event);
                }
                event => self.divide(register, &mut group, &event)?,
            }
        }
    }

    fn is_quicker_alone(&self, register: &Register, group: &ShotGroup, event: &Event) -> bool {
        group.num_draws >= group.num_bound_draws
            && group.frame.ends_classically(self.program, event)
            && group.places.len() as u64 * AMPS_PER_CLASSICAL_SHOT <= register.dimensions().num_amps()
    }

    /// Draws a basis state for each shot, and runs the program's classical end on that.
    fn finish_alone(&mut self, register: &mut Register, group: &ShotGroup, event: &Event) -> Result<()> {
        let (program, states) = (self.program, &mut self.scratch[group.places.clone()]);
        register.sample(&(0..program.num_qubits as u8).collect(), states)?;
        let mut starts = memory::collect(states.iter().copied().zip(self.shots[group.places.clone()].iter().copied()))?;
        starts.sort_unstable();
        let (mut frame, mut shared_start) = (group.frame.clone(), None);
        for (basis_state, shot) in starts {
            let row = &mut self.rows[shot as usize * program.num_bits..][..program.num_bits];
            if shared_start != Some(basis_state) {
                let fraction = self.num_finished as f64 / self.shots.len() as f64;
                let report = &mut |_| (self.progress)(fraction);
                report(0)?;
                let machine = &mut Machine { basis_state, ..Machine::new(program, self.parameters, None, report) };
                let mut num_draws = group.num_draws;
                let draw = || Draws::next(self.key, &mut num_draws).of(shot);
                frame = group.frame.clone();
                let is_shared = frame.finish_classically(program, machine, event.clone(), draw, row)?;
                shared_start = is_shared.then_some(basis_state);
            }
            for (value, source) in row.iter_mut().zip(&frame.bits) {
                if let Bit::Known(known) = *source {
                    *value = known.into();
                }
            }
            self.num_finished += 1;
        }
        (self.progress)(self.num_finished as f64 / self.shots.len() as f64)
    }

    /// Runs to the end all shots but those with the commonest outcome of `event`, which `group` is left with.
    fn divide(&mut self, register: &mut Register, group: &mut ShotGroup, event: &Event) -> Result<()> {
        let weights = self.draw_outcomes(register, group, event)?;
        let mut parts = self.sort_by_outcome(group.places.clone());
        parts.sort_by_key(|(_, places)| places.len());
        let (outcome, places) = parts.pop().expect("a group has a shot");
        for (outcome, places) in parts {
            let Some(mut copy) = self.copy_of(register)? else {
                let part = Postponed { origin: group.origin.clone(), places, num_bound_draws: group.num_draws };
                memory::push(&mut self.postponed, part)?;
                continue;
            };
            let mut part = ShotGroup { places, ..group.clone() };
            settle(&mut copy, &mut part.frame, event, outcome, &weights)?;
            self.run(&mut copy, part)?;
            self.spares.push(copy);
        }
        group.places = places;
        settle(register, &mut group.frame, event, outcome, &weights)
    }

    /// Leaves each shot's outcome in its scratch. Returns the outcomes' weights, if it had to read them.
    fn draw_outcomes(&mut self, register: &mut Register, group: &mut ShotGroup, event: &Event) -> Result<Vec<f64>> {
        let draws = Draws::next(self.key, &mut group.num_draws);
        let (shots, outcomes) = (&self.shots[group.places.clone()], &mut self.scratch[group.places.clone()]);
        let mut fill = |outcome_of: &dyn Fn(u32) -> Option<usize>| {
            shots
                .iter()
                .zip(outcomes.iter_mut())
                .all(|(&shot, to)| outcome_of(shot).map(|value| *to = value as u64).is_some())
        };
        let mut weights = Vec::new();
        match *event {
            Event::Collapse(qubit) => {
                weights = register.probabilities(&[qubit.into()])?;
                require_drawable(&weights)?;
                fill(&|shot| pick(weights.iter().copied(), draws.of(shot) * (weights[0] + weights[1])));
            }
            Event::Channel(channel, ref qubits) => {
                if !fill(&|shot| channel.pick_unseen(draws.of(shot))) {
                    weights = channel.weights(register, qubits)?;
                    fill(&|shot| Some(channel.pick(draws.of(shot), &weights)));
                }
            }
            Event::Misread(number) => _ = fill(&|shot| Some(group.frame.misreading(number, draws.of(shot)))),
            Event::Recall(bit) => {
                fill(&|shot| Some(self.rows[shot as usize * self.program.num_bits + bit as usize].into()));
            }
            Event::End => {}
        }
        Ok(weights)
    }

    /// Each outcome that was drawn, with the places that its shots now have.
    fn sort_by_outcome(&mut self, places: Range<usize>) -> Vec<(usize, Range<usize>)> {
        let (shots, keys) = (&mut self.shots[places.clone()], &mut self.scratch[places.clone()]);
        if keys.iter().all(|&outcome| outcome == keys[0]) {
            return vec![(keys[0] as usize, places)];
        }
        keys.iter_mut().zip(&*shots).for_each(|(key, &shot)| *key = *key << 32 | u64::from(shot));
        // By outcome alone, which takes linear time when there are few.
        keys.sort_unstable_by_key(|key| key >> 32);
        shots.iter_mut().zip(&*keys).for_each(|(shot, &key)| *shot = key as u32);
        let parts = keys.chunk_by(|a, b| a >> 32 == b >> 32).scan(places.start, |end, part| {
            *end += part.len();
            Some(((part[0] >> 32) as usize, *end - part.len()..*end))
        });
        parts.collect()
    }

    fn copy_of(&mut self, register: &mut Register) -> Result<Option<Register>> {
        if let Some(mut spare) = self.spares.pop() {
            return spare.copy_from(register).map(|()| Some(spare));
        }
        let Some(left) = self.copies_left.checked_sub(1) else { return Ok(None) };
        let copy = match register.working_copy() {
            Err(Error::OutOfMemory { .. }) => None,
            copy => Some(copy?),
        };
        self.copies_left = if copy.is_some() { left } else { 0 };
        Ok(copy)
    }

    /// Writes the rows of a group whose state is of no further use, so that one sample can settle all waiting bits.
    fn write_out(&mut self, register: &mut Register, group: &mut ShotGroup) -> Result<()> {
        let awaited = group.frame.bits.iter().fold(0, |qubits, &source| match source {
            Bit::Waiting(qubit) => qubits | bit(qubit),
            _ => qubits,
        });
        let outcomes = &mut self.scratch[group.places.clone()];
        if awaited != 0 {
            register.sample(&members(awaited).collect::<Qubits>(), outcomes)?;
        }
        let draws: Vec<Draws> =
            (0..group.frame.misreadings.len()).map(|_| Draws::next(self.key, &mut group.num_draws)).collect();
        let num_bits = self.program.num_bits;
        for (&shot, &outcome) in self.shots[group.places.clone()].iter().zip(&*outcomes) {
            let row = &mut self.rows[shot as usize * num_bits..][..num_bits];
            for (value, &source) in row.iter_mut().zip(&group.frame.bits) {
                match source {
                    Bit::Known(known) => *value = known.into(),
                    Bit::Waiting(qubit) => *value = (outcome >> (awaited & (bit(qubit) - 1)).count_ones() & 1) as u8,
                    Bit::Own => {}
                }
            }
            for (readout, draws) in group.frame.misreadings.iter().zip(&draws) {
                let record = readout.record(|bit| row[bit] == 1, draws.of(shot));
                (0..).zip(&readout.bits).for_each(|(place, &bit)| row[bit as usize] = (record >> place & 1) as u8);
            }
        }
        Ok(())
    }
}

fn settle(register: &mut Register, frame: &mut Frame, event: &Event, outcome: usize, weights: &[f64]) -> Result<()> {
    match *event {
        Event::Collapse(qubit) => {
            register.collapse_qubit(qubit.into(), outcome == 1, weights[outcome])?;
            register.note_collapse(frame, qubit, outcome == 1)?;
        }
        Event::Channel(channel, ref qubits) => {
            channel.apply_branch(register, qubits, outcome, weights.get(outcome).copied())?
        }
        Event::Misread(number) => frame.misread(number, outcome),
        Event::Recall(bit) => frame.recall(bit, outcome == 1),
        Event::End => {}
    }
    Ok(())
}

/// One draw for every shot. Each is an output of SplitMix64, from a seed that is itself one.
struct Draws(u64);

impl Draws {
    fn next(key: u64, num_draws: &mut u64) -> Self {
        *num_draws += 1;
        Self(split_mix(key, *num_draws))
    }

    /// From [0, 1).
    fn of(&self, shot: u32) -> f64 {
        (split_mix(self.0, shot.into()) >> 11) as f64 * (f64::EPSILON / 2.0)
    }
}

fn split_mix(seed: u64, number: u64) -> u64 {
    let word = seed.wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
