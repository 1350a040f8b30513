//! Follows the qubits that are entangled with no other, so that their gates need no sweep.
//!
//! The state is `scale` · (each separate qubit's two amplitudes) ⊗ (the rest). The stored state is the rest, with each
//! separate qubit at a plain 0 or 1. A qubit *joins* when a gate would entangle it: a gate of its own then takes it from
//! that 0 or 1 to its amplitudes. Ranks store a separate qubit as |0⟩ + |1⟩ instead, so that this gate is a diagonal.

use super::matrix::{Matrix2, element};
use crate::op::{Action, Op, PauliTerm, Targets};
use crate::precision::{C64, ONE, Real, ZERO, quotient, widen_real};
use crate::qubits::{Pattern, bit, deposit, lowest, members};
use smallvec::SmallVec;

/// A gate's elements are known to about this share of their size.
const EPSILON: f64 = widen_real(Real::EPSILON);
/// An amplitude within this many standard deviations of its rounding error from zero is zero.
const DEVIATIONS: f64 = 8.0;
/// Two results of one gate are equal if they differ by this share of the numbers that were added to make them.
const AGREEMENT: f64 = 8.0 * f64::EPSILON;
/// The widest gate that is multiplied out, to see whether it leaves its qubits separate.
const MAX_TARGETS: u32 = 3;

#[derive(Clone, Copy, Debug)]
struct Qubit {
    amps: [C64; 2],
    /// The variance of each amplitude's rounding error. A small amplitude that no subtraction made has a small error.
    variances: [f64; 2],
}

impl Qubit {
    fn exact(amps: [C64; 2]) -> Self {
        Self { amps, variances: [0.0; 2] }
    }

    fn apply(&mut self, matrix: &Matrix2) {
        let [x, y] = self.amps;
        let [of_x, of_y] = [0, 1].map(|i| self.variances[i] + EPSILON * EPSILON * self.amps[i].norm_sqr());
        self.amps = [0, 2].map(|row| matrix[row] * x + matrix[row + 1] * y);
        self.variances = [0, 2].map(|row| matrix[row].norm_sqr() * of_x + matrix[row + 1].norm_sqr() * of_y);
    }

    /// Divides the amplitudes by a power of two, which it gives, so that gates which are not unitary leave them in range.
    fn rebalance(&mut self) -> f64 {
        let size = self.amps[0].l1_norm() + self.amps[1].l1_norm();
        if (0.5..3.0).contains(&size) || !size.is_normal() {
            return 1.0;
        }
        let factor = size.log2().floor().exp2();
        self.amps = self.amps.map(|amp| amp / factor);
        self.variances = self.variances.map(|variance| variance / factor / factor);
        factor
    }

    /// Its value, if it is certain. What rounding left of the other amplitude is dropped.
    fn value(&mut self) -> Option<bool> {
        let is_zero = |i: usize| {
            let (size, limit) = (self.amps[i].norm_sqr(), DEVIATIONS * DEVIATIONS * self.variances[i]);
            self.amps[i] == ZERO || size < limit && limit < EPSILON * self.amps[1 - i].norm_sqr()
        };
        let zero = (0..2).find(|&i| is_zero(i))?;
        // A relative error in the one that is left is a factor on the whole state, which can decide nothing.
        (self.amps[zero], self.variances) = (ZERO, [0.0; 2]);
        Some(zero == 0)
    }
}

#[derive(Clone, Debug)]
pub struct Separate {
    /// The separate qubits, and the value at which each is stored.
    pub stored: Pattern,
    pub scale: C64,
    qubits: Vec<Qubit>,
    is_stored_as_ones: bool,
}

impl Separate {
    /// No qubit is separate.
    pub fn none(num_qubits: u32) -> Self {
        let qubits = vec![Qubit::exact([ONE, ZERO]); num_qubits as usize];
        Self { stored: Pattern::ANY, scale: ONE, qubits, is_stored_as_ones: false }
    }

    /// A basis state, stored as that of the same `index`.
    pub fn basis_state(num_qubits: u32, index: u64) -> Self {
        let mut separate = Self::none(num_qubits);
        separate.project(Pattern { mask: lowest(num_qubits), value: index });
        separate
    }

    /// Every amplitude is `value`. It is stored as |0…0⟩.
    pub fn uniform(num_qubits: u32, value: C64) -> Self {
        let qubits = vec![Qubit::exact([ONE; 2]); num_qubits as usize];
        Self { stored: Pattern { mask: lowest(num_qubits), value: 0 }, scale: value, qubits, is_stored_as_ones: false }
    }

    /// The same state, with every separate qubit stored as |0⟩ + |1⟩.
    pub fn stored_as_ones(self) -> Self {
        Self { is_stored_as_ones: true, ..self }
    }

    pub fn amps(&self, qubit: u8) -> [C64; 2] {
        self.qubits[usize::from(qubit)].amps
    }

    /// The product of the amplitudes that some separate `qubits` have at `index`.
    pub fn factor(&self, qubits: u64, index: u64) -> C64 {
        members(qubits).map(|qubit| self.amps(qubit)[(index >> qubit & 1) as usize]).product()
    }

    /// ⟨X^x Z^z⟩ over the separate qubits.
    pub fn expectation(&self, term: &PauliTerm) -> C64 {
        let on = |qubit| {
            let (amps, image) = (self.amps(qubit), self.pauli_image(qubit, term));
            amps[0].conj() * image[0] + amps[1].conj() * image[1]
        };
        members(self.stored.mask).map(on).product()
    }

    /// Keeps only the amplitudes that match `outcome`, whose qubits are separate from then on.
    pub fn project(&mut self, outcome: Pattern) {
        self.scale *= self.factor(outcome.mask & self.stored.mask, outcome.value);
        self.stored = self.stored.and(outcome.without(self.stored.mask));
        for qubit in members(outcome.mask) {
            let amps = if outcome.value & bit(qubit) == 0 { [ONE, ZERO] } else { [ZERO, ONE] };
            self.qubits[usize::from(qubit)] = Qubit::exact(amps);
        }
    }

    /// Takes in as much of `op` as needs no sweep, and gives the rest. That may still name separate qubits.
    pub fn absorb(&mut self, op: Op) -> Option<Op> {
        let (touched, separate) = (op.touched(), self.stored.mask);
        if touched == 0 {
            self.scale *= element(&op, 0, 0);
            return None;
        }
        if touched & separate == 0 {
            return Some(op);
        }
        if touched.is_power_of_two() {
            let across = |row, column| if op.moved() == 0 { ZERO } else { element(&op, row, column) };
            let matrix = [element(&op, 0, 0), across(0, touched), across(touched, 0), element(&op, touched, touched)];
            let qubit = &mut self.qubits[touched.ilog2() as usize];
            qubit.apply(&matrix);
            self.scale *= qubit.rebalance();
            return None;
        }
        let certain = self.certain(touched & separate & !op.moved());
        if certain.mask != 0 {
            return self.absorb(op.given(certain)?);
        }
        let (controls, targets) = (op.controls, touched & !op.controls.mask);
        match op.action {
            Action::Swap(a, b) if controls == Pattern::ANY && targets & !separate == 0 => {
                self.qubits.swap(a.into(), b.into());
                return None;
            }
            Action::Pauli { identity, term } if targets != 0 => {
                if let Some(term) = self.shorten(term, identity == ZERO && controls == Pattern::ANY) {
                    let action = match term.x | term.z {
                        0 => Action::scaling(identity + term.coefficient),
                        _ => Action::Pauli { identity, term },
                    };
                    return self.absorb(Op { controls, action });
                }
            }
            _ => {}
        }
        if targets == 0 || targets & !separate != 0 || targets.count_ones() > MAX_TARGETS {
            return Some(op);
        }
        let image = Image::of(self, &op, targets);
        match image.eigenvalue() {
            Some(eigenvalue) => self.absorb(Op { controls, action: Action::scaling(eigenvalue) }),
            None if controls == Pattern::ANY && self.take_product(&image, targets) => None,
            None => Some(op),
        }
    }

    /// Appends what `op` does to the stored state.
    pub fn apply(&mut self, op: Op, stored_ops: &mut Vec<Op>) {
        let Some(op) = self.absorb(op) else { return };
        if let (&Action::Swap(a, b), Pattern::ANY) = (&op.action, op.controls) {
            self.qubits.swap(a.into(), b.into());
            self.stored = self.stored.relabelled(|qubit| if qubit == a || qubit == b { a ^ b ^ qubit } else { qubit });
        } else {
            self.join(op.touched(), stored_ops);
        }
        stored_ops.push(op);
    }

    /// Appends the gates that give any separate ones among `qubits` their amplitudes.
    pub fn join(&mut self, qubits: u64, stored_ops: &mut Vec<Op>) {
        for qubit in members(qubits & self.stored.mask) {
            let ([zero, one], is_stored_at_one) = (self.amps(qubit), self.stored.value & bit(qubit) != 0);
            let (here, there) = if is_stored_at_one { (one, zero) } else { (zero, one) };
            let action = if self.is_stored_as_ones {
                Action::Diagonal { targets: Targets::one(qubit), entries: [zero, one][..].into() }
            } else if there == ZERO {
                self.scale *= here;
                continue;
            } else if here == ZERO {
                self.scale *= there;
                Action::Pauli { identity: ZERO, term: PauliTerm { x: bit(qubit), z: 0, coefficient: ONE } }
            } else {
                // The column that meets only zeros makes it a multiple of a unitary, which is cheapest to apply.
                let matrix = match is_stored_at_one {
                    false => [zero, -one.conj(), one, zero.conj()],
                    true => [one.conj(), zero, -zero.conj(), one],
                };
                Action::on_one(qubit, matrix)
            };
            stored_ops.push(action.into());
        }
        self.stored = self.stored.without(qubits);
    }

    /// Multiplies the scale into a one-qubit gate of `stored_ops`, where it is free. Failing that it is an Op of its
    /// own, or unless it `must` go, it stays.
    pub fn hand_over_scale(&mut self, stored_ops: &mut Vec<Op>, must: bool) {
        let host = stored_ops.iter_mut().find_map(|op| match op {
            Op { controls: Pattern::ANY, action: Action::Dense { targets, matrix } } if targets.len() == 1 => {
                Some(matrix)
            }
            _ => None,
        });
        match host {
            _ if self.scale == ONE => {}
            Some(matrix) => matrix.iter_mut().for_each(|element| *element *= self.scale),
            None if must => stored_ops.push(Action::scaling(self.scale).into()),
            None => return,
        }
        self.scale = ONE;
    }

    /// The values of those of `qubits` that are certain.
    fn certain(&mut self, qubits: u64) -> Pattern {
        members(qubits).fold(Pattern::ANY, |known, qubit| match self.qubits[usize::from(qubit)].value() {
            Some(value) => known.and(Pattern { mask: bit(qubit), value: u64::from(value) << qubit }),
            None => known,
        })
    }

    fn pauli_image(&self, qubit: u8, term: &PauliTerm) -> [C64; 2] {
        let [zero, one] = self.amps(qubit);
        let one = if term.z & bit(qubit) != 0 { -one } else { one };
        if term.x & bit(qubit) != 0 { [one, zero] } else { [zero, one] }
    }

    /// Takes separate qubits out of a Pauli string, if it can take any. It can if they are eigenstates of their Paulis,
    /// or if the string `acts_alone`, in no sum and under no control.
    fn shorten(&mut self, whole: PauliTerm, acts_alone: bool) -> Option<PauliTerm> {
        let mut term = whole;
        for qubit in members((term.x | term.z) & self.stored.mask) {
            let (before, after) = (self.amps(qubit), self.pauli_image(qubit, &term));
            let is_eigenvalue = |&factor: &C64| {
                (0..2).all(|i| (after[i] - factor * before[i]).l1_norm() <= AGREEMENT * after[i].l1_norm())
            };
            if acts_alone {
                let state = &mut self.qubits[usize::from(qubit)];
                state.amps = after;
                state.variances.rotate_left((term.x >> qubit & 1) as usize);
            } else if let Some(eigenvalue) = [ONE, -ONE, C64::I, -C64::I].into_iter().find(is_eigenvalue) {
                term.coefficient *= eigenvalue;
            } else {
                continue;
            }
            (term.x, term.z) = (term.x & !bit(qubit), term.z & !bit(qubit));
        }
        ((term.x, term.z) != (whole.x, whole.z)).then_some(term)
    }

    /// Gives `targets` the amplitudes of `image`, if that is a product.
    fn take_product(&mut self, image: &Image, targets: u64) -> bool {
        // Through its largest amplitude, a product's slice along each qubit is that qubit's own state.
        let peak = largest(&image.after);
        let slice = |i: usize| [peak & !(1 << i), peak | 1 << i].map(|at| quotient(image.after[at], image.after[peak]));
        let slices: SmallVec<[_; 4]> = (0..targets.count_ones() as usize).map(slice).collect();
        let product = |at: usize| slices.iter().enumerate().map(|(i, slice)| slice[at >> i & 1]).product::<C64>();
        let is_product = image.agrees_with(|at| image.after[peak] * product(at));
        if is_product {
            self.scale *= image.after[peak];
            members(targets).zip(slices).for_each(|(qubit, amps)| self.qubits[usize::from(qubit)] = Qubit::exact(amps));
        }
        is_product
    }
}

type Vector<T> = SmallVec<[T; 1 << MAX_TARGETS]>;

/// The joint amplitudes of a few separate qubits, before and after a gate whose controls are met.
struct Image {
    before: Vector<C64>,
    after: Vector<C64>,
    /// The total size of the numbers that were added to make each of `after`.
    sizes: Vector<f64>,
}

impl Image {
    fn of(separate: &Separate, op: &Op, targets: u64) -> Self {
        let indices = || (0..1 << targets.count_ones()).map(|number| deposit(number, targets) | op.controls.value);
        let before: Vector<C64> = indices().map(|index| separate.factor(targets, index)).collect();
        let (mut after, mut sizes) = (Vector::new(), Vector::new());
        for row in indices() {
            let mixed = indices().zip(&before).filter(|(column, _)| (column ^ row) & !op.moved() == 0);
            let terms: Vector<C64> = mixed.map(|(column, amp)| element(op, row, column) * amp).collect();
            after.push(terms.iter().sum());
            sizes.push(terms.iter().map(C64::l1_norm).sum());
        }
        Self { before, after, sizes }
    }

    fn agrees_with(&self, amp: impl Fn(usize) -> C64) -> bool {
        (0..self.after.len()).all(|i| (self.after[i] - amp(i)).l1_norm() <= AGREEMENT * self.sizes[i])
    }

    fn eigenvalue(&self) -> Option<C64> {
        let peak = largest(&self.before);
        Some(quotient(self.after[peak], self.before[peak]))
            .filter(|factor| self.agrees_with(|i| factor * self.before[i]))
    }
}

fn largest(amps: &[C64]) -> usize {
    (0..amps.len()).max_by(|&a, &b| amps[a].l1_norm().total_cmp(&amps[b].l1_norm())).unwrap_or(0)
}
