//! Channels. On a density matrix each acts on its targets' row qubits, then their column qubits. A state vector that
//! samples noise takes one Kraus operator.

mod channel;

pub use channel::Channel;
pub(super) use channel::{pick, require_drawable};

use super::check::{self, CERTAIN, Fraction};
use super::pauli::Paulis;
use super::{Matrix, Register, Side, pauli, settings};
use crate::ensure;
use crate::error::Result;
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{Amp, C64, ONE, ZERO, widen};
use crate::qubits::{Pattern, Qubits, bit};
use crate::sys::memory;

const CHANNEL: &str = "a channel";

impl Register {
    /// Whether each channel on a state vector applies one of its Kraus operators, drawn with its probability, and is not
    /// an error. A density matrix is not affected.
    pub fn set_noise_sampling(&mut self, is_on: bool) {
        self.noise_sampling = is_on;
    }

    /// Refuses a state vector, unless it samples noise.
    pub(super) fn require_channels(&self) -> Result<()> {
        ensure!(
            self.is_density() || self.noise_sampling,
            "Expected a density matrix Qureg but received a statevector. After setQuregNoiseSampling, a statevector \
             takes one random Kraus operator of each channel."
        );
        Ok(())
    }

    pub fn mix(&mut self, targets: &[i32], channel: &Channel) -> Result<()> {
        self.require_channels()?;
        require_size(channel.num_qubits(), self.targets(targets)?.len())?;
        if self.is_density() { channel.apply_whole(self, targets) } else { self.draw_from(targets, channel) }
    }

    /// Leaves the state normalised, unless a mixture of unitaries finds it otherwise.
    pub(super) fn draw_from(&mut self, targets: &[i32], channel: &Channel) -> Result<()> {
        self.begin_change(CHANNEL)?;
        let weights = if channel.is_mixture() { Vec::new() } else { channel.weights(self, targets)? };
        let draw = self.random.uniform();
        let number =
            if weights.is_empty() { channel.pick_unseen(draw).unwrap_or(0) } else { channel.pick(draw, &weights) };
        channel.apply_branch(self, targets, number, weights.get(number).copied())
    }

    /// As [`Self::mix`], for Kraus operators that lie end to end.
    pub(super) fn draw_from_matrices(&mut self, targets: &[i32], num_qubits: u32, matrices: &[Amp]) -> Result<()> {
        let matrices = memory::collect(matrices.iter().copied().map(widen))?;
        self.mix(targets, &Channel::kraus(num_qubits as usize, &matrices)?)
    }

    /// Each error is a string on qubits 0 and 1, as in [`Paulis`].
    fn draw_error(&mut self, targets: &[i32], errors: impl IntoIterator<Item = (u128, f64)>) -> Result<()> {
        let errors = errors.into_iter().map(|(codes, p)| (Paulis(codes), p));
        self.draw_from(targets, &Channel::of_strings(targets.len(), errors)?)
    }

    /// Z with probability `p`, which is at most 1/2.
    pub fn dephase(&mut self, target: i32, p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&[target], p, [1, 2])? else { return Ok(()) };
        if !self.is_density() {
            return self.draw_error(&[target], [(3, p)]);
        }
        let term = PauliTerm { x: 0, z: qubits.mask(), coefficient: p.into() };
        self.submit(CHANNEL, [Action::Pauli { identity: (1.0 - p).into(), term }.into()])
    }

    /// One of ZI, IZ and ZZ with total probability `p`, which is at most 3/4.
    pub fn dephase_pair(&mut self, targets: [i32; 2], p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&targets, p, [3, 4])? else { return Ok(()) };
        if !self.is_density() {
            return self.draw_error(&targets, [0b0011, 0b1100, 0b1111].map(|codes| (codes, p / 3.0)));
        }
        let entries = (0..16).map(|index| if index & 3 == index >> 2 { ONE } else { ONE - 4.0 * p / 3.0 }).collect();
        self.submit(CHANNEL, [Action::Diagonal { targets: qubits.resized(), entries }.into()])
    }

    /// One of X, Y and Z with total probability `p`, which is at most 3/4.
    pub fn depolarise(&mut self, target: i32, p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&[target], p, [3, 4])? else { return Ok(()) };
        self.pauli_channel(qubits, [p / 3.0; 3])
    }

    /// One of the 15 two-qubit Pauli errors with total probability `p`, which is at most 15/16.
    pub fn depolarise_pair(&mut self, targets: [i32; 2], p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&targets, p, [15, 16])? else { return Ok(()) };
        if !self.is_density() {
            return self.draw_error(&targets, (1..16).map(|codes| (codes, p / 15.0)));
        }
        // ρ → kept·ρ + (1 - kept)·Tr(ρ)·I/4
        let kept = 1.0 - 16.0 * p / 15.0;
        let element = |same: bool, traced: bool| C64::from(kept * f64::from(same) + 4.0 * p / 15.0 * f64::from(traced));
        // Given the whole matrix, ranks see that they need send only sums along the diagonal, and a GPU multiplies
        // the neighbouring gates into it. Alone on a CPU, it skips its zeros, once the state pays for finding them.
        let is_alone = !self.queues() && self.num_qubits() >= 6;
        if qubits.mask() >> self.storage().split.local_qubits != 0 || self.deployment().gpu || is_alone {
            let matrix = (0..256).map(|i| element(i % 17 == 0, i / 16 % 5 == 0 && i % 16 % 5 == 0)).collect();
            return self.submit(CHANNEL, [Action::Dense { targets: qubits.resized(), matrix }.into()]);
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
        let off =
            Action::Diagonal { targets: columns.resized(), entries: [1.0, kept, kept, kept].map(C64::from)[..].into() };
        self.submit(CHANNEL, [xor(0), xor(1), off.into(), on, xor(1), xor(0)])
    }

    /// Decay from 1 to 0 with probability `p`.
    pub fn damp(&mut self, target: i32, p: f64) -> Result<()> {
        let Some(qubits) = self.noisy_qubits(&[target], p, CERTAIN)? else { return Ok(()) };
        ensure!(p <= 1.0, "Invalid probability ({p}): damping takes the square root of one minus it.");
        if !self.is_density() {
            return self.draw_from(&[target], &Channel::damping(p)?);
        }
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
        ensure!(
            self.is_density() || self.noise_sampling,
            "The first Qureg must be a density matrix, but the call received a statevector."
        );
        check::probability(p, CERTAIN)?;
        let Some(other) = other else { return self.begin_change(CHANNEL) };
        self.require_qubits(other.num_qubits(), "The Quregs to be mixed have an inconsistent number of qubits")?;
        if self.is_density() {
            return self.set_to_sum(Some(ONE - p), [(p.into(), other)]);
        }
        ensure!(!other.is_density(), "A statevector that samples noise can only be mixed with another statevector.");
        ensure!((0.0..=1.0).contains(&p), "Invalid probability ({p}): it cannot be drawn unless it is from 0 to 1.");
        self.begin_change(CHANNEL)?;
        if self.random.uniform() < p { self.copy_from(other) } else { Ok(()) }
    }

    /// Applies a matrix on the stacked columns of the targets' part of a density matrix.
    pub fn apply_superoperator(&mut self, targets: &[i32], superoperator: &dyn Matrix) -> Result<()> {
        self.require_channels()?;
        let qubits = self.targets(targets)?;
        require_size(superoperator.size().checked_ilog2().unwrap_or(0) as usize / 4, qubits.len())?;
        if !self.is_density() {
            return self.draw_from(targets, &Channel::of_superoperator(qubits.len(), superoperator.elements())?);
        }
        let qubits = self.rows_and_columns(&qubits);
        let lowered = self.lower_matrix(Pattern::ANY, qubits.iter().copied(), superoperator, ONE)?;
        self.begin_change(CHANNEL)?;
        self.act(Side::Left, lowered)?;
        self.end_call()
    }

    fn pauli_channel(&mut self, qubits: Qubits, [x, y, z]: [f64; 3]) -> Result<()> {
        if !self.is_density() {
            return self.draw_error(&[qubits[0].into()], [(1, x), (2, y), (3, z)]);
        }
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
        self.submit(
            CHANNEL,
            [Action::Dense { targets: qubits.resized(), matrix: matrix.iter().map(C64::from).collect() }.into()],
        )
    }

    /// None if the channel does nothing, which is allowed on a state vector too.
    fn noisy_qubits(&self, targets: &[i32], p: f64, most: Fraction) -> Result<Option<Qubits>> {
        let targets = self.targets(targets)?;
        if check::probability(p, most)? == 0.0 {
            return Ok(None);
        }
        self.require_channels()?;
        Ok(Some(if self.is_density() { self.rows_and_columns(&targets) } else { targets }))
    }

    fn rows_and_columns(&self, targets: &[u8]) -> Qubits {
        targets.iter().copied().chain(targets.iter().copied().map(self.to_columns())).collect()
    }
}

fn require_size(acts_on: usize, count: usize) -> Result<()> {
    ensure!(acts_on == count, "The channel has an inconsistent size: it acts on {acts_on} qubits, not {count}.");
    Ok(())
}
