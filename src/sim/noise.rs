//! Channels. Each acts on its targets' row qubits, then their column qubits.

use super::check::{self, CERTAIN, Fraction};
use super::{Matrix, Register, Side, pauli, settings};
use crate::ensure;
use crate::error::Result;
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{Pattern, Qubits, bit};

const CHANNEL: &str = "a channel";

impl Register {
    /// Z with probability `p`, which is at most 1/2.
    pub fn dephase(&mut self, target: i32, p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&[target], p, [1, 2])? else { return Ok(()) };
        let term = PauliTerm { x: 0, z: qubits.mask(), coefficient: p.into() };
        self.submit(CHANNEL, [Action::Pauli { identity: (1.0 - p).into(), term }.into()])
    }

    /// One of ZI, IZ and ZZ with total probability `p`, which is at most 3/4.
    pub fn dephase_pair(&mut self, targets: [i32; 2], p: f64) -> Result<()> {
        let Some(targets) = self.noisy_qubits(&targets, p, [3, 4])? else { return Ok(()) };
        let entries = (0..16).map(|index| if index & 3 == index >> 2 { ONE } else { ONE - 4.0 * p / 3.0 }).collect();
        self.submit(CHANNEL, [Action::Diagonal { targets, entries }.into()])
    }

    /// One of X, Y and Z with total probability `p`, which is at most 3/4.
    pub fn depolarise(&mut self, target: i32, p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&[target], p, [3, 4])? else { return Ok(()) };
        self.pauli_channel(qubits, [p / 3.0; 3])
    }

    /// One of the 15 two-qubit Pauli errors with total probability `p`, which is at most 15/16.
    pub fn depolarise_pair(&mut self, targets: [i32; 2], p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&targets, p, [15, 16])? else { return Ok(()) };
        // ρ → kept·ρ + (1 - kept)·Tr(ρ)·I/4
        let kept = 1.0 - 16.0 * p / 15.0;
        let element =
            |same: bool, traced: bool| C64::from(kept * f64::from(same) + (1.0 - kept) / 4.0 * f64::from(traced));
        // Given the whole matrix, ranks see that they need send only sums along the diagonal, and a GPU multiplies
        // the neighbouring gates into it.
        if qubits.mask() >> self.storage().split.local_qubits != 0 || self.deployment().gpu {
            let matrix = (0..256).map(|i| element(i % 17 == 0, i / 16 % 5 == 0 && i % 16 % 5 == 0)).collect();
            return self.submit(CHANNEL, [Action::Dense { targets: qubits, matrix }.into()]);
        }
        // Once each column bit is XORed with its row bit, the diagonal lies where both are 0, so a 4 × 4 matrix on a
        // quarter of the state does the work of a 16 × 16 one on all of it.
        let [rows, columns] = [&qubits[..2], &qubits[2..]].map(|half| half.iter().copied().collect::<Qubits>());
        let xor = |i: usize| Op {
            controls: Pattern::ones(bit(rows[i])),
            action: Action::Pauli { identity: ZERO, term: pauli::unit(bit(columns[i]), 0) },
        };
        let mixing: [C64; 16] = std::array::from_fn(|i| element(i % 5 == 0, true));
        let on = Op { controls: Pattern { mask: columns.mask(), value: 0 }, action: self.dense(rows, &mixing)? };
        let off = Action::Diagonal { targets: columns, entries: [1.0, kept, kept, kept].map(C64::from)[..].into() };
        self.submit(CHANNEL, [xor(0), xor(1), off.into(), on, xor(1), xor(0)])
    }

    /// Decay from 1 to 0 with probability `p`.
    pub fn damp(&mut self, target: i32, p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&[target], p, CERTAIN)? else { return Ok(()) };
        ensure!(p <= 1.0, "Invalid probability ({p}): damping takes the square root of one minus it.");
        self.one_qubit_channel(qubits, [[1.0, p], [0.0, 1.0 - p]], [(1.0 - p).sqrt(), 0.0])
    }

    /// X, Y and Z with these probabilities, none of which may exceed that of no error.
    pub fn mix_paulis(&mut self, target: i32, probabilities @ [x, y, z]: [f64; 3]) -> Result<()> {
        let none = 1.0 - x - y - z;
        for p in probabilities {
            check::probability(p, CERTAIN)?;
        }
        ensure!(
            !settings::validating() || x.max(y).max(z) <= none,
            "The probabilities exceed that which induce maximal mixing: none of {x}, {y} and {z} may be above that of no \
             error, {none}."
        );
        let Some(qubits) = self.noisy_qubits(&[target], x.abs().max(y.abs()).max(z.abs()), CERTAIN)? else {
            return Ok(());
        };
        self.pauli_channel(qubits, probabilities)
    }

    /// Becomes (1 - p) times itself plus p times `other`, which is None for this register.
    pub fn mix_with(&mut self, other: Option<&mut Self>, p: f64) -> Result<()> {
        ensure!(self.is_density(), "The first Qureg must be a density matrix, but the call received a statevector.");
        check::probability(p, CERTAIN)?;
        let Some(other) = other else { return self.begin_change(CHANNEL) };
        self.require_qubits(other.num_qubits(), "The Quregs to be mixed have an inconsistent number of qubits")?;
        self.set_to_sum(Some(ONE - p), [(p.into(), other)])
    }

    /// Applies a matrix on the stacked columns of the targets' part of a density matrix.
    pub fn apply_superoperator(&mut self, targets: &[i32], superoperator: &dyn Matrix) -> Result<()> {
        self.require_density_matrix()?;
        let qubits = self.rows_and_columns(&self.targets(targets)?);
        let (acts_on, count) = (superoperator.size().checked_ilog2().unwrap_or(0) as usize / 4, targets.len());
        ensure!(acts_on == count, "The channel has an inconsistent size: it acts on {acts_on} qubits, not {count}.");
        let lowered = self.lower_matrix(Pattern::ANY, qubits, superoperator, ONE)?;
        self.begin_change(CHANNEL)?;
        self.act(Side::Left, lowered)?;
        self.end_call()
    }

    fn pauli_channel(&mut self, qubits: Qubits, [x, y, z]: [f64; 3]) -> Result<()> {
        let flip = x + y;
        self.one_qubit_channel(qubits, [[1.0 - flip, flip], [flip, 1.0 - flip]], [1.0 - flip - 2.0 * z, x - y])
    }

    /// The first matrix maps the populations. A coherence keeps `stay` of itself and takes `cross` of the other.
    fn one_qubit_channel(
        &mut self,
        qubits: Qubits,
        [[a, b], [c, d]]: [[f64; 2]; 2],
        [stay, cross]: [f64; 2],
    ) -> Result<()> {
        let matrix = [a, 0.0, 0.0, b, 0.0, stay, cross, 0.0, 0.0, cross, stay, 0.0, c, 0.0, 0.0, d];
        self.submit(CHANNEL, [Action::Dense { targets: qubits, matrix: matrix.iter().map(C64::from).collect() }.into()])
    }

    /// None if the channel does nothing, which is allowed on a state vector too.
    fn noisy_qubits(&self, targets: &[i32], p: f64, most: Fraction) -> Result<Option<Qubits>> {
        let targets = self.targets(targets)?;
        if check::probability(p, most)? == 0.0 {
            return Ok(None);
        }
        self.require_density_matrix()?;
        Ok(Some(self.rows_and_columns(&targets)))
    }

    fn rows_and_columns(&self, targets: &[u8]) -> Qubits {
        targets.iter().copied().chain(targets.iter().copied().map(self.to_columns())).collect()
    }
}
