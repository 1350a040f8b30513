//! Probabilities, projectors and measurement.

use super::rounding::Rounding;
use super::{Register, Side, check};
use crate::device::{Coset, Measure};
use crate::ensure;
use crate::error::Result;
use crate::op::{Action, Op};
use crate::precision::{Real, narrow_real};
use crate::qubits::{Pattern, Qubits, bit, lowest, members};
use crate::sys::memory;

/// A measurement of more qubits than this settles them in groups, so that its memory stays small.
const QUBITS_PER_ROUND: usize = 16;

/// The probabilities of more qubits' outcomes than this are summed a slice at a time.
const QUBITS_PER_SLICE: usize = 18;

/// On a small register, a wider projector takes longer to build than to apply.
const QUBITS_PER_PROJECTOR: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    /// The first qubit's result is the lowest bit.
    pub outcome: u64,
    pub probability: f64,
}

impl Register {
    pub fn total_probability(&mut self) -> Result<f64> {
        self.weight(Pattern::ANY).inspect(|&total| self.state.note_norm(total))
    }

    pub fn probability(&mut self, qubits: &[i32], outcomes: &[i32]) -> Result<f64> {
        self.weight(self.outcomes(qubits, outcomes)?)
    }

    /// The probability of each outcome, numbered as in a [`Measurement`].
    pub fn probabilities(&mut self, qubits: &[i32]) -> Result<Vec<f64>> {
        let qubits = self.targets(qubits)?;
        memory::require((size_of::<f64>() as u128) << qubits.len())?;
        self.weights(Pattern::ANY, &qubits)
    }

    /// As [`Self::probabilities`], into a list that has room for just those. It needs no second list of that size.
    pub fn write_probabilities(&mut self, qubits: &[i32], probabilities: &mut [Real]) -> Result<()> {
        let qubits = self.targets(qubits)?;
        let (room, wanted) = (probabilities.len(), 1_u64 << qubits.len());
        ensure!(room as u64 == wanted, "There are {wanted} outcomes, but room for {room} probabilities.");
        let (within, across) = qubits.split_at(qubits.len().min(QUBITS_PER_SLICE));
        let across: Qubits = across.iter().copied().collect();
        for (number, slice) in (0..).zip(probabilities.chunks_mut(1 << within.len())) {
            let weights = self.weights(Pattern { mask: across.mask(), value: across.scatter(number) }, within)?;
            slice.iter_mut().zip(weights).for_each(|(probability, weight)| *probability = narrow_real(weight));
        }
        Ok(())
    }

    /// Measures one qubit, with the draw that QuEST would take.
    pub fn measure(&mut self, qubit: i32) -> Result<Measurement> {
        let target = self.targets(&[qubit])?;
        let (weights, total) = self.normalised_weights(&target)?;
        let outcome = u64::from(self.random.qubit_outcome(weights[0] / total));
        // Rounding can leave the draw in the gap above an outcome that is certain.
        let outcome = if weights[outcome as usize] > 0.0 { outcome } else { 1 - outcome };
        let probability = weights[outcome as usize];
        self.collapse(Pattern { mask: target.mask(), value: target.scatter(outcome) }, probability)?;
        Ok(Measurement { outcome, probability })
    }

    /// Measures several qubits with one draw, as QuEST does: it picks among the outcomes laid out in order.
    pub fn measure_many(&mut self, qubits: &[i32]) -> Result<Measurement> {
        let targets = self.targets(qubits)?;
        let (mut found, mut probability, mut draw) = (Pattern::ANY, 0.0, None);
        for round in targets.rchunks(QUBITS_PER_ROUND) {
            let round: Qubits = round.iter().copied().collect();
            let (weights, total) = match draw {
                None => self.normalised_weights(&round)?,
                Some(_) => (self.weights(found, &round)?, 1.0),
            };
            let outcome = pick(&weights, draw.get_or_insert_with(|| self.random.uniform() * total));
            found = Pattern { mask: found.mask | round.mask(), value: found.value | round.scatter(outcome as u64) };
            probability = weights[outcome];
        }
        self.collapse(found, probability)?;
        Ok(Measurement { outcome: targets.gather(found.value), probability })
    }

    /// Collapses to `outcomes`, and returns the probability that they had.
    pub fn force(&mut self, qubits: &[i32], outcomes: &[i32]) -> Result<f64> {
        let pattern = self.outcomes(qubits, outcomes)?;
        let probability = self.weight(pattern)?;
        ensure!(
            check::significant(probability),
            "The outcome {outcomes:?} is impossibly unlikely: its probability is {probability:e}."
        );
        self.collapse(pattern, probability)?;
        Ok(probability)
    }

    /// Multiplies by the projector onto `outcomes`, and does not renormalise.
    pub fn project(&mut self, side: Side, qubits: &[i32], outcomes: &[i32]) -> Result<()> {
        self.require_side(side)?;
        self.keep("a projector", side, self.outcomes(qubits, outcomes)?, 1.0)
    }

    /// Collapses to an outcome that the caller has drawn, and whose `probability` it has read from this state.
    pub(super) fn collapse_qubit(&mut self, qubit: i32, outcome: bool, probability: f64) -> Result<()> {
        self.collapse(self.outcomes(&[qubit], &[outcome.into()])?, probability)
    }

    fn collapse(&mut self, outcome: Pattern, probability: f64) -> Result<()> {
        self.keep("a measurement", Side::Both, outcome, self.normaliser(probability))?;
        self.note_normalised();
        Ok(())
    }

    /// Scales the state to a total probability of 1, and returns the factor.
    pub fn renormalise(&mut self) -> Result<f64> {
        let total = self.total_probability()?;
        ensure!(check::significant(total.abs()), "A state whose total probability is {total} cannot be renormalised.");
        let factor = self.normaliser(total);
        self.scale(factor)?;
        self.note_normalised();
        Ok(factor)
    }

    pub(super) fn scale(&mut self, factor: f64) -> Result<()> {
        self.submit("a rescaling", [Action::scaling(factor.into()).into()])
    }

    /// A density matrix may still be as far from Hermitian as it was.
    pub(super) fn note_normalised(&mut self) {
        if !self.is_density() {
            self.rounding = Rounding::default();
        }
    }

    /// The factor that turns a total probability of `total` into 1.
    pub(super) fn normaliser(&self, total: f64) -> f64 {
        if self.is_density() { total.recip() } else { total.sqrt().recip() }
    }

    /// Scales the amplitudes that match `outcome`, and clears the rest.
    fn keep(&mut self, what: &str, side: Side, outcome: Pattern, scale: f64) -> Result<()> {
        let [mask, value] = [outcome.mask, outcome.value].map(|bits| match side {
            Side::Left => bits,
            Side::Right => bits << self.num_qubits(),
            Side::Both => self.diagonal_index(bits),
        });
        self.begin_change(what)?;
        if self.follows_qubits() && self.state.project(Pattern { mask, value }, scale) {
            return Ok(());
        }
        let mut projectors = Op::projectors(Pattern { mask, value }, scale.into(), QUBITS_PER_PROJECTOR);
        // Alone, each only clears memory, which is quicker than a pass.
        projectors.try_for_each(|projector| self.submit(what, [projector]))
    }

    /// The first step of a measurement. It makes every refusal, so that a refused one takes no draw. It also gives the
    /// total that a draw is a share of: 1, as in QuEST, unless rounding has taken the state further than QuEST allows.
    fn normalised_weights(&mut self, qubits: &[u8]) -> Result<(Vec<f64>, f64)> {
        let weights = self.weights(Pattern::ANY, qubits)?;
        let total: f64 = weights.iter().sum();
        let error = (total - 1.0).abs();
        ensure!(
            self.rounding.explains(error) && check::significant(total),
            "The outcomes' probabilities sum to {total} and not to one. setQuregToRenormalized would rescale them."
        );
        self.begin_change("a measurement")?;
        self.state.note_norm(total);
        Ok((weights, if check::negligible(error) { 1.0 } else { total }))
    }

    pub(super) fn weight(&mut self, given: Pattern) -> Result<f64> {
        Ok(self.weights(given, &[])?[0])
    }

    /// The probability of `given` together with each outcome of `qubits`.
    fn weights(&mut self, given: Pattern, qubits: &[u8]) -> Result<Vec<f64>> {
        let fixed = qubits.iter().fold(given.mask, |mask, &qubit| mask | bit(qubit));
        let over = self.basis_states(Pattern { mask: fixed, ..given });
        let bins: Vec<_> = qubits.iter().map(|&qubit| self.diagonal_index(bit(qubit))).collect();
        self.state.bin_sums(&over, &bins, self.probability_measure())
    }

    /// Where the probability of a basis state is stored.
    pub(super) fn diagonal_index(&self, basis_state: u64) -> u64 {
        if self.is_density() { basis_state | basis_state << self.num_qubits() } else { basis_state }
    }

    /// Where the probabilities of the basis states that match `pattern` are stored.
    pub(super) fn basis_states(&self, pattern: Pattern) -> Coset {
        let free = members(lowest(self.num_qubits()) & !pattern.mask);
        let generators = free.map(|qubit| self.diagonal_index(bit(qubit))).collect();
        Coset { base: self.diagonal_index(pattern.value), generators }
    }

    pub(super) fn probability_measure(&self) -> Measure {
        if self.is_density() { Measure::Value } else { Measure::NormSquared }
    }
}

/// The outcome whose interval holds `draw`, which becomes its distance into that interval. A draw past the rounded
/// total goes to the last outcome that can occur.
fn pick(weights: &[f64], draw: &mut f64) -> usize {
    let mut last = (0, *draw);
    for (outcome, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0) {
        last = (outcome, *draw);
        if *draw < weight {
            break;
        }
        *draw -= weight;
    }
    *draw = last.1;
    last.0
}
