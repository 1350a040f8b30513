//! Circuits as compilers spell them must keep their product, and come back as the gates that they stand for.

use super::{are_in_pieces, simplify};
use crate::op::{Action, Op, PauliTerm};
use crate::plan::tests::{Random, reference};
use crate::precision::{C64, ONE, Real, ZERO, narrow, narrow_real, widen, widen_real};
use crate::qubits::{Pattern, bit, members};
use rand_mt::Mt64;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, PI};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Entangler {
    Cnot,
    ReversedCnot,
    Cz,
    Ecr,
    Rxx,
    Rzz,
    Iswap,
}

/// How one-qubit gates are spelt.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Singles {
    AsWritten,
    /// Each run is one matrix.
    Merged,
    /// Each run is RZ·SX·RZ·SX·RZ.
    RzSx,
}

fn spellings() -> impl Iterator<Item = (Entangler, Singles)> {
    let singles = [Singles::AsWritten, Singles::Merged, Singles::RzSx];
    use Entangler::*;
    let entanglers = [Cnot, ReversedCnot, Cz, Ecr, Rxx, Rzz, Iswap];
    entanglers.into_iter().flat_map(move |entangler| singles.map(|singles| (entangler, singles)))
}

/// Writes circuits with angles and matrices rounded as they are when they come through the API.
struct Compiler {
    entangler: Entangler,
    singles: Singles,
    runs: [Option<[C64; 4]>; 16],
    ops: Vec<Op>,
}

fn dense(targets: &[u8], matrix: &[C64]) -> Op {
    let matrix = matrix.iter().map(|&element| widen(narrow(element))).collect();
    Action::Dense { targets: targets.iter().copied().collect(), matrix }.into()
}

fn phase(qubits: u64, factor: C64) -> Op {
    let action = Action::scaling(factor);
    Op { controls: Pattern::ones(qubits), action }
}

fn not(controls: u64, target: u8) -> Op {
    let action = Action::Pauli { identity: ZERO, term: PauliTerm { x: bit(target), z: 0, coefficient: ONE } };
    Op { controls: Pattern::ones(controls), action }
}

fn rotation(x: u64, z: u64, angle: f64) -> Op {
    let (sin, cos) = (widen_real(narrow_real(angle)) / 2.0).sin_cos();
    let coefficient = -C64::I.powu((x & z).count_ones() + 1) * sin;
    Action::Pauli { identity: cos.into(), term: PauliTerm { x, z, coefficient } }.into()
}

impl Compiler {
    fn compile((entangler, singles): (Entangler, Singles), circuit: impl FnOnce(&mut Self)) -> Vec<Op> {
        let mut compiler = Self { entangler, singles, runs: [None; 16], ops: Vec::new() };
        circuit(&mut compiler);
        (0..16).for_each(|qubit| compiler.end_run(qubit));
        compiler.ops
    }

    fn gate(&mut self, qubit: u8, [a, b, c, d]: [C64; 4]) {
        let [e, f, g, h] = self.runs[usize::from(qubit)].unwrap_or([ONE, ZERO, ZERO, ONE]);
        self.runs[usize::from(qubit)] = Some([a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h]);
        if self.singles == Singles::AsWritten {
            self.end_run(qubit);
        }
    }

    fn end_run(&mut self, qubit: u8) {
        let Some(matrix @ [a, b, c, d]) = self.runs[usize::from(qubit)].take() else { return };
        if self.singles != Singles::RzSx {
            return self.ops.push(dense(&[qubit], &matrix));
        }
        let root = (a * d - b * c).sqrt();
        let (sum, difference) = ((d / root).arg(), (c / root).arg());
        let (stay, cross) = (C64::new(0.5, 0.5), C64::new(0.5, -0.5));
        let sx = dense(&[qubit], &[stay, cross, cross, stay]);
        let rz = |angle| rotation(0, bit(qubit), angle);
        let theta = 2.0 * c.norm().atan2(a.norm());
        self.ops.extend([rz(sum - difference), sx.clone(), rz(theta - PI), sx, rz(sum + difference - PI)]);
    }

    fn native(&mut self, op: Op) {
        members(op.touched()).for_each(|qubit| self.end_run(qubit));
        self.ops.push(op);
    }

    fn h(&mut self, qubit: u8) {
        self.gate(qubit, [1.0, 1.0, 1.0, -1.0].map(|sign| (sign * FRAC_1_SQRT_2).into()));
    }

    fn p(&mut self, qubit: u8, angle: f64) {
        self.gate(qubit, [ONE, ZERO, ZERO, C64::cis(angle)]);
    }

    fn rx(&mut self, qubit: u8, angle: f64) {
        let (cos, sin) = ((angle / 2.0).cos().into(), -C64::I * (angle / 2.0).sin());
        self.gate(qubit, [cos, sin, sin, cos]);
    }

    fn cx(&mut self, control: u8, target: u8) {
        let (turned, op) = match self.entangler {
            Entangler::Cnot => (0, not(bit(control), target)),
            Entangler::ReversedCnot => (bit(control) | bit(target), not(bit(target), control)),
            Entangler::Cz => (bit(target), phase(bit(control) | bit(target), -ONE)),
            Entangler::Ecr => {
                self.p(control, -FRAC_PI_2);
                self.gate(control, [ZERO, -ONE, ONE, ZERO]);
                self.rx(target, FRAC_PI_2);
                let (o, l, i) = (ZERO, ONE * FRAC_1_SQRT_2, C64::I * FRAC_1_SQRT_2);
                (0, dense(&[control, target], &[o, l, o, i, l, o, -i, o, o, i, o, l, -i, o, l, o]))
            }
            Entangler::Rxx | Entangler::Rzz => {
                let both = bit(control) | bit(target);
                self.p(control, -FRAC_PI_2);
                self.rx(target, -FRAC_PI_2);
                match self.entangler {
                    Entangler::Rxx => (bit(control), rotation(both, 0, FRAC_PI_2)),
                    _ => (bit(target), rotation(0, both, FRAC_PI_2)),
                }
            }
            Entangler::Iswap => {
                let (o, l, i) = (ZERO, ONE, C64::I);
                let iswap = dense(&[control, target], &[l, o, o, o, o, o, i, o, o, i, o, o, o, o, o, l]);
                self.p(target, FRAC_PI_2);
                self.native(iswap.clone());
                self.rx(control, FRAC_PI_2);
                self.native(iswap);
                self.p(control, -FRAC_PI_2);
                self.p(target, FRAC_PI_2);
                return self.rx(target, FRAC_PI_2);
            }
        };
        members(turned).for_each(|qubit| self.h(qubit));
        self.native(op);
        members(turned).for_each(|qubit| self.h(qubit));
    }

    fn swap(&mut self, a: u8, b: u8) {
        [(a, b), (b, a), (a, b)].into_iter().for_each(|(control, target)| self.cx(control, target));
    }

    fn zz(&mut self, a: u8, b: u8, angle: f64) {
        self.cx(a, b);
        self.p(b, angle);
        self.cx(a, b);
    }

    fn controlled_phase(&mut self, a: u8, b: u8, angle: f64) {
        self.p(a, angle / 2.0);
        self.zz(a, b, -angle / 2.0);
        self.p(b, angle / 2.0);
    }

    /// H, then a T or its inverse after each CNOT, then H.
    fn gray_walk(&mut self, controls: &[u8], target: u8, mut angle: f64) {
        self.h(target);
        self.p(target, angle);
        for &control in controls {
            self.cx(control, target);
            angle = -angle;
            self.p(target, angle);
        }
    }

    fn toffoli(&mut self, a: u8, b: u8, target: u8, angle: f64) {
        self.gray_walk(&[b, a, b], target, angle);
        self.cx(a, target);
        self.h(target);
        self.controlled_phase(a, b, 2.0 * angle);
    }

    fn relative_phase_toffoli(&mut self, a: u8, b: u8, target: u8) {
        self.gray_walk(&[b, a, b], target, FRAC_PI_4);
        self.h(target);
    }

    /// Each gate of a Toffoli, with a further control.
    fn controlled_toffoli(&mut self, control: u8, a: u8, b: u8, target: u8) {
        let controlled_hadamard = |compiler: &mut Self| {
            let turn = |angle: f64| [angle.cos(), -angle.sin(), angle.sin(), angle.cos()].map(C64::from);
            compiler.gate(target, turn(PI / 8.0));
            compiler.cx(control, target);
            compiler.gate(target, turn(-PI / 8.0));
        };
        let step = |compiler: &mut Self, from: u8, to: u8, angle: f64| {
            compiler.native(not(bit(control) | bit(from), to));
            compiler.native(phase(bit(control) | bit(to), C64::cis(angle)));
        };
        controlled_hadamard(self);
        for (from, sign) in [(b, -1.0), (a, 1.0), (b, -1.0), (a, 1.0)] {
            step(self, from, target, sign * FRAC_PI_4);
        }
        controlled_hadamard(self);
        self.native(phase(bit(control) | bit(a), C64::cis(FRAC_PI_4)));
        step(self, a, b, -FRAC_PI_4);
        step(self, a, b, FRAC_PI_4);
    }

    /// `paulis` has 0 for Z, 1 for X and 2 for Y. The parity is gathered along a ladder, or all on the last qubit.
    fn gadget(&mut self, paulis: &[(u8, u32)], is_ladder: bool, angle: f64) {
        let turn = |compiler: &mut Self, angle: f64| {
            paulis.iter().for_each(|&(qubit, pauli)| match pauli {
                0 => {}
                1 => compiler.h(qubit),
                _ => compiler.rx(qubit, angle),
            });
        };
        let last = paulis[paulis.len() - 1].0;
        let mut cnots: Vec<_> =
            paulis.windows(2).map(|two| (two[0].0, if is_ladder { two[1].0 } else { last })).collect();
        turn(self, FRAC_PI_2);
        cnots.iter().for_each(|&(control, target)| self.cx(control, target));
        self.p(last, angle);
        if is_ladder {
            cnots.reverse();
        }
        cnots.iter().for_each(|&(control, target)| self.cx(control, target));
        turn(self, -FRAC_PI_2);
    }

    /// One of the patterns above, a piece of one, or any Op.
    fn anything(&mut self, random: &mut Random, num_qubits: u32, kinds: u64) {
        let mut qubits: Vec<u8> = (0..num_qubits as u8).collect();
        qubits.sort_by_cached_key(|_| random.below(1 << 20));
        let (a, b, c, d) = (qubits[0], qubits[1], qubits[2], qubits[3]);
        let nudge = [0.0, 0.0, 0.0, 1e-9, 1e-13, 0.3][random.below(6) as usize];
        let angle = f64::from(random.below(8)) * FRAC_PI_4 + nudge;
        match members(kinds).nth(random.below(kinds.count_ones()) as usize).unwrap() {
            0 => self.h(a),
            1 => self.p(a, angle),
            2 => self.rx(a, angle),
            3 => self.native(not(0, a)),
            4 => self.cx(a, b),
            5 => self.swap(a, b),
            6 => self.zz(a, b, angle),
            7 => self.controlled_phase(a, b, angle),
            8 => self.toffoli(a, b, c, FRAC_PI_4 + nudge),
            9 => self.relative_phase_toffoli(a, b, c),
            10 => self.controlled_toffoli(a, b, c, d),
            11 => self.native(not(bit(a) | bit(b), c)),
            12 => self.native(phase(bit(a) | bit(b) | bit(qubits[random.below(3) as usize]), C64::cis(angle))),
            13 => self.native(rotation(0, bit(a) | bit(b) | bit(qubits[random.below(3) as usize]), angle)),
            14 => {
                let len = 2 + random.below(3) as usize;
                let paulis: Vec<_> = qubits[..len].iter().map(|&qubit| (qubit, random.below(3))).collect();
                self.gadget(&paulis, random.below(2) == 0, angle);
            }
            _ => self.native(random.op(num_qubits, if num_qubits < 7 { 0b1_1100_0000_0011_1111 } else { 0x1ffff })),
        }
    }
}

fn run(ops: &[Op], state: &[C64]) -> Vec<C64> {
    ops.iter().fold(state.to_vec(), |state, op| reference(&state, op))
}

/// Simplifies, and checks the product on a random state.
fn simplified(ops: &[Op], num_qubits: u32) -> Vec<Op> {
    let (mut new, mut random) = (ops.to_vec(), Random(Mt64::new(0)));
    simplify(&mut new);
    let start: Vec<C64> = (0..1 << num_qubits).map(|_| random.phase()).collect();
    let (got, expected) = (run(&new, &start), run(ops, &start));
    let squared: f64 = got.iter().zip(&expected).map(|(got, expected)| (got - expected).norm_sqr()).sum();
    let error = (squared / expected.iter().map(C64::norm_sqr).sum::<f64>()).sqrt();
    assert!(error < (32.0 + 2.0 * ops.len() as f64) * widen_real(Real::EPSILON), "{error:e}: {ops:?} became {new:?}");
    new
}

/// The qubits that each Op moves and touches, but for a global phase.
fn outline(ops: &[Op]) -> Vec<(u64, u64)> {
    ops.iter().map(|op| (op.moved(), op.touched())).filter(|&(_, touched)| touched != 0).collect()
}

#[test]
fn random_circuits_rich_in_patterns_keep_their_product() {
    let mut random = Random(Mt64::new(1));
    for spelling in spellings().collect::<Vec<_>>().into_iter().cycle().take(3000) {
        let num_qubits = [4, 4, 4, 5, 7][random.below(5) as usize];
        let kinds = random.0.next_u64() & 0xffff | bit(random.below(16) as u8);
        let len = 1 + random.below(40);
        let circuit =
            |compiler: &mut Compiler| (0..len).for_each(|_| compiler.anything(&mut random, num_qubits, kinds));
        simplified(&Compiler::compile(spelling, circuit), num_qubits);
    }
}

/// Each rewrite reads the gates that the last one made, so an error that it magnified would grow without bound.
#[test]
fn errors_do_not_compound_along_a_chain_of_rewrites() {
    let mut random = Random(Mt64::new(6));
    for spelling in spellings().collect::<Vec<_>>().into_iter().cycle().take(1500) {
        // One motif of two to four CNOTs on qubit 0 repeats, with other angles and controls each time.
        let motif: Vec<u32> = (0..2 + random.below(4) / 2 * random.below(3))
            .flat_map(|cnot| [10 + cnot % 2 * random.below(6) / 4, random.below(10), random.below(16)])
            .collect();
        let chain = |compiler: &mut Compiler| {
            (0..4).for_each(|_| compiler.anything(&mut random, 5, 0b100_0100_0111));
            for step in 0..60 {
                let (a, b, angle) = (1 + step % 4, 1 + (step + 1) % 4, PI * random.phase().re);
                motif.iter().for_each(|kind| match kind {
                    0 | 1 => compiler.p(0, angle),
                    2 => compiler.p(0, FRAC_PI_4),
                    3 => compiler.rx(0, FRAC_PI_2),
                    4 => compiler.rx(0, angle),
                    5 => compiler.h(0),
                    6 => compiler.native(not(0, 0)),
                    7 | 8 => compiler.native(not(0, a)),
                    9 => compiler.swap(a, b),
                    10 => compiler.cx(a, 0),
                    11 => compiler.cx(b, 0),
                    _ => {}
                });
            }
        };
        simplified(&Compiler::compile(spelling, chain), 5);
    }
}

#[test]
fn every_spelling_gives_the_native_gate() {
    for spelling in spellings() {
        let check = |circuit: &dyn Fn(&mut Compiler), native: &[(u64, u64)]| {
            let new = simplified(&Compiler::compile(spelling, circuit), 5);
            assert_eq!(outline(&new), native, "{spelling:?}: {new:?}");
        };
        check(&|compiler| compiler.controlled_phase(0, 2, 0.3), &[(0, 0b101)]);
        check(&|compiler| compiler.controlled_phase(0, 2, PI), &[(0, 0b101)]);
        check(&|compiler| compiler.zz(0, 2, 0.3), &[(0, 0b101), (0, 0b1), (0, 0b100)]);
        check(&|compiler| compiler.toffoli(0, 3, 1, FRAC_PI_4), &[(0b10, 0b1011)]);
        check(&|compiler| compiler.toffoli(0, 3, 1, -FRAC_PI_4), &[(0b10, 0b1011)]);
        check(&|compiler| compiler.controlled_toffoli(4, 0, 3, 1), &[(0b10, 0b11011)]);
        for (is_ladder, angle) in [(true, 0.3), (false, 0.3), (true, FRAC_PI_2)] {
            let paulis = [(0, 1), (1, 0), (2, 2), (3, 0), (4, 1)];
            check(&|compiler| compiler.gadget(&paulis, is_ladder, angle), &[(0b10101, 0b11111)]);
        }
    }
}

#[test]
fn neighbouring_patterns_are_found_though_their_one_qubit_gates_are_merged() {
    let mut random = Random(Mt64::new(2));
    for spelling in spellings() {
        for kinds in [bit(8), bit(8) | bit(4) | bit(3), bit(14)] {
            let ops = Compiler::compile(spelling, |compiler| {
                for _ in 0..100 {
                    let mut qubits: Vec<u8> = (0..8).collect();
                    qubits.sort_by_cached_key(|_| random.below(1 << 20));
                    let paulis: Vec<_> = qubits[..5].iter().map(|&qubit| (qubit, random.below(3))).collect();
                    match members(kinds).nth(random.below(kinds.count_ones()) as usize).unwrap() {
                        3 => compiler.native(not(0, qubits[0])),
                        4 => compiler.cx(qubits[0], qubits[1]),
                        8 => compiler.toffoli(qubits[0], qubits[1], qubits[2], FRAC_PI_4),
                        _ => compiler.gadget(&paulis, true, random.phase().re),
                    }
                }
            });
            let len = simplified(&ops, 8).len();
            assert!(len <= 140, "{spelling:?}: 100 gates of kinds {kinds:b} came back as {len}");
        }
    }
}

#[test]
fn compiled_circuits_are_told_from_native_ones() {
    let mut random = Random(Mt64::new(5));
    for spelling in spellings() {
        let mut check = |kinds: u64| {
            let circuit = |compiler: &mut Compiler| (0..200).for_each(|_| compiler.anything(&mut random, 16, kinds));
            are_in_pieces(&Compiler::compile(spelling, circuit))
        };
        assert!([6, 7, 8, 14].into_iter().all(|pattern| check(bit(0) | bit(pattern))), "{spelling:?}");
        assert!(!check(bit(0) | bit(2) | bit(11) | bit(12) | bit(13)), "{spelling:?}");
    }
}

#[test]
fn three_cnots_are_a_swap_or_one_matrix() {
    let mut random = Random(Mt64::new(4));
    for spelling in spellings() {
        let swap = Compiler::compile(spelling, |compiler| compiler.swap(0, 2));
        let new = simplified(&swap, 3);
        assert!(outline(&new).len() == 1 && matches!(new[0].action, Action::Swap(0, 2)), "{spelling:?}: {new:?}");
        let general = Compiler::compile(spelling, |compiler| {
            for _ in 0..3 {
                for qubit in [0, 2] {
                    compiler.rx(qubit, random.phase().re);
                    compiler.p(qubit, random.phase().re);
                    compiler.rx(qubit, random.phase().re);
                }
                compiler.cx(0, 2);
            }
        });
        let outline = outline(&simplified(&general, 3));
        assert!(outline[0] == (0b101, 0b101) && outline.len() <= 3, "{spelling:?}: {outline:?}");
    }
}

#[test]
fn swaps_that_routing_has_merged_into_a_pattern_divide_nothing() {
    for spelling in spellings() {
        let routed = Compiler::compile(spelling, |compiler| {
            compiler.gray_walk(&[1], 2, FRAC_PI_4);
            // A CNOT from 0 to 2, and then a swap of them.
            compiler.cx(2, 0);
            compiler.cx(0, 2);
            compiler.p(0, FRAC_PI_4);
            compiler.cx(1, 0);
            compiler.p(0, -FRAC_PI_4);
            compiler.swap(1, 3);
            compiler.cx(2, 0);
            compiler.h(0);
            compiler.controlled_phase(2, 3, FRAC_PI_2);
        });
        let new = simplified(&routed, 4);
        assert_eq!(outline(&new), [(0b100, 0b111), (0b101, 0b101), (0b1010, 0b1010)], "{spelling:?}: {new:?}");
    }
}

#[test]
fn a_tiny_angle_acts_and_a_cancellation_is_exact() {
    let mut ops = vec![rotation(1, 0, 1e-9), not(0b10, 2), rotation(0b100, 0, 1e-9), not(0b10, 2), not(0, 1)];
    ops.extend(Compiler::compile((Entangler::Cnot, Singles::AsWritten), |compiler| [3, 3].map(|q| compiler.h(q))[0]));
    let mut start = vec![ZERO; 16];
    start[0] = ONE;
    let state = run(&simplified(&ops, 4), &start);
    assert!([0b011, 0b110].iter().all(|&index| (state[index] - C64::new(0.0, -5e-10)).norm() < 1e-15), "{state:?}");
    assert_eq!(state[8..], [ZERO; 8]);
}

#[test]
fn the_norm_does_not_drift() {
    const GATES: usize = 2000;
    const BATCHES: usize = 40;
    let mut random = Random(Mt64::new(3));
    let norm = |state: &[C64]| state.iter().map(C64::norm_sqr).sum::<f64>();
    for kinds in [0b1111, 0b1111_1111, 0b1100_1100] {
        let mut state = vec![C64::from(0.125); 64];
        for _ in 0..BATCHES {
            let mut ops = Vec::new();
            while ops.len() < GATES {
                let (a, step, angle) = (random.below(6), 1 + random.below(5), PI * random.phase().re);
                let (a, b) = (a as u8, ((a + step) % 6) as u8);
                match members(kinds).nth(random.below(kinds.count_ones()) as usize).unwrap() {
                    0 => ops.push(rotation(bit(a), 0, angle)),
                    1 => ops.push(rotation(bit(a), bit(a), angle)),
                    2 => ops.push(rotation(0, bit(a), angle)),
                    3 => ops.push(not(bit(a), b)),
                    4 => ops.push(phase(bit(a) | bit(b), C64::cis(angle))),
                    5 => ops.push(rotation(bit(a) | bit(b), 0, angle)),
                    6 => ops.extend([not(bit(a), b), rotation(0, bit(b), angle), not(bit(a), b)]),
                    _ => ops.extend([not(bit(a), b), not(bit(b), a), not(bit(a), b)]),
                }
            }
            simplify(&mut ops);
            state = run(&ops, &state);
        }
        // Unbiased roundings make a random walk. A bias of a hundredth of one a gate would go three times as far.
        let roundings = (norm(&state) - 1.0) / widen_real(Real::EPSILON);
        assert!(roundings.abs() < ((GATES * BATCHES) as f64).sqrt(), "{kinds:b}: {roundings}");
    }
}

#[test]
fn a_not_at_the_end_of_a_wire_joins_the_gate_that_last_mixed_it() {
    let ops = Compiler::compile((Entangler::Cz, Singles::AsWritten), |compiler| {
        compiler.rx(0, 0.4);
        compiler.controlled_phase(0, 1, 0.3);
        compiler.native(not(0, 0));
    });
    let new = simplified(&ops, 2);
    assert_eq!(new.iter().filter(|op| op.moved() != 0).count(), 1, "{new:?}");
}

#[test]
fn a_quarter_turn_between_two_cnots_cancels_a_cz() {
    let ops = Compiler::compile((Entangler::Cnot, Singles::AsWritten), |compiler| {
        compiler.zz(0, 1, FRAC_PI_2);
        compiler.native(phase(0b11, -ONE));
    });
    let new = simplified(&ops, 2);
    assert!(new.iter().all(|op| op.touched() != 0b11), "{new:?}");
}
