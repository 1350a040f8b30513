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
        let (own, flip, image) =
            (self.uniform(identity), self.flip(term.x & Self::LOW), self.uniform(term.coefficient));
        // The signs that arrive in each lane, for an even and an odd source vector.
        let signs = simd.vector(
            #[inline(always)]
            |lane| if odd(((lane as u64 / 2) ^ term.x) & z & Self::LOW) { -0.0 } else { 0.0 },
        );
        let signs = &[signs, simd.xor(signs, simd.splat(-0.0))];
        let mixed = std::convert::identity(
            #[inline(always)]
            move |port: Port<S>, own_vector, source: u64, source_vector| {
                let arriving = simd.xor(simd.shuffle(source_vector, flip), signs[usize::from(odd(source & z))]);
                // Rounding both products first lets equal ones cancel exactly.
                simd.add(port.product(&own, own_vector), port.product(&image, arriving))
            },
        );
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
