//! What only a [`Builder`] can make. tests/programs has OpenQASM, on every device.

use super::*;
use crate::error::Result;
use crate::invalid;
use crate::precision::widen;
use crate::sim::{Gate, Register, Request, environment};

const NUM_SHOTS: usize = 4000;

pub(super) fn register(num_qubits: i32, is_density: bool) -> Register {
    // Another test may have started it.
    let _ = environment::init(Request { gpu: Some(false), distributed: Some(false), threaded: None });
    let create = if is_density { Register::density_matrix } else { Register::state_vector };
    let mut register = create(num_qubits).unwrap();
    register.seed(&[16]);
    register
}

fn build(num_qubits: usize, num_bits: usize, body: impl FnOnce(&mut Builder) -> Result<()>) -> Program {
    let mut builder = Builder::new(num_qubits, num_bits, 0).unwrap();
    body(&mut builder).and_then(|()| builder.finish()).unwrap()
}

impl Builder {
    fn named(&mut self, name: &str, angles: &[f64], qubits: &[u32]) -> Result<()> {
        self.gate(Operation::Named(name), angles.iter().map(|&angle| angle.into()).collect(), qubits, &[], false)
    }
}

/// Each count must be within five standard deviations.
fn assert_distribution(rows: &[u8], probabilities: &[f64]) {
    let rows = rows.chunks(probabilities.len().ilog2() as usize);
    let (num_shots, mut counts) = (rows.len() as f64, vec![0.0; probabilities.len()]);
    rows.for_each(|row| counts[row.iter().rfold(0, |value, &bit| value << 1 | usize::from(bit))] += 1.0);
    for (count, p) in counts.iter().zip(probabilities) {
        let deviation = (num_shots * p * (1.0 - p)).abs().sqrt();
        assert!((count - num_shots * p).abs() <= 5.0 * deviation + 0.01, "{counts:?} against {probabilities:?}");
    }
}

/// Shots that share their work with and without copies, single shots, and a density matrix all give `probabilities`.
fn assert_every_way(program: &Program, prepare: impl Fn(&mut Register), probabilities: &[f64]) {
    for is_density in [false, true] {
        let mut register = register(program.num_qubits() as i32, is_density);
        for max_copies in [0, 1, 100] {
            prepare(&mut register);
            let rows = register.sample_within(max_copies, program, &[], NUM_SHOTS, &mut |_| Ok(())).unwrap();
            assert_distribution(&rows, probabilities);
            assert_distribution(&rows[..rows.len() / 4], probabilities);
        }
        let shot = |_| {
            prepare(&mut register);
            register.run(program, &[], &mut |_| Ok(())).unwrap()
        };
        assert_distribution(&(0..NUM_SHOTS / 4).flat_map(shot).collect::<Vec<_>>(), probabilities);
    }
}

fn zero(register: &mut Register) {
    register.init_classical(0).unwrap();
}

#[test]
fn teleportation_carries_the_given_state() {
    let program = build(3, 3, |b| {
        b.named("h", &[], &[1])?;
        b.named("cx", &[], &[1, 2])?;
        b.named("cx", &[], &[0, 1])?;
        b.named("h", &[], &[0])?;
        for (qubit, correction) in [(1, "x"), (0, "z")] {
            b.measure(qubit, qubit)?;
            b.reset(qubit)?;
            b.named("h", &[], &[qubit])?;
            b.begin_if(Expr::bits(&[qubit]))?;
            b.named(correction, &[], &[2])?;
            b.end()?;
        }
        b.named("ry", &[-1.0], &[2])?;
        b.measure(2, 2)
    });
    let prepare = |register: &mut Register| {
        zero(register);
        register.apply(Gate::rotate(crate::sim::Axis::Y, 0, 1.0)).unwrap();
    };
    assert_every_way(&program, prepare, &[0.25, 0.25, 0.25, 0.25, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_loop_repeats_until_success() {
    let program = build(2, 2, |b| {
        b.begin_while(Expr::bits(&[0]).unary(Unary::Not))?;
        b.named("h", &[], &[0])?;
        b.named("x", &[], &[1])?;
        b.measure(0, 0)?;
        b.end()?;
        b.measure(1, 1)
    });
    assert_every_way(&program, zero, &[0.0, 1.0 / 3.0, 0.0, 2.0 / 3.0]);
}

#[test]
fn trajectories_match_the_density_matrix() {
    let (root, o) = (C64::from(0.5), C64::ZERO);
    let damping_to_plus = [root, root, root, root, root, -root, root, -root];
    let channels = [
        Channel::damping(0.3),
        Channel::paulis(&[("X", 0.1), ("Y", 0.2)]),
        Channel::paulis(&[("XY", 0.3)]),
        Channel::paulis(&[("XI", 0.2), ("ZY", 0.1)]),
        Channel::kraus(1, &damping_to_plus),
        Channel::kraus(1, &[0.8.into(), o, o, 0.8.into(), o, C64::new(0.0, 0.6), 0.6.into(), o]),
    ];
    for channel in channels.map(|channel| Arc::new(channel.unwrap())) {
        let circuit = |b: &mut Builder| {
            for _ in 0..2 {
                b.named("u", &[1.0, 2.0, 0.5], &[0])?;
                b.named("crx", &[2.0], &[0, 1])?;
                b.channel(channel.clone(), &[0, 1][..channel.num_qubits()])?;
            }
            b.named("ry", &[0.7], &[0])
        };
        let mut exact = register(2, true);
        exact.run(&build(2, 0, circuit), &[], &mut |_| Ok(())).unwrap();
        let measured = build(2, 2, |b| circuit(b).and_then(|()| b.measure(0, 0)).and_then(|()| b.measure(1, 1)));
        assert_every_way(&measured, zero, &exact.probabilities(&[0, 1]).unwrap());
    }
}

#[test]
fn a_condition_sees_the_misread_bit() {
    let program = build(2, 2, |b| {
        b.named("h", &[], &[0])?;
        b.measure(0, 0)?;
        b.readout_error(&[0], &[0.9, 0.1, 0.3, 0.7])?;
        b.begin_if(Expr::bits(&[0]))?;
        b.named("x", &[], &[1])?;
        b.end()?;
        b.measure(1, 1)?;
        b.readout_error(&[1], &[1.0, 0.0, 0.5, 0.5])
    });
    assert_every_way(&program, zero, &[0.6, 0.2, 0.0, 0.2]);
}

/// Small groups finish one shot at a time, but not before they have taken again the draws that postponed them.
#[test]
fn a_classical_end_is_unbiased() {
    let flip = Arc::new(Channel::paulis(&[("Y", 0.25)]).unwrap());
    let program = build(14, 3, |b| {
        (0..4).try_for_each(|qubit| b.named("ry", &[std::f64::consts::FRAC_PI_3], &[qubit]))?;
        for qubit in 0..2 {
            b.measure(qubit, qubit)?;
            b.reset(qubit)?;
            b.named("cx", &[], &[qubit, 13])?;
        }
        b.named("swap", &[], &[2, 12])?;
        b.channel(flip, &[12])?;
        b.named("cx", &[], &[12, 13])?;
        b.measure(13, 2)?;
        b.readout_error(&[2], &[1.0, 0.0, 0.2, 0.8])
    });
    let ones = [0.25, 0.25, 0.375 * 0.8];
    let probability =
        |outcome: usize| (0..3).map(|i| if outcome >> i & 1 == 1 { ones[i] } else { 1.0 - ones[i] }).product();
    for max_copies in [0, 100] {
        let rows = register(14, false).sample_within(max_copies, &program, &[], NUM_SHOTS, &mut |_| Ok(())).unwrap();
        assert_distribution(&rows, &(0..8).map(probability).collect::<Vec<f64>>());
    }
}

#[test]
fn a_matrix_takes_controls_and_an_inverse() {
    let matrix = [C64::ZERO, C64::I, C64::ONE, C64::ZERO];
    let program = build(2, 0, |b| b.gate(Operation::Dense(&matrix), Vec::new(), &[0, 1], &[false], true));
    let mut register = register(2, false);
    register.run(&program, &[], &mut |_| Ok(())).unwrap();
    assert!((widen(register.amplitude(2).unwrap()) + C64::I).norm() < 1e-6);
}

#[test]
fn stopped_shots_leave_the_state_as_it_was() {
    let program = build(1, 1, |b| b.named("h", &[], &[0]).and_then(|()| b.measure(0, 0)));
    let mut register = register(1, false);
    register.init_classical(1).unwrap();
    let error = register.sample_program(&program, &[], 10, &mut |_| Err(invalid!("Stop."))).unwrap_err();
    assert_eq!(error.to_string(), "Stop.");
    assert_eq!(register.probabilities(&[0]).unwrap(), [0.0, 1.0]);
}
