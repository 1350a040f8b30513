//! The sums whose terms join amplitudes of different ranks.

use super::ClusterDevice;
use super::share::Segment;
use super::stream::{Peers, lend};
use crate::device::{Assignment, Coset, Fill, Operand, Reduction, span_member};
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::odd;
use std::collections::BTreeMap;

/// Pauli terms, each with the number of its sum, under the shift that carries one segment to another.
type Groups = BTreeMap<u64, Vec<(usize, PauliTerm)>>;

fn group_by_shift(terms: impl IntoIterator<Item = (usize, PauliTerm)>, segment: Segment) -> Groups {
    let mut groups = Groups::new();
    terms.into_iter().for_each(|term| groups.entry(term.1.x & !segment.mask()).or_default().push(term));
    groups
}

/// Adds to `totals` what `measure` finds for the sums that `terms` make up.
fn add_expectations(
    totals: &mut [C64],
    terms: &[(usize, PauliTerm)],
    restrict: impl Fn(&PauliTerm) -> PauliTerm,
    measure: impl FnOnce(&[&[PauliTerm]]) -> Result<Vec<C64>>,
) -> Result<()> {
    let sums = || terms.chunk_by(|a, b| a.0 == b.0);
    let restricted: Vec<Vec<_>> = sums().map(|sum| sum.iter().map(|(_, term)| restrict(term)).collect()).collect();
    let values = measure(&restricted.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    sums().zip(values).for_each(|(sum, value)| totals[sum[0].0] += value);
    Ok(())
}

impl ClusterDevice<'_> {
    /// This rank's part of each expectation.
    pub(super) fn own_expectations(&mut self, sums: &[&[PauliTerm]]) -> Vec<C64> {
        let (share, mut totals) = (self.share, vec![ZERO; sums.len()]);
        let terms = sums.iter().enumerate().flat_map(|(i, sum)| sum.iter().map(move |&term| (i, term)));
        for (shift, terms) in group_by_shift(terms, share) {
            if shift == 0 {
                let restrict = |term: &PauliTerm| share.term(term);
                self.attempt(|state| add_expectations(&mut totals, &terms, restrict, |sums| state.expectations(sums)));
                continue;
            }
            // A term P joins a chunk a of this rank to a chunk b of its peer. Side by side in a buffer they are a state
            // with one more qubit, `top`, and ⟨a|P|b⟩ + ⟨b|P|a⟩ is the expectation of P with an X on that qubit. It gains
            // a Z there if P's sign differs between the chunks. Both ranks measure each pair, so each counts half.
            let (peer, mut groups) = (self.rank_of(share.start ^ shift), None);
            self.stream(
                Peers::pair(peer, 0),
                |state, buffer| buffer.pack(0, &lend(state)?, &[0]),
                |state, buffer| {
                    let (theirs, top) = (buffer.chunk.shifted(share.start ^ shift), buffer.chunk.mask() + 1);
                    for (&shift, terms) in groups.get_or_insert_with(|| group_by_shift(terms.clone(), theirs)).iter() {
                        buffer.pack(0, &lend(state)?, &[shift & share.mask()])?;
                        let restrict = |term: &PauliTerm| {
                            let own = theirs.shifted(shift).term(term);
                            let z = own.z | if odd(shift & term.z) { top } else { 0 };
                            PauliTerm { x: own.x | top, z, coefficient: own.coefficient / 2.0 }
                        };
                        add_expectations(&mut totals, terms, restrict, |sums| buffer.slots.expectations(sums))?;
                    }
                    Ok(())
                },
            );
        }
        totals
    }

    pub(super) fn add_image_of(&mut self, source: &Operand, sum: &[PauliTerm]) {
        let share = self.share;
        let from = |segment: Segment, terms: &[(usize, PauliTerm)]| {
            terms.iter().map(|t| segment.term(&t.1)).collect::<Vec<_>>()
        };
        for (shift, terms) in group_by_shift(sum.iter().map(|&term| (0, term)), share) {
            let origin = share.shifted(shift);
            if shift == 0 || source.local_qubits() == source.num_qubits {
                self.attempt(|state| state.assign(Assignment::AddImage(&origin.of(source), &from(origin, &terms))));
                continue;
            }
            let (peer, mut groups) = (self.rank_of(origin.start), None);
            self.stream(
                Peers::pair(peer, 0),
                |_, buffer| buffer.pack(0, source, &[0]),
                |state, buffer| {
                    let theirs = buffer.chunk.shifted(origin.start);
                    let groups = groups.get_or_insert_with(|| group_by_shift(terms.clone(), theirs));
                    groups.iter().try_for_each(|(shift, terms)| {
                        let terms = from(theirs, terms);
                        buffer.unpack(state, shift & share.mask(), |chunk, slots| {
                            chunk.assign(Assignment::AddImage(&slots[1], &terms))
                        })
                    })
                },
            );
        }
    }

    /// Every rank's part of a coset is a shift of one local coset, and a term can take that shift into its X mask.
    pub(super) fn fill_with_image(&mut self, of: &Coset, sum: &[PauliTerm]) {
        let share = self.share;
        let restrict = |term: &PauliTerm| {
            let origin = share.shifted(term.x);
            let (term, base) = (origin.term(term), origin.coset(of)?.0.base);
            Some(PauliTerm { x: term.x ^ base, z: term.z, coefficient: term.factor_from(base) })
        };
        let sum: Vec<_> = sum.iter().filter_map(restrict).collect();
        let of = Coset { base: 0, generators: share.select(&of.generators, &mut 0).masks };
        self.attempt(|state| state.fill(&Fill::Image { of: &of, sum: &sum }));
    }

    /// This rank's part of [`Reduction::Image`], with shifts folded likewise.
    pub(super) fn own_image_sum(&mut self, over: &Coset, sum: &[PauliTerm]) -> C64 {
        let share = self.share;
        let restrict = |term: &PauliTerm| {
            let base = share.shifted(term.x).coset(over)?.0.base;
            Some(PauliTerm { x: (term.x ^ base) & share.mask(), ..share.term(term) })
        };
        let sum: Vec<_> = sum.iter().filter_map(restrict).collect();
        let over = Coset { base: 0, generators: share.select(&over.generators, &mut 0).masks };
        self.attempt(|state| state.sum(Reduction::Image(&over, &sum)))
    }

    /// Each rank sums what it holds of every other's result, and sends that.
    pub(super) fn set_to_sums_of(&mut self, source: &Operand, over: &Coset, bins: &[u64]) {
        let (share, own) = (self.share, self.world.rank);
        let held_by = |rank: u32| Segment {
            start: if source.local_qubits() < source.num_qubits { u64::from(rank) << source.local_qubits() } else { 0 },
            num_qubits: source.local_qubits(),
        };
        assert!(bins[..share.num_qubits as usize].iter().all(|bin| bin & !held_by(own).mask() == 0));
        let summand = |from: u32, to: u32, offset: u64| {
            let base = over.base ^ span_member(bins, u64::from(to) << share.num_qubits | offset);
            Some(held_by(from).coset(&Coset { base, generators: over.generators.clone() })?.0)
        };
        let held = held_by(own).of(source);
        self.attempt(|state| match summand(own, own, 0) {
            Some(over) => state.assign(Assignment::BinSums {
                source: &held,
                over: &over,
                bins: &bins[..share.num_qubits as usize],
            }),
            None => state.fill(&Fill::Constant(ZERO)),
        });
        for peer in (1..self.world.size).map(|flips| own ^ flips).filter(|_| held.num_qubits < source.num_qubits) {
            let [sends, receives] = [summand(own, peer, 0), summand(peer, own, 0)].map(|over| over.is_some());
            let Some(peers) = Peers::partial_pair(peer, sends, receives) else { continue };
            self.stream(
                peers,
                |_, buffer| {
                    let Segment { start, num_qubits } = buffer.chunk;
                    let over = &summand(own, peer, start).expect("bins within a share keep to a rank");
                    buffer.slot(0)?.assign(Assignment::BinSums {
                        source: &held,
                        over,
                        bins: &bins[..num_qubits as usize],
                    })
                },
                |state, buffer| buffer.unpack(state, 0, |chunk, slots| chunk.combine(ONE, &[(ONE, slots[1].clone())])),
            );
        }
    }
}
