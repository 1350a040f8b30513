//! One shot, and what every run begins and ends with.

use super::frame::{Bit, Event, Frame};
use super::gates::Machine;
use super::{Channel, Instruction, Program};
use crate::error::Result;
use crate::sim::{Fusion, Gate, Register};
use crate::{ensure, invalid};

/// Hears what fraction of a run is done. An error stops the run, and is returned. Ranks must agree on stopping.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> Result<()>;

impl Register {
    /// Runs one shot on the present state, and returns a 0 or a 1 for each of the program's bits. A state vector takes
    /// one Kraus operator of each channel. If the run fails part-way or is stopped, the register is lost.
    pub fn run(&mut self, program: &Program, parameters: &[f64], progress: Progress) -> Result<Vec<u8>> {
        self.require_fit(program, parameters, progress)?;
        if program.count(|instruction| matches!(instruction, Instruction::Measure { .. } | Instruction::Reset(_))) > 0 {
            self.begin_change("a measurement")?;
        } else if program.count(|instruction| matches!(instruction, Instruction::Channel(..))) > 0 {
            self.begin_change("a channel")?;
        }
        self.queueing(|register| register.run_shot(program, parameters, progress).map_err(|error| register.lose(error)))
    }

    fn run_shot(&mut self, program: &Program, parameters: &[f64], progress: Progress) -> Result<Vec<u8>> {
        let mut frame = Frame::new(program, true);
        let report = &mut |steps| progress(program.fraction_after(steps));
        loop {
            let mut machine = Machine::new(program, parameters, Some(self), report);
            match frame.advance(program, &mut machine)? {
                Event::Collapse(qubit) if self.is_density() && !frame.awaits(qubit) => {
                    self.discard(&mut frame, qubit)?
                }
                Event::Collapse(qubit) => {
                    let outcome = self.measure(qubit.into())?.outcome == 1;
                    self.note_collapse(&mut frame, qubit, outcome)?;
                    report(frame.steps)?;
                }
                Event::Channel(channel, qubits) if self.is_density() => self.mix(&qubits, channel)?,
                Event::Channel(channel, qubits) => self.draw_from(&qubits, channel)?,
                Event::Misread(number) => frame.misread(number, frame.misreading(number, self.random.uniform())),
                Event::Recall(_) => unreachable!("one shot knows its bits"),
                Event::End => {
                    report(frame.steps)?;
                    return Ok(frame.bits.iter().map(|&bit| u8::from(bit == Bit::Known(true))).collect());
                }
            }
        }
    }

    /// Makes every refusal that can be made before the state changes.
    pub(super) fn require_fit(&self, program: &Program, parameters: &[f64], progress: Progress) -> Result<()> {
        self.require_intact()?;
        let (needed, held) = (program.num_qubits, self.num_qubits());
        ensure!(needed <= held as usize, "The program has {needed} qubits, but the Qureg has only {held}.");
        let (wanted, given) = (program.num_parameters, parameters.len());
        ensure!(wanted == given, "The program has {wanted} parameters, but {given} were given.");
        if let Some((number, value)) = parameters.iter().enumerate().find(|(_, value)| !value.is_finite()) {
            return Err(invalid!("Invalid parameter {number} ({value}): it must be a finite number."));
        }
        program.rehearse(parameters, progress)
    }

    /// Runs `body` with gates queued, since no one can see the state meanwhile.
    pub(super) fn queueing<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let fusion = self.fusion();
        self.set_fusion(Some(Fusion::On));
        let result = body(self);
        self.set_fusion(fusion);
        let settled = self.end_call();
        result.and_then(|value| settled.map(|()| value))
    }

    pub(super) fn note_collapse(&mut self, frame: &mut Frame, qubit: u8, outcome: bool) -> Result<()> {
        if frame.collapsed(qubit, outcome) && outcome { self.apply(Gate::x(i32::from(qubit))) } else { Ok(()) }
    }

    /// A density matrix takes an outcome that no one reads as a channel, with no draw.
    pub(super) fn discard(&mut self, frame: &mut Frame, qubit: u8) -> Result<()> {
        match frame.collapsed(qubit, false) {
            true => self.mix(&[qubit.into()], &Channel::damping(1.0)?),
            false => self.dephase(qubit.into(), 0.5),
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        parameters: &'a [f64],
        register: Option<&'a mut Register>,
        report: &'a mut dyn FnMut(u64) -> Result<()>,
    ) -> Self {
        Self { program, parameters, register, basis_state: 0, report, steps: 0, is_fault: false }
    }
}

impl Program {
    pub(super) fn fraction_after(&self, steps: u64) -> f64 {
        (steps as f64 / self.num_steps.max(1) as f64).min(1.0)
    }

    /// Runs the classical part alone, up to the first thing that depends on an outcome, to find its faults early.
    fn rehearse(&self, parameters: &[f64], progress: Progress) -> Result<()> {
        if !self.can_fail {
            return Ok(());
        }
        let (mut frame, report) = (Frame::new(self, false), &mut |_| progress(0.0));
        loop {
            match frame.advance(self, &mut Machine::new(self, parameters, None, report))? {
                Event::Channel(..) => {}
                // Bits that wait for the qubit stay unknown.
                Event::Collapse(qubit) => frame.forget(qubit),
                Event::Misread(_) | Event::Recall(_) | Event::End => return Ok(()),
            }
        }
    }
}
