//! a·I + b·P for a Pauli string P.

use super::{LoneGate, Port};
use crate::device::cpu::simd::Simd;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::odd;

impl<S: Simd> LoneGate<'_, S> {
    #[inline(always)]
    pub(super) fn pauli(self, identity: C64, term: PauliTerm) {
        let (simd, across, z) = (self.simd, term.x & !Self::LOW, term.z);
        // A swap's controls already pick one of each pair.
        let pivot = if across != 0 && across & self.controls.mask == 0 { 1 << across.ilog2() } else { 0 };
        if across != 0 && (identity, term) == (ZERO, PauliTerm { x: across, z: 0, coefficient: ONE }) {
            return self.visit(
                pivot,
                across,
                #[inline(always)]
                move |port, index| {
                    let (x, y) = (port.load(index), port.load(index ^ across));
                    port.store(index, y);
                    port.store(index ^ across, x);
                },
            );
        }
        let (own, image) = (self.uniform(identity), self.uniform(term.coefficient));
        // The signs that arrive in each lane, for an even and an odd source vector.
        let signs = simd.vector(
            #[inline(always)]
            |lane| if odd(((lane as u64 / 2) ^ term.x) & z & Self::LOW) { -0.0 } else { 0.0 },
        );
        let signs = &[signs, simd.xor(signs, simd.splat(-0.0))];
        if term.x == 0 {
            // `array::map` would be compiled without the instruction set.
            let mut factors = [own; 2];
            for (factor, &signs) in factors.iter_mut().zip(signs) {
                factor.re = simd.add(own.re, simd.xor(image.re, signs));
                factor.im = simd.add(own.im, simd.xor(image.im, signs));
            }
            let factors = &factors;
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| {
                    port.store(index, port.product(&factors[usize::from(odd(index & z))], port.load(index)))
                },
            );
        }
        // Rounding both products first lets equal ones cancel exactly.
        let is_imaginary = term.coefficient.re == 0.0;
        if identity.im == 0.0 && (is_imaginary || term.coefficient.im == 0.0) {
            // In a rotation each part takes from just one other.
            let order = simd.order(
                #[inline(always)]
                |lane| lane ^ (2 * (term.x & Self::LOW) as usize) ^ usize::from(is_imaginary),
            );
            let factor = if is_imaginary { image.im } else { image.re };
            let factors = &[simd.xor(factor, signs[0]), simd.xor(factor, signs[1])];
            return self.mix_pairs(
                [pivot, across],
                #[inline(always)]
                move |_, own_vector, source, source_vector| {
                    let arriving = simd.mul(factors[usize::from(odd(source & z))], simd.shuffle(source_vector, order));
                    simd.add(simd.mul(own.re, own_vector), arriving)
                },
            );
        }
        let flip = self.flip(term.x & Self::LOW);
        self.mix_pairs(
            [pivot, across],
            #[inline(always)]
            move |port, own_vector, source, source_vector| {
                let arriving = simd.xor(simd.shuffle(source_vector, flip), signs[usize::from(odd(source & z))]);
                simd.add(port.product(&own, own_vector), port.product(&image, arriving))
            },
        );
    }

    /// Replaces each vector by `mixed` of itself, and of the index and value of the one `across` from it.
    #[inline(always)]
    fn mix_pairs(
        self,
        [pivot, across]: [u64; 2],
        mixed: impl Fn(Port<S>, S::Vector, u64, S::Vector) -> S::Vector + Copy + Sync,
    ) {
        if across == 0 {
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| {
                    let v = port.load(index);
                    port.store(index, mixed(port, v, index, v));
                },
            );
        }
        self.visit(
            pivot,
            across,
            #[inline(always)]
            move |port, index| {
                let (x, y) = (port.load(index), port.load(index ^ across));
                port.store(index, mixed(port, x, index ^ across, y));
                port.store(index ^ across, mixed(port, y, index, x));
            },
        );
    }
}
