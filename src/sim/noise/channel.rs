//! A channel as a list of Kraus operators, of which a state vector takes one.
//!
//! Operator K is drawn with probability ⟨ψ|K†K|ψ⟩, which lies between the least and the greatest eigenvalue of K†K. The
//! unit interval is first divided by those lower bounds, and the rest by what each probability has beyond its bound. So
//! a draw needs the state only if it falls in the rest, which a mixture of unitaries does not have.

use super::CHANNEL;
use crate::error::Result;
use crate::op::{Action, MAX_DENSE_TARGETS, Op, PauliTerm};
use crate::precision::{Amp, C64, Real, ZERO, narrow, widen, widen_real};
use crate::qubits::{MAX_QUBITS, Qubits, odd};
use crate::sim::operators::{self, Form, Property};
use crate::sim::pauli::{self, Paulis};
use crate::sim::{Gate, Register, Side, settings};
use crate::sys::memory;
use crate::{ensure, invalid};
use std::sync::OnceLock;

/// What rounding can make of zero, in sums of products of stored numbers.
const ROUNDING: f64 = 16.0 * widen_real(Real::EPSILON);

/// A completely positive map that preserves the trace.
pub struct Channel {
    num_qubits: usize,
    branches: Vec<Branch>,
    is_mixture: bool,
    superoperator: OnceLock<Vec<Amp>>,
}

struct Branch {
    operator: Kraus,
    /// Bounds on its probability, whatever the state.
    least: f64,
    most: f64,
}

enum Kraus {
    /// A Hermitian string on qubits 0, 1 and so on, to be scaled by the root of its probability.
    Pauli(PauliTerm),
    /// K and K†K, row-major.
    Matrix { matrix: Vec<C64>, effect: Vec<C64> },
}

impl Channel {
    /// Each error is a letter for each qubit, with its probability. What is left of 1 is the chance of no error.
    pub fn paulis(errors: &[(&str, f64)]) -> Result<Self> {
        let num_qubits = errors.first().map_or(0, |(letters, _)| letters.len());
        ensure!((1..=MAX_QUBITS).contains(&num_qubits), "A Pauli channel needs an error on 1 to 64 qubits.");
        let mut strings = memory::with_capacity(errors.len())?;
        for &(letters, p) in errors {
            let codes = letters.chars().map(Paulis::code_of).collect::<Option<Vec<_>>>();
            let codes = codes.filter(|codes| codes.len() == num_qubits).ok_or_else(|| {
                invalid!("Invalid Pauli error {letters:?}: give one of I, X, Y and Z for each of {num_qubits} qubits.")
            })?;
            strings.push((Paulis::placed(codes.into_iter().zip(0..))?, p));
        }
        Self::of_strings(num_qubits, strings)
    }

    pub(super) fn of_strings(num_qubits: usize, errors: impl IntoIterator<Item = (Paulis, f64)>) -> Result<Self> {
        let branch =
            |string: Paulis, p| Branch { operator: Kraus::Pauli(string.weighted(1.0.into())), least: p, most: p };
        let (mut branches, mut total) = (vec![branch(Paulis(0), 0.0)], 0.0);
        for (string, p) in errors {
            ensure!(p >= 0.0, "Invalid probability ({p}): an error cannot be drawn unless it is from 0 to 1.");
            memory::push(&mut branches, branch(string, p))?;
            total += p;
        }
        ensure!(
            total <= 1.0 + 1e3 * ROUNDING,
            "The probabilities of the errors add up to {total}, which is more than 1."
        );
        branches[0] = branch(Paulis(0), f64::max(1.0 - total, 0.0));
        Ok(Self::of_branches(num_qubits, branches))
    }

    /// Decay from 1 to 0 with probability `p`.
    pub fn damping(p: f64) -> Result<Self> {
        ensure!((0.0..=1.0).contains(&p), "Invalid probability ({p}): it must be from 0 to 1.");
        Self::kraus(1, &[1.0, 0.0, 0.0, (1.0 - p).sqrt(), 0.0, p.sqrt(), 0.0, 0.0].map(C64::from))
    }

    /// Row-major `matrices`, end to end. The first qubit is the lowest bit of a row or column number.
    pub fn kraus(num_qubits: usize, matrices: &[C64]) -> Result<Self> {
        ensure!(
            (1..32).contains(&num_qubits)
                && !matrices.is_empty()
                && matrices.len().is_multiple_of(1 << (2 * num_qubits)),
            "{} elements are not one or more Kraus operators on {num_qubits} qubits.",
            matrices.len()
        );
        let num_rows = 1 << num_qubits;
        let preserving = Property::TracePreserving { num_rows };
        let stored = memory::collect(matrices.iter().copied().map(narrow))?;
        if let Some(epsilon) = settings::tolerance().filter(|&epsilon| !preserving.holds(&stored, Form::Dense, epsilon))
        {
            return Err(preserving.lacking(epsilon));
        }
        memory::require(2 * size_of_val(matrices) as u128)?;
        let branches = matrices.chunks_exact(num_rows * num_rows).map(|matrix| Branch::of_matrix(matrix, num_rows));
        let channel = Self::of_branches(num_qubits, branches.collect());
        ensure!(
            !channel.branches.is_empty() && matrices.iter().all(|element| element.is_finite()),
            "The Kraus operators must be finite, and not all zero."
        );
        Ok(channel)
    }

    /// The Kraus operators of Σ conj(K) ⊗ K are the columns of a Cholesky factor of its Choi matrix, Σ vec(K)·vec(K)†.
    pub(super) fn of_superoperator(num_qubits: usize, superoperator: &[Amp]) -> Result<Self> {
        let (rows, size) = (1 << num_qubits, 1 << (2 * num_qubits));
        let mut choi = memory::collect((0..size * size).map(|index| {
            let (left, right) = (index / size, index % size);
            let (row, column) = (right / rows * rows + left / rows, right % rows * rows + left % rows);
            widen(superoperator[row * size + column])
        }))?;
        let mut matrices = Vec::new();
        for _ in 0..size {
            let diagonal = |i: usize| choi[i * size + i].re;
            let pivot = (0..size).max_by(|&a, &b| diagonal(a).total_cmp(&diagonal(b))).unwrap_or(0);
            if diagonal(pivot) <= ROUNDING {
                break;
            }
            let matrix: Vec<C64> = (0..size).map(|i| choi[i * size + pivot] / diagonal(pivot).sqrt()).collect();
            for (index, element) in choi.iter_mut().enumerate() {
                *element -= matrix[index / size] * matrix[index % size].conj();
            }
            memory::reserve(&mut matrices, size)?;
            matrices.extend(matrix);
        }
        let allowed = settings::epsilon().sqrt().max(size as f64 * ROUNDING);
        ensure!(
            !matrices.is_empty() && choi.iter().all(|element| element.norm() <= allowed),
            "The SuperOp is not completely positive, so it has no Kraus operators to draw from. Use a density matrix."
        );
        Self::kraus(num_qubits, &matrices)
    }

    fn of_branches(num_qubits: usize, mut branches: Vec<Branch>) -> Self {
        branches.retain(|branch| branch.most > 0.0);
        let is_mixture = branches.iter().all(|branch| branch.most - branch.least <= ROUNDING * branch.most);
        Self { num_qubits, branches, is_mixture, superoperator: OnceLock::new() }
    }

    pub fn num_qubits(&self) -> usize {
        self.num_qubits
    }

    /// Whether every operator is a multiple of a unitary.
    pub(super) fn is_mixture(&self) -> bool {
        self.is_mixture
    }

    pub(in crate::sim) fn is_pauli(&self) -> bool {
        self.branches.iter().all(|branch| branch.pauli().is_some())
    }

    /// The `targets` that a Pauli channel flips, for a `draw` from [0, 1).
    pub(in crate::sim) fn flipped(&self, draw: f64, targets: &[i32]) -> u64 {
        let error = self.pick_unseen(draw).and_then(|picked| self.branches[picked].pauli());
        error.map_or(0, |(term, _)| term.relabelled(|qubit| targets[qubit as usize] as u8).x)
    }

    /// The operator that a `draw` from [0, 1) picks, if that is the same for every state.
    pub(in crate::sim) fn pick_unseen(&self, mut draw: f64) -> Option<usize> {
        let picked = self.branches.iter().position(|branch| {
            draw -= branch.least;
            draw < 0.0
        });
        // Probabilities that should add up to 1 may fall just short.
        let likeliest =
            || (0..self.branches.len()).max_by(|&a, &b| self.branches[a].most.total_cmp(&self.branches[b].most));
        picked.or_else(|| self.is_mixture.then(likeliest).flatten())
    }

    /// The operator that `draw` picks for a state with these [`Self::weights`].
    pub(in crate::sim) fn pick(&self, draw: f64, weights: &[f64]) -> usize {
        if let Some(picked) = self.pick_unseen(draw).filter(|&picked| weights[picked] > 0.0) {
            return picked;
        }
        let total: f64 = weights.iter().sum();
        let certain: f64 = self.branches.iter().map(|branch| branch.least).sum();
        let beyond = weights.iter().zip(&self.branches).map(|(weight, branch)| weight / total - branch.least);
        let likeliest = || (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
        pick(beyond, draw - certain).unwrap_or_else(likeliest)
    }

    /// ‖Kψ‖² for each operator K.
    pub(in crate::sim) fn weights(&self, register: &mut Register, targets: &[i32]) -> Result<Vec<f64>> {
        let (qubits, rows) = (register.targets(targets)?, 1 << self.num_qubits);
        let effects: Vec<&[C64]> = self.branches.iter().filter_map(Branch::effect).collect();
        let weights: Vec<f64> = if effects.iter().all(|effect| is_diagonal(effect, rows)) {
            let populations = register.probabilities(targets)?;
            let weight =
                |effect: &&[C64]| effect.iter().step_by(rows + 1).zip(&populations).map(|(e, p)| e.re * p).sum();
            effects.iter().map(weight).collect()
        } else {
            let weight = |effect: &&[C64]| Ok(register.complex_expectation(&pauli_sum(effect, &qubits))?.re);
            effects.iter().map(weight).collect::<Result<_>>()?
        };
        require_drawable(&weights).map(|()| weights)
    }

    /// Applies one operator, divided by the root of its `weight`. With none, the norm may fall, but cannot grow.
    pub(in crate::sim) fn apply_branch(
        &self,
        register: &mut Register,
        targets: &[i32],
        number: usize,
        weight: Option<f64>,
    ) -> Result<()> {
        let (qubits, rows, branch) =
            (register.targets(targets)?, 1_usize.unbounded_shl(self.num_qubits as u32), &self.branches[number]);
        let scale = weight.unwrap_or(branch.most).sqrt().recip();
        let action = match &branch.operator {
            Kraus::Pauli(term) if term.x | term.z == 0 => None,
            Kraus::Pauli(term) => {
                Some(Action::Pauli { identity: ZERO, term: term.relabelled(|qubit| qubits[qubit as usize]) })
            }
            Kraus::Matrix { matrix, .. } if self.num_qubits > MAX_DENSE_TARGETS => {
                let scaled = memory::collect(matrix.iter().map(|&element| narrow(element * scale)))?;
                return register.multiply(Side::Left, Gate::matrix(targets, &(Form::Dense, &scaled[..])));
            }
            Kraus::Matrix { matrix, .. } if is_diagonal(matrix, rows) => {
                let entries = matrix.iter().step_by(rows + 1);
                let is_identity = entries.clone().all(|entry| *entry == matrix[0]);
                (!is_identity).then(|| Action::Diagonal {
                    targets: qubits.resized(),
                    entries: entries.map(|e| e * scale).collect(),
                })
            }
            Kraus::Matrix { matrix, .. } => {
                Some(register.dense(qubits, &matrix.iter().map(|element| element * scale).collect::<Vec<_>>())?)
            }
        };
        register.submit(CHANNEL, action.map(Op::from))
    }

    /// Applies all operators, to a density matrix.
    pub(super) fn apply_whole(&self, register: &mut Register, targets: &[i32]) -> Result<()> {
        let qubits = register.targets(targets)?;
        let strings: Vec<_> = self.branches.iter().filter_map(Branch::pauli).collect();
        match strings[..] {
            // One error may be on many qubits: ρ → (1 - p)·ρ + p·PρP.
            [(none, kept), (error, p)] if none.x | none.z == 0 => {
                let rows = error.relabelled(|qubit| qubits[qubit as usize]);
                let columns =
                    PauliTerm { coefficient: rows.coefficient.conj() * p, ..rows.relabelled(register.to_columns()) };
                register.submit(
                    CHANNEL,
                    [Action::Pauli { identity: kept.into(), term: pauli::product(&rows, &columns) }.into()],
                )
            }
            _ => register.apply_superoperator(targets, &(Form::Dense, self.superoperator()?)),
        }
    }

    fn superoperator(&self) -> Result<&[Amp]> {
        if let Some(known) = self.superoperator.get() {
            return Ok(known);
        }
        memory::require(memory::bytes_of(4 * self.num_qubits as u32))?;
        let rows = 1_usize << self.num_qubits;
        let element = |branch: &Branch, index: usize| match &branch.operator {
            Kraus::Matrix { matrix, .. } => matrix[index],
            Kraus::Pauli(term) => {
                let (row, column) = ((index / rows) as u64, (index % rows) as u64);
                if row == column ^ term.x { term.factor_from(column) * branch.most.sqrt() } else { ZERO }
            }
        };
        let kraus =
            self.branches.iter().flat_map(|branch| (0..rows * rows).map(|index| narrow(element(branch, index))));
        let mut superoperator = memory::filled(Amp::ZERO, rows.pow(4))?;
        operators::write_superoperator(&memory::collect(kraus)?, rows, &mut superoperator);
        Ok(self.superoperator.get_or_init(|| superoperator))
    }
}

impl Branch {
    /// The bounds are those of Gershgorin's discs.
    fn of_matrix(matrix: &[C64], rows: usize) -> Self {
        let column = |c: usize| matrix[c..].iter().step_by(rows);
        let overlap = |index: usize| column(index / rows).zip(column(index % rows)).map(|(a, b)| a.conj() * b).sum();
        let effect: Vec<C64> = (0..rows * rows).map(overlap).collect();
        let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
        for (r, row) in effect.chunks_exact(rows).enumerate() {
            let radius: f64 = row.iter().enumerate().filter(|&(c, _)| c != r).map(|(_, e)| e.norm()).sum();
            (least, most) = (least.min(row[r].re - radius), most.max(row[r].re + radius));
        }
        Self { operator: Kraus::Matrix { matrix: matrix.to_vec(), effect }, least: least.max(0.0), most }
    }

    fn effect(&self) -> Option<&[C64]> {
        if let Kraus::Matrix { effect, .. } = &self.operator { Some(effect) } else { None }
    }

    fn pauli(&self) -> Option<(PauliTerm, f64)> {
        if let Kraus::Pauli(term) = self.operator { Some((term, self.most)) } else { None }
    }
}

fn is_diagonal(matrix: &[C64], rows: usize) -> bool {
    matrix.iter().enumerate().all(|(index, &element)| index % (rows + 1) == 0 || element == ZERO)
}

/// The coefficient of X^x·Z^z in a matrix M is the mean over columns c of (-1)^|c & z| · M[c ^ x][c].
fn pauli_sum(matrix: &[C64], qubits: &Qubits) -> Vec<PauliTerm> {
    let rows = 1_u64 << qubits.len();
    let term = |x: u64, z: u64| {
        let signed = |c: u64| matrix[((c ^ x) * rows + c) as usize] * if odd(c & z) { -1.0 } else { 1.0 };
        let coefficient = (0..rows).map(signed).sum::<C64>() / rows as f64;
        PauliTerm { x: qubits.scatter(x), z: qubits.scatter(z), coefficient }
    };
    (0..rows * rows).map(|index| term(index / rows, index % rows)).filter(|term| term.coefficient != ZERO).collect()
}

pub(in crate::sim) fn require_drawable(weights: &[f64]) -> Result<()> {
    let total: f64 = weights.iter().sum();
    ensure!(
        total > 0.0 && total.is_finite(),
        "No outcome can be drawn: their probabilities add up to {total}, which must be positive and finite."
    );
    Ok(())
}

/// The outcome whose interval holds `draw`. Past the rounded total, that is the last which can occur, if any can.
pub(in crate::sim) fn pick(probabilities: impl IntoIterator<Item = f64>, mut draw: f64) -> Option<usize> {
    let mut last = None;
    for (outcome, probability) in probabilities.into_iter().enumerate().filter(|&(_, probability)| probability > 0.0) {
        (last, draw) = (Some(outcome), draw - probability);
        if draw < 0.0 {
            break;
        }
    }
    last
}
