//! Amplitudes that one device lends to another.

use crate::precision::Amp;
use std::borrow::Cow;
use std::marker::PhantomData;

/// Read-only amplitudes of another state or operator. A GPU accepts either kind of [`Amps`].
#[derive(Clone, Debug)]
pub struct Operand<'a> {
    /// If `amps` holds fewer than 2^num_qubits, they are this rank's share, and only a cluster may be given them.
    pub num_qubits: u32,
    pub amps: Amps<'a>,
}

#[derive(Clone, Debug)]
pub enum Amps<'a> {
    Host(Cow<'a, [Amp]>),
    Gpu(DeviceSlice<'a>),
}

/// Amplitudes in GPU memory that stay alive and unchanged for `'a`.
#[derive(Clone, Copy, Debug)]
pub struct DeviceSlice<'a> {
    pub(crate) address: u64,
    pub(crate) len: u64,
    pub(crate) owner: PhantomData<&'a [Amp]>,
}

impl<'a> Operand<'a> {
    /// A whole vector, whose length is a power of two.
    pub fn host(amps: impl Into<Cow<'a, [Amp]>>) -> Self {
        let amps = amps.into();
        Self { num_qubits: amps.len().ilog2(), amps: Amps::Host(amps) }
    }

    /// This rank holds 2^local_qubits of the amplitudes.
    pub fn local_qubits(&self) -> u32 {
        match &self.amps {
            Amps::Host(amps) => amps.len().ilog2(),
            Amps::Gpu(slice) => slice.len.ilog2(),
        }
    }

    /// The 2^num_qubits local amplitudes from `start`, as a whole vector.
    pub fn part(&self, start: u64, num_qubits: u32) -> Operand<'_> {
        let len = 1 << num_qubits;
        assert!(start + len <= 1 << self.local_qubits());
        let amps = match &self.amps {
            Amps::Host(amps) => Amps::Host(Cow::Borrowed(&amps[start as usize..][..len as usize])),
            Amps::Gpu(slice) => {
                Amps::Gpu(DeviceSlice { address: slice.address + start * size_of::<Amp>() as u64, len, ..*slice })
            }
        };
        Operand { num_qubits, amps }
    }
}
