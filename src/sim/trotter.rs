//! Exponentials of Pauli sums, by Suzuki's product formulas.

use super::gate::Lowered;
use super::random::Random;
use super::{Controls, Register, Side, check, pauli};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, Real, ZERO};
use crate::qubits::Pattern;
use crate::sys::memory;

/// Each two orders cost five times the gates: this one runs through the sum 3.9 million times a repetition.
const MAX_ORDER: i32 = 20;
/// Dephasing by a Pauli string for rate·time = g takes coherences down by exp(-2g), which at this g is zero. On the way
/// the populations grow by exp(g), which soon after would overflow.
const COMPLETE_DEPHASING: f64 = if size_of::<Real>() == 4 { 52.0 } else { 373.0 };

#[derive(Clone, Copy, Debug)]
pub struct Trotter {
    /// 1, or an even number.
    pub order: i32,
    pub repetitions: i32,
    /// Whether each repetition takes the terms in a fresh random order.
    pub shuffle: bool,
}

impl Trotter {
    fn check(self) -> Result<()> {
        let Self { order, repetitions, .. } = self;
        ensure!(
            order == 1 || (2..=MAX_ORDER).contains(&order) && order % 2 == 0,
            "Invalid Trotter order {order}: it must be 1, or an even number from 2 to {MAX_ORDER}."
        );
        ensure!(repetitions > 0, "Invalid number of Trotter repetitions ({repetitions}): there must be one or more.");
        Ok(())
    }

    /// The most that [`Self::expand`] hands over.
    fn num_factors(self, sum: &[PauliTerm]) -> usize {
        let sweeps =
            if self.order == 1 { 1 } else { 5_usize.saturating_pow(self.order as u32 / 2 - 1).saturating_mul(2) };
        sweeps.saturating_mul(self.repetitions as usize).saturating_mul(sum.len())
    }

    /// Hands over the factors of exp(i·angle·sum) in turn.
    fn expand(
        self,
        sum: &[PauliTerm],
        angle: C64,
        controls: Pattern,
        random: Random,
        mut emit: impl FnMut(Lowered) -> Result<()>,
    ) -> Result<()> {
        if angle == ZERO {
            return Ok(());
        }
        let mut terms = memory::copied(sum)?;
        let mut factor = |term: &PauliTerm, angle: C64| match angle * pauli::weight(term) {
            ZERO => Ok(()),
            phase => emit(Lowered::exponential(controls, pauli::unit(term.x, term.z), phase)),
        };
        (0..self.repetitions).try_for_each(|_| {
            if self.shuffle {
                random.shuffle(&mut terms);
            }
            suzuki(&terms, angle / f64::from(self.repetitions), self.order, &mut factor)
        })
    }
}

fn suzuki(
    terms: &[PauliTerm],
    angle: C64,
    order: i32,
    factor: &mut impl FnMut(&PauliTerm, C64) -> Result<()>,
) -> Result<()> {
    match order {
        1 => terms.iter().try_for_each(|term| factor(term, angle)),
        2 => terms.iter().chain(terms.iter().rev()).try_for_each(|term| factor(term, angle / 2.0)),
        _ => {
            let p = 1.0 / (4.0 - 4_f64.powf(1.0 / f64::from(order - 1)));
            [p, p, 1.0 - 4.0 * p, p, p]
                .into_iter()
                .try_for_each(|share| suzuki(terms, angle * share, order - 2, factor))
        }
    }
}

impl Register {
    /// Applies exp(i·angle·sum) for a Hermitian `sum`.
    pub fn apply_exponential(
        &mut self,
        controls: Controls,
        sum: &[PauliTerm],
        angle: f64,
        trotter: Trotter,
    ) -> Result<()> {
        let controls = self.controls(controls)?;
        self.require_exponent(sum, controls, angle.into(), trotter)?;
        pauli::require_hermitian(sum)?;
        self.reserve_recording(trotter.num_factors(sum))?;
        trotter.expand(sum, angle.into(), controls, self.random.clone(), |factor| self.queue_constant(factor))?;
        self.end_call()
    }

    /// Multiplies by M = exp(i·angle·sum), which need not be unitary. A density matrix becomes MρM†.
    pub fn multiply_by_exponential(&mut self, sum: &[PauliTerm], angle: C64, trotter: Trotter) -> Result<()> {
        self.require_exponent(sum, Pattern::ANY, angle, trotter)?;
        self.evolve(Side::Both, sum, angle, trotter)
    }

    /// Evolves a density matrix under the Lindblad equation. Each jump operator comes with its damping rate.
    pub fn evolve_lindblad(
        &mut self,
        hamiltonian: &[PauliTerm],
        jumps: &[(f64, Vec<PauliTerm>)],
        time: f64,
        trotter: Trotter,
    ) -> Result<()> {
        self.require_density_matrix()?;
        self.require_exponent(hamiltonian, Pattern::ANY, time.into(), trotter)?;
        pauli::require_hermitian(hamiltonian)?;
        let mut count = 2 * hamiltonian.len() as u128;
        for (rate, jump) in jumps {
            self.require_paulis(jump, Pattern::ANY)?;
            check::finite(*rate, "damping rate")?;
            ensure!(check::negligible(-rate), "Invalid damping rate ({rate}): it must not be negative.");
            count += 2 * (jump.len() as u128).pow(2) + 2;
        }
        // The list may double as it grows, and the expansion shuffles a copy.
        memory::require(3 * count * size_of::<PauliTerm>() as u128)?;
        let generator = self.lindbladian(hamiltonian, jumps, time / f64::from(trotter.repetitions));
        self.evolve(Side::Left, &generator, C64::new(0.0, -time), trotter)
    }

    /// The generator of the evolution of the stacked columns, for steps of time `step`. The Trotter error depends on
    /// the order of the terms, which is QuEST's.
    fn lindbladian(&self, hamiltonian: &[PauliTerm], jumps: &[(f64, Vec<PauliTerm>)], step: f64) -> Vec<PauliTerm> {
        let scaled = |term: PauliTerm, by: C64| PauliTerm { coefficient: term.coefficient * by, ..term };
        // Right-multiplication by the adjoint.
        let mirrored = |term: &PauliTerm| {
            PauliTerm { coefficient: term.coefficient.conj(), ..*term }.relabelled(self.to_columns())
        };
        let mut terms: Vec<_> =
            hamiltonian.iter().map(|&term| scaled(term, -C64::I)).flat_map(|term| [term, mirrored(&term)]).collect();
        for (rate, jump) in jumps {
            let norm: f64 = jump.iter().map(|term| term.coefficient.norm_sqr()).sum();
            let rate = if jump.len() == 1 { rate.min(COMPLETE_DEPHASING / (norm * step).abs()) } else { *rate };
            for right in jump.iter().map(mirrored) {
                terms.extend(jump.iter().map(|left| scaled(pauli::product(left, &right), rate.into())));
            }
            // -rate/2 · J†J, in which each pair of terms meets its own adjoint.
            let decay = terms.len();
            terms.push(scaled(pauli::unit(0, 0), (-rate / 2.0 * norm).into()));
            for (number, later) in jump.iter().enumerate() {
                let pairs = jump[..number].iter().map(|earlier| pauli::product(&pauli::adjoint(later), earlier));
                terms.extend(
                    pairs.map(|pair| scaled(pauli::unit(pair.x, pair.z), (-rate * pauli::weight(&pair).re).into())),
                );
            }
            (decay..terms.len()).for_each(|number| terms.push(mirrored(&terms[number])));
        }
        terms
    }

    fn evolve(&mut self, side: Side, sum: &[PauliTerm], angle: C64, trotter: Trotter) -> Result<()> {
        self.begin_multiplication("a non-unitary evolution")?;
        trotter.expand(sum, angle, Pattern::ANY, self.random.clone(), |factor| self.act(side, factor))?;
        self.end_call()
    }

    fn require_exponent(&self, sum: &[PauliTerm], controls: Pattern, angle: C64, trotter: Trotter) -> Result<()> {
        self.require_paulis(sum, controls)?;
        check::finite(angle, "angle or time")?;
        trotter.check()
    }
}
