//! Cuts a recorded circuit into the few layers that the adjoint method stops at.
//!
//! The state ψ and its image λ = Hψ are the two halves of one state, told apart by an extra qubit e. Where a gate with
//! generator G has just acted, its derivative is 2·Re⟨λ|G|ψ⟩ = Re⟨X_e Z_e ⊗ G⟩. With U·G·U† in place of G the same
//! holds after a later gate U. So one read of the pair serves every gate whose generator stays short when it is
//! carried to that point, and those gates are then undone together.

use super::inverse::inverse;
use super::recording::Entry;
use super::strings::{Sum, as_strings, projected, times};
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{Pattern, bit};
use crate::sim::Generator;
use crate::sim::pauli::{adjoint, product, unit};
use std::collections::VecDeque;

/// A projector on c qubits is 2^c Pauli strings. With more controls than this, two extra reads are cheaper.
const MAX_EXPANDED_CONTROLS: u32 = 4;
/// A generator that would grow past this many strings waits for the next layer.
const MAX_STRINGS: usize = 12;
/// These bound the search, so that its time is linear in the length of the circuit.
const MAX_LAYER: usize = 1024;
const MAX_WAITING: usize = 512;
/// The most memory that the gates being searched may take.
const MAX_BYTES: usize = 2 << 20;

/// Work on the pair, in order.
#[derive(Clone)]
pub enum BackwardStep {
    /// The real part of each sum's expectation is added to the derivative by one angle.
    Read(Vec<(usize, Sum)>),
    Apply(Vec<Op>),
    /// Undoes this wide gate.
    UndoWide(usize),
    /// ψ should now be the state that the recording was anchored to.
    Check,
    /// No read follows, so only ψ matters from here on.
    DoneReading,
}

impl BackwardStep {
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Read(sums) => sums.iter().map(|read| size_of_val(read) + size_of_val(&read.1[..])).sum(),
                Self::Apply(ops) => ops.iter().map(Op::bytes).sum(),
                _ => 0,
            }
    }
}

/// A gate on the pair's qubits.
#[derive(Clone)]
struct PairedGate {
    op: Op,
    is_unitary: bool,
    moved: u64,
    touched: u64,
    angle: Option<(usize, Sum)>,
    /// None unless a generator can be carried through the gate.
    strings: Option<Sum>,
}

/// The steps that go back through a recording. They are made as they are asked for, in bounded memory.
#[derive(Clone)]
pub struct Schedule<'a> {
    /// Those not yet looked at.
    entries: &'a [Entry],
    /// How many entries come before the check.
    check_at: Option<usize>,
    num_unread: usize,
    /// Those being searched, the latest first.
    gates: VecDeque<PairedGate>,
    gate_bytes: usize,
    steps: VecDeque<BackwardStep>,
    extra: u8,
    /// The most gates that may change one generator.
    patience: usize,
}

impl Iterator for Schedule<'_> {
    type Item = BackwardStep;

    fn next(&mut self) -> Option<BackwardStep> {
        while self.steps.is_empty() {
            if self.check_at.take_if(|at| *at == self.entries.len()).is_some() {
                self.finish_with([BackwardStep::Check]);
            } else if self.gates.len() == MAX_LAYER + MAX_WAITING || self.gate_bytes > MAX_BYTES {
                self.cut();
            } else if let Some(entry) = self.entries.split_off_last() {
                self.push(entry);
            } else if self.gates.is_empty() {
                return None;
            } else {
                self.cut();
            }
        }
        self.steps.pop_front()
    }
}

impl<'a> Schedule<'a> {
    /// For a pair of `num_qubits` + 1 qubits, of which e is `extra`.
    pub fn new(entries: &'a [Entry], check_at: Option<usize>, num_qubits: u32, extra: u8) -> Self {
        let num_unread = entries.iter().filter(|entry| entry.has_angle()).count();
        // A gate that a generator is carried through costs about as much as reading a few hundred amplitudes.
        let patience = 1 << num_qubits.saturating_sub(8).clamp(3, 8);
        let (gates, steps) = Default::default();
        Self { entries, check_at, num_unread, gates, gate_bytes: 0, steps, extra, patience }
    }

    fn push(&mut self, entry: &Entry) {
        let (op, is_unitary, angle) = match entry {
            Entry::Narrow { op, is_unitary, angle } => (op, *is_unitary, angle),
            Entry::Wide(number) => return self.finish_with([BackwardStep::UndoWide(*number)]),
        };
        let extra = self.extra;
        let make_room = |qubit| qubit + u8::from(qubit >= extra);
        let angle = angle.as_ref().and_then(|(number, Generator { controls, terms })| {
            let controls = controls.relabelled(make_room);
            let terms: Sum = terms.iter().map(|term| term.relabelled(make_room)).collect();
            if controls.mask.count_ones() <= MAX_EXPANDED_CONTROLS {
                return Some((*number, projected(controls, &terms)));
            }
            self.finish_with(terms.iter().flat_map(|term| read_projected(*number, controls, term, bit(extra))));
            self.num_unread -= 1;
            None
        });
        let op = op.clone().relabelled(make_room);
        let strings = as_strings(&op).filter(|_| is_unitary);
        self.gate_bytes += op.bytes();
        self.gates.push_back(PairedGate { moved: op.moved(), touched: op.touched(), op, is_unitary, angle, strings });
    }

    fn finish_with(&mut self, steps: impl IntoIterator<Item = BackwardStep>) {
        while !self.gates.is_empty() {
            self.cut();
        }
        self.steps.extend(steps);
    }

    /// Takes one layer off the end of the circuit.
    fn cut(&mut self) {
        let (mut layer, mut reads) = (Vec::<PairedGate>::new(), Vec::new());
        let (mut waiting, mut moved, mut touched, extra) = (0, 0, 0, bit(self.extra));
        while waiting < self.gates.len().min(MAX_WAITING) && layer.len() < MAX_LAYER {
            let gate = &self.gates[waiting];
            let free = gate.moved & touched == 0 && gate.touched & moved == 0;
            let joins = free
                && gate.angle.as_ref().is_none_or(|(number, generator)| {
                    let tagged = |term: PauliTerm| PauliTerm { x: term.x | extra, z: term.z | extra, ..term };
                    let carried = carry(generator.clone(), &layer, self.patience);
                    carried.map(|sum| reads.push((*number, sum.into_iter().map(tagged).collect()))).is_some()
                });
            if joins {
                layer.extend(self.gates.remove(waiting));
            } else {
                (waiting, moved, touched) = (waiting + 1, moved | gate.moved, touched | gate.touched);
            }
        }
        self.num_unread -= reads.len();
        self.steps.extend((!reads.is_empty()).then_some(BackwardStep::Read(reads)));
        self.steps.extend((self.num_unread == 0).then_some(BackwardStep::DoneReading));
        let mut undoing = Vec::with_capacity(layer.len());
        for PairedGate { op, is_unitary, .. } in layer {
            self.gate_bytes -= op.bytes();
            if is_unitary {
                undoing.push(op.transposed().conjugated());
            } else {
                // ψ goes back by the inverse and λ by the adjoint, which here are not quite the same.
                let on_half = |value| Pattern { mask: op.controls.mask | extra, value: op.controls.value | value };
                undoing.push(Op { controls: on_half(0), action: inverse(&op.action) });
                undoing.push(Op { controls: on_half(extra), ..op }.transposed().conjugated());
            }
        }
        self.steps.push_back(BackwardStep::Apply(undoing));
    }
}

/// A generator as seen from after `layer`, whose latest gate is first.
fn carry(mut generator: Sum, layer: &[PairedGate], mut patience: usize) -> Option<Sum> {
    let masks = |sum: &Sum| sum.iter().fold((0, 0), |(x, z), term| (x | term.x, z | term.z));
    let (mut x, mut z) = masks(&generator);
    for gate in layer.iter().rev() {
        if x & gate.touched == 0 && z & gate.moved == 0 {
            continue;
        }
        patience = patience.checked_sub(1)?;
        let strings = gate.strings.as_ref()?;
        generator = times(&times(strings, &generator), &strings.iter().map(adjoint).collect::<Sum>());
        if generator.len() > MAX_STRINGS {
            return None;
        }
        (x, z) = masks(&generator);
    }
    Some(generator)
}

/// Reads 2·Re⟨λ|projector · term|ψ⟩ as the change in ⟨X_e⟩ when the term acts on ψ with one sign and then the other.
fn read_projected(angle: usize, controls: Pattern, term: &PauliTerm, extra: u64) -> Vec<BackwardStep> {
    let (size, direction) = term.coefficient.to_polar();
    let unitary = PauliTerm { coefficient: C64::cis(direction), ..*term };
    let controls = Pattern { mask: controls.mask | extra, ..controls };
    let apply = |term| BackwardStep::Apply(vec![Op { controls, action: Action::Pauli { identity: ZERO, term } }]);
    let read =
        |weight: f64| BackwardStep::Read(vec![(angle, vec![PauliTerm { x: extra, z: 0, coefficient: weight.into() }])]);
    let negation = PauliTerm { coefficient: -ONE, ..unit(0, 0) };
    let undo = adjoint(&product(&negation, &unitary));
    vec![apply(unitary), read(size / 2.0), apply(negation), read(-size / 2.0), apply(undo)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_of_rotations_and_cnots_takes_one_read() {
        const QUBITS: u8 = 28;
        let (mut entries, mut angles) = (Vec::new(), 0..);
        for range in 1..=3 {
            for (qubit, x) in (0..QUBITS).flat_map(|qubit| [0, 1, 0].map(|x| (qubit, x))) {
                let string = unit(x << qubit, bit(qubit));
                let scaled = |factor: f64| PauliTerm { coefficient: string.coefficient * C64::I * factor, ..string };
                let op = Action::Pauli { identity: 0.6.into(), term: scaled(-0.8) }.into();
                let generator = Generator { controls: Pattern::ANY, terms: [scaled(-0.5)].into_iter().collect() };
                entries.push(Entry::Narrow {
                    op,
                    is_unitary: true,
                    angle: angles.next().map(|number| (number, generator)),
                });
            }
            entries.extend((0..QUBITS).map(|qubit| {
                let action = Action::Pauli { identity: ZERO, term: unit(bit((qubit + range) % QUBITS), 0) };
                Entry::Narrow { op: Op { controls: Pattern::ones(bit(qubit)), action }, is_unitary: true, angle: None }
            }));
        }
        let steps = Schedule::new(&entries, None, QUBITS.into(), QUBITS);
        let steps: Vec<_> = steps.take_while(|step| !matches!(step, BackwardStep::DoneReading)).collect();
        let reads =
            steps.iter().filter_map(|step| if let BackwardStep::Read(sums) = step { Some(sums.len()) } else { None });
        assert_eq!((reads.clone().count(), reads.sum::<usize>(), steps.len()), (3, 252, 5));
    }
}
