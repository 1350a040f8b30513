//! Ranks as threads, with chunks far smaller than a share, checked against one rank.

use super::world::{Message, Transport, Wait};
use super::*;
use crate::device::cpu::CpuDevice;
use crate::device::{WideForm, WideOp};
use crate::engine::{apply, apply_wide};
use crate::op::Action;
use crate::op::Op;
use crate::plan::tests::{Random, reference};
use crate::precision::{C64, ONE, Real, narrow, widen, widen_real};
use crate::qubits::{Pattern, bit, lowest, members};
use bytemuck::{cast_slice, cast_slice_mut};
use rand_mt::Mt64;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

struct Channels {
    rank: u32,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl Channels {
    fn receive(&self, peer: usize) -> Vec<u8> {
        self.from.lock().unwrap()[peer].recv_timeout(Duration::from_secs(30)).expect("no rank waits for ever")
    }

    fn reduce<T: bytemuck::Pod>(&self, values: &mut [T], join: impl Fn(T, T) -> T) {
        self.to.iter().for_each(|peer| peer.send(cast_slice(values).to_vec()).unwrap());
        cast_slice_mut(values).copy_from_slice(&self.receive(0));
        for bytes in (1..self.to.len()).map(|peer| self.receive(peer)) {
            let others = bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned);
            values.iter_mut().zip(others).for_each(|(value, other)| *value = join(*value, other));
        }
    }
}

impl Transport for Channels {
    fn minimum(&self, values: &mut [i64]) {
        self.reduce(values, i64::min);
    }

    fn sum(&self, values: &mut [f64]) {
        self.reduce(values, |a, b| a + b);
    }

    fn broadcast(&self, root: u32, bytes: &mut [u8]) {
        self.to.iter().filter(|_| root == self.rank).for_each(|peer| peer.send(bytes.to_vec()).unwrap());
        bytes.copy_from_slice(&self.receive(root as usize));
    }

    unsafe fn post(&self, sends: &[Message], receives: &[Message]) -> Wait<'_, Vec<usize>> {
        // SAFETY: the caller lends the memory.
        let memory = |message: &Message| unsafe { std::slice::from_raw_parts_mut(message.address, message.len) };
        sends.iter().for_each(|send| self.to[send.peer as usize].send(memory(send).to_vec()).unwrap());
        let receives = receives.to_vec();
        let deliver = move |message: &Message| {
            let bytes = self.receive(message.peer as usize);
            memory(message)[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        };
        Box::new(move || receives.iter().map(deliver).collect())
    }

    fn reads_gpu_memory(&self, _: crate::device::gpu::Vendor) -> Result<bool> {
        Ok(false)
    }

    fn leave_together(&self, message: &str) {
        panic!("{message}");
    }

    fn close(&self) {}

    fn is_open(&self) -> bool {
        true
    }
}

fn on_ranks(size: u32, body: impl Fn(&'static World) + Sync) {
    let mut inboxes: Vec<Vec<_>> = (0..size).map(|_| Vec::new()).collect();
    let mut connect = || {
        inboxes.iter_mut().map(|inbox| (channel(), inbox)).map(|((to, from), inbox)| (inbox.push(from), to).1).collect()
    };
    let outboxes: Vec<Vec<_>> = (0..size).map(|_| connect()).collect();
    std::thread::scope(|scope| {
        for ((rank, to), from) in (0..).zip(outboxes).zip(inboxes) {
            let transport: Box<dyn Transport> = Box::new(Channels { rank, to, from: Mutex::new(from) });
            let world = World { rank, size, transport: Some(transport), chunk_qubits: [2; 2], ..World::default() };
            let body = &body;
            scope.spawn(move || body(Box::leak(Box::new(world))));
        }
    });
}

fn local(num_qubits: u32) -> Result<Box<dyn Device>> {
    Ok(Box::new(CpuDevice::allocate(num_qubits, false)?))
}

fn holding(world: &'static World, amps: &[Amp]) -> ClusterDevice<'static> {
    let mut state = ClusterDevice::allocate(world, amps.len().ilog2(), Place::Host, local).unwrap();
    state.transfer(Transfer::Set(0, amps)).unwrap();
    state
}

/// Some are zero, since those travel differently.
fn random_amps(random: &mut Random, num_qubits: u32) -> Vec<Amp> {
    (0..1 << num_qubits).map(|_| narrow(random.phase() * f64::from(random.below(3)))).collect()
}

fn read(state: &mut dyn Device) -> Vec<C64> {
    let mut amps = vec![Amp::ZERO; 1 << state.num_qubits()];
    state.get(0, &mut amps).unwrap();
    amps.into_iter().map(widen).collect()
}

#[track_caller]
fn assert_near(got: &[C64], expected: &[C64]) {
    let tolerance = 1000.0 * widen_real(Real::EPSILON) * expected.iter().map(|value| value.norm()).fold(1.0, f64::max);
    assert_eq!(got.len(), expected.len());
    assert_eq!(got.iter().zip(expected).position(|(a, b)| !(a - b).norm().le(&tolerance)), None);
}

fn after(amps: &[Amp], ops: &[Op]) -> Vec<C64> {
    ops.iter().fold(amps.iter().copied().map(widen).collect(), |state: Vec<_>, op| reference(&state, op))
}

#[test]
fn random_circuits_match_the_dense_reference() {
    for (size, num_qubits, kinds) in [(2, 7, lowest(17)), (4, 8, lowest(17)), (16, 7, lowest(17)), (8, 3, 0b1011_1111)]
    {
        on_ranks(size, |world| {
            let mut random = Random(Mt64::new(size.into()));
            for round in 0..12 {
                let (amps, kinds) = (random_amps(&mut random, num_qubits), kinds & (random.0.next_u64() | 1));
                let ops: Vec<Op> = (0..24).map(|_| random.op(num_qubits, kinds)).collect();
                let mut state = holding(world, &amps);
                ops.chunks([1, 5, 24][round % 3]).for_each(|batch| apply(&mut state, batch).unwrap());
                assert_near(&read(&mut state), &after(&amps, &ops));
            }
        });
    }
}

#[test]
fn sums_and_wide_operators_match_one_rank() {
    let results = |make: &dyn Fn(&[Amp]) -> Box<dyn Device>| -> Result<Vec<Vec<C64>>> {
        let mut random = Random(Mt64::new(1));
        let [mut state, mut other, mut small] = [8, 8, 4].map(|qubits| make(&random_amps(&mut random, qubits)));
        let mut term =
            || PauliTerm { x: random.below(256).into(), z: random.below(256).into(), coefficient: random.phase() };
        let sum: Vec<_> = (0..40).map(|_| term()).collect();
        let diagonal = Coset { base: 0, generators: (0..4).map(|qubit| 0x11 << qubit).collect() };
        let mut results =
            vec![state.expectations(&[&sum[..7], &sum[7..]])?, vec![state.sum(Reduction::Image(&diagonal, &sum))?]];
        state.assign(Assignment::AddImage(&other.lend(Place::Host)?, &sum))?;
        other.fill(&Fill::Image { of: &diagonal, sum: &sum })?;
        for kept in [0b0011, 0b0110, 0b1001, 0b1100] {
            let traced = Coset { base: 0, generators: members(0xF & !kept).map(|qubit| 0x11 << qubit).collect() };
            let bins: Vec<u64> = members(kept * 0x11).map(bit).collect();
            small.assign(Assignment::BinSums { source: &state.lend(Place::Host)?, over: &traced, bins: &bins })?;
            results.push(read(&mut *small));
        }
        for targets in [[7, 0, 6, 3], [2, 5, 6, 7], [0, 2, 3, 4]] {
            let (controls, targets, conjugate) = (Pattern::ones(bit(1)), targets.into_iter().collect(), false);
            let (elements, form) = (small.lend(Place::Host)?, WideForm::Diagonal { exponent: ONE });
            apply_wide(&mut *other, &WideOp { controls, targets, elements, form, conjugate })?;
            let (elements, form) = (Operand::host(random_amps(&mut random, 8)), WideForm::Dense { transpose: false });
            apply_wide(&mut *state, &WideOp { controls, targets, elements, form, conjugate })?;
        }
        results.extend([read(&mut *state), read(&mut *other)]);
        Ok(results)
    };
    let expected =
        results(&|amps| local(amps.len().ilog2()).and_then(|mut state| state.set(0, amps).map(|()| state)).unwrap());
    let expected = expected.unwrap();
    for size in [2, 4] {
        on_ranks(size, |world| {
            let got = results(&|amps| Box::new(holding(world, amps))).unwrap();
            got.iter().zip(&expected).for_each(|(got, expected)| assert_near(got, expected));
        });
    }
}

#[test]
fn ranks_may_cut_their_queues_in_different_places() {
    on_ranks(4, |world| {
        let mut random = Random(Mt64::new(2));
        let amps = random_amps(&mut random, 7);
        let ops: Vec<Op> = (0..60).map(|_| random.op(7, lowest(12))).collect();
        let mut state = holding(world, &amps);
        ops.chunks([60, 1, 7, 23][world.rank as usize]).for_each(|batch| apply(&mut state, batch).unwrap());
        assert_near(&read(&mut state), &after(&amps, &ops));
    });
}

#[test]
fn a_failure_on_one_rank_reaches_all_of_them() {
    on_ranks(4, |world| {
        let failure = move || if world.rank == 2 { Err(Error::Device("It broke.".into())) } else { Ok(()) };
        let refused = ClusterDevice::allocate(world, 6, Place::Host, move |qubits| failure().and(local(qubits)));
        assert_eq!(refused.err().unwrap().to_string(), "On rank 2: It broke.");

        let mut state = holding(world, &[Amp::ONE; 64]);
        state.attempt(|_| failure());
        assert_eq!(state.transfer(Transfer::Download(0..1)).is_err(), world.rank == 2);
        assert_eq!(apply(&mut state, &[Action::Swap(0, 5).into()]).unwrap_err().to_string(), "On rank 2: It broke.");
        state.assign(Assignment::Fill(&Fill::Constant(ONE))).unwrap();
        assert_near(&read(&mut state), &[ONE; 64]);
    });
}
