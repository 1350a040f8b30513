//! The gates that have names. Their matrices, phases included, and the order of their qubits are Qiskit's.

use crate::op::Elements;
use crate::precision::{C64, ONE, ZERO};
use smallvec::smallvec;
use std::collections::HashMap;
use std::f64::consts::{FRAC_1_SQRT_2 as ROOT, FRAC_PI_2};
use std::sync::LazyLock;

/// An action on the last qubits, where the first `num_controls` are 1.
pub(super) struct Standard {
    names: &'static str,
    pub num_controls: usize,
    pub shape: Signature,
}

#[derive(Clone, Copy)]
pub(super) enum Signature {
    /// It ignores this many angles.
    Identity(usize),
    /// A letter for each target.
    Pauli(&'static str),
    /// exp(-iθ/2·P)
    Rotation(&'static str),
    /// This factor where the target is 1.
    Phase(C64),
    PhaseShift,
    GlobalPhase,
    Swap,
    /// Row-major, on one target or two.
    Fixed(&'static [C64]),
    /// A one-qubit matrix from this many angles.
    Angles(usize, fn(&[f64]) -> Elements),
    /// One matrix on the second target where the first is 0, and the other where it is 1.
    Either([[C64; 4]; 2]),
}

impl Standard {
    pub fn num_angles(&self) -> usize {
        match self.shape {
            Identity(count) | Angles(count, _) => count,
            Rotation(_) | PhaseShift | GlobalPhase => 1,
            Pauli(_) | Phase(_) | Swap | Fixed(_) | Either(_) => 0,
        }
    }

    pub fn num_qubits(&self) -> usize {
        self.num_controls
            + match self.shape {
                GlobalPhase => 0,
                Identity(_) | Phase(_) | PhaseShift | Angles(..) => 1,
                Swap | Either(_) => 2,
                Pauli(letters) | Rotation(letters) => letters.len(),
                Fixed(matrix) => matrix.len().ilog2() as usize / 2,
            }
    }
}

pub(super) fn named(name: &str) -> Option<&'static Standard> {
    static BY_NAME: LazyLock<HashMap<&str, &Standard>> =
        LazyLock::new(|| GATES.iter().flat_map(|gate| gate.names.split(' ').map(move |name| (name, gate))).collect());
    BY_NAME.get(name).copied()
}

/// Whether [`Operation::Named`](super::Operation::Named) knows `name`.
pub fn is_standard_gate(name: &str) -> bool {
    named(name).is_some()
}

use Signature::*;

const fn gate(names: &'static str, num_controls: usize, shape: Signature) -> Standard {
    Standard { names, num_controls, shape }
}

const fn c(re: f64, im: f64) -> C64 {
    C64::new(re, im)
}

const O: C64 = ZERO;
const I: C64 = C64::I;
const HADAMARD: Signature = Fixed(&[c(ROOT, 0.0), c(ROOT, 0.0), c(ROOT, 0.0), c(-ROOT, 0.0)]);
const SQRT_X: Signature = Fixed(&[c(0.5, 0.5), c(0.5, -0.5), c(0.5, -0.5), c(0.5, 0.5)]);
const ECHOED_CROSS_RESONANCE: Signature = {
    let (real, up, down) = (c(ROOT, 0.0), c(0.0, ROOT), c(0.0, -ROOT));
    Fixed(&[O, real, O, up, real, O, down, O, O, up, O, real, down, O, real, O])
};

/// Those of `qelib1.inc` as Qiskit has it and of `stdgates.inc`, more of Qiskit's, and Amazon Braket's names.
static GATES: &[Standard] = &[
    gate("id i", 0, Identity(0)),
    gate("u0 delay", 0, Identity(1)),
    gate("x", 0, Pauli("X")),
    gate("cx CX cnot", 1, Pauli("X")),
    gate("ccx ccnot", 2, Pauli("X")),
    gate("c3x", 3, Pauli("X")),
    gate("c4x", 4, Pauli("X")),
    gate("y", 0, Pauli("Y")),
    gate("cy", 1, Pauli("Y")),
    gate("z", 0, Phase(c(-1.0, 0.0))),
    gate("cz", 1, Phase(c(-1.0, 0.0))),
    gate("ccz", 2, Phase(c(-1.0, 0.0))),
    gate("s", 0, Phase(I)),
    gate("cs", 1, Phase(I)),
    gate("sdg si", 0, Phase(c(0.0, -1.0))),
    gate("csdg", 1, Phase(c(0.0, -1.0))),
    gate("t", 0, Phase(c(ROOT, ROOT))),
    gate("tdg ti", 0, Phase(c(ROOT, -ROOT))),
    gate("p u1 phase phaseshift", 0, PhaseShift),
    gate("cp cu1 cphase cphaseshift", 1, PhaseShift),
    gate("gphase", 0, GlobalPhase),
    gate("h", 0, HADAMARD),
    gate("ch", 1, HADAMARD),
    gate("sx v", 0, SQRT_X),
    gate("csx cv", 1, SQRT_X),
    gate("c3sqrtx c3sx", 3, SQRT_X),
    gate("sxdg vi", 0, Fixed(&[c(0.5, -0.5), c(0.5, 0.5), c(0.5, 0.5), c(0.5, -0.5)])),
    gate("rx", 0, Rotation("X")),
    gate("ry", 0, Rotation("Y")),
    gate("rz", 0, Rotation("Z")),
    gate("crx", 1, Rotation("X")),
    gate("cry", 1, Rotation("Y")),
    gate("crz", 1, Rotation("Z")),
    gate("rxx xx", 0, Rotation("XX")),
    gate("ryy yy", 0, Rotation("YY")),
    gate("rzz zz", 0, Rotation("ZZ")),
    gate("rzx", 0, Rotation("ZX")),
    gate("U u u3", 0, Angles(3, |angles| euler(angles[0], angles[1], angles[2], 0.0))),
    gate("cu3", 1, Angles(3, |angles| euler(angles[0], angles[1], angles[2], 0.0))),
    gate("cu", 1, Angles(4, |angles| euler(angles[0], angles[1], angles[2], angles[3]))),
    gate("u2", 0, Angles(2, |angles| euler(FRAC_PI_2, angles[0], angles[1], 0.0))),
    gate("r prx", 0, Angles(2, |angles| euler(angles[0], angles[1] - FRAC_PI_2, FRAC_PI_2 - angles[1], 0.0))),
    gate("swap", 0, Swap),
    gate("cswap", 1, Swap),
    gate("iswap", 0, Fixed(&[ONE, O, O, O, O, O, I, O, O, I, O, O, O, O, O, ONE])),
    gate("dcx", 0, Fixed(&[ONE, O, O, O, O, O, O, ONE, O, ONE, O, O, O, O, ONE, O])),
    gate("ecr", 0, ECHOED_CROSS_RESONANCE),
    gate("rccx", 1, Either([[ONE, O, O, c(-1.0, 0.0)], [O, c(0.0, -1.0), I, O]])),
    gate("rc3x rcccx", 2, Either([[I, O, O, c(0.0, -1.0)], [O, ONE, c(-1.0, 0.0), O]])),
];

/// e^(iγ) · [cos θ/2, -e^(iλ)·sin θ/2; e^(iφ)·sin θ/2, e^(i(φ + λ))·cos θ/2]
fn euler(theta: f64, phi: f64, lambda: f64, gamma: f64) -> Elements {
    let (sin, cos) = (theta / 2.0).sin_cos();
    let [phi, lambda, gamma] = [phi, lambda, gamma].map(C64::cis);
    smallvec![gamma * cos, -gamma * lambda * sin, gamma * phi * sin, gamma * phi * lambda * cos]
}
