//! Amplitudes in GPU memory, views of them, and operands brought beside them.

use super::card::Buffer;
use super::stream::{Scratch, Stream};
use crate::device::{Amps, Operand};
use crate::error::Result;
use crate::precision::Amp;
use crate::sys::fork::LongLock;
use crate::sys::memory::{HostAmps, bytes_of};
use std::ops::Range;
use std::sync::{Arc, Weak};

const AMP_BYTES: u64 = size_of::<Amp>() as u64;

/// Host operands that can be read in order come over 2^this amplitudes at a time.
const STAGED_QUBITS: u32 = 21;

pub struct GpuDevice {
    /// Declared first, so that its work ends before the memory goes.
    pub(super) stream: Arc<Stream>,
    pub(super) address: u64,
    pub(super) num_qubits: u32,
    pub(super) mirror: *mut Amp,
    /// None in a view of another.
    _memory: Option<(Buffer, HostAmps)>,
}

// SAFETY: `mirror` points into memory that this device owns, or borrows exclusively.
unsafe impl Send for GpuDevice {}

/// An operand's amplitudes in GPU memory.
pub(super) struct Resident<'a> {
    pub address: u64,
    _copy: Option<Scratch<'a>>,
}

impl GpuDevice {
    /// Every amplitude is zero.
    pub fn allocate(num_qubits: u32) -> Result<Self> {
        Self::zeroed(Arc::new(Stream::new(super::device()?)?), num_qubits, HostAmps::reserve)
    }

    /// For an operator's elements, which are all written on the host too. That memory is claimed now, when a refusal
    /// loses nothing.
    pub fn allocate_mirrored(num_qubits: u32) -> Result<Self> {
        // Each use of it is waited for, so one serves all operators.
        static SHARED: LongLock<Weak<Stream>> = LongLock::new(Weak::new());
        let stream = {
            let mut shared = SHARED.lock();
            let stream = shared.upgrade().map_or_else(|| Stream::new(super::device()?).map(Arc::new), Ok)?;
            *shared = Arc::downgrade(&stream);
            stream
        };
        Self::zeroed(stream, num_qubits, HostAmps::claimed).and_then(|device| device.stream.finish().map(|()| device))
    }

    fn zeroed(stream: Arc<Stream>, num_qubits: u32, mirror: fn(u32) -> Result<HostAmps>) -> Result<Self> {
        let amps = stream.device.allocate(bytes_of(num_qubits))?;
        stream.zero(amps.address, amps.bytes)?;
        let mirror = mirror(num_qubits)?;
        Ok(Self { stream, address: amps.address, num_qubits, mirror: mirror.address(), _memory: Some((amps, mirror)) })
    }

    pub(super) fn len(&self) -> u64 {
        1 << self.num_qubits
    }

    /// The device address of `count` amplitudes.
    pub(super) fn range(&self, start: u64, count: u64) -> u64 {
        assert!(start <= self.len() && count <= self.len() - start);
        self.address + start * AMP_BYTES
    }

    /// The 2^num_qubits amplitudes from `start`, on the same stream. The view must not outlive `self`.
    pub(super) fn view(&self, start: u64, num_qubits: u32) -> Self {
        let (address, mirror) = (self.range(start, 1 << num_qubits), self.mirror.wrapping_add(start as usize));
        Self { stream: self.stream.clone(), address, num_qubits, mirror, _memory: None }
    }

    /// 2^num_qubits amplitudes in `scratch`, on the same stream and with no mirror. The view must not outlive `scratch`.
    pub(super) fn over(&self, scratch: &Scratch, num_qubits: u32) -> Self {
        let (stream, mirror) = (self.stream.clone(), std::ptr::null_mut());
        Self { stream, address: scratch.address, num_qubits, mirror, _memory: None }
    }

    /// Copies a host operand to scratch. Finish the stream before an operand's borrow ends.
    pub(super) fn resident(&self, operand: &Operand) -> Result<Resident<'_>> {
        assert_eq!(operand.local_qubits(), operand.num_qubits);
        match &operand.amps {
            Amps::Gpu(slice) => Ok(Resident { address: slice.address, _copy: None }),
            Amps::Host(amps) => {
                self.stream.scratch_from(amps).map(|copy| Resident { address: copy.address, _copy: Some(copy) })
            }
        }
    }

    /// Calls `visit` with views of this device and the matching addresses in an operand of its size.
    pub(super) fn zip(&self, operand: &Operand, mut visit: impl FnMut(&Self, u64) -> Result<()>) -> Result<()> {
        assert_eq!(operand.num_qubits, self.num_qubits);
        let staged = matches!(operand.amps, Amps::Host(_));
        let qubits = if staged { self.num_qubits.min(STAGED_QUBITS) } else { self.num_qubits };
        (0..self.len()).step_by(1 << qubits).try_for_each(|start| {
            visit(&self.view(start, qubits), self.resident(&operand.part(start, qubits))?.address)
        })
    }

    /// The device address of a range, and its place in the mirror.
    pub(super) fn mirrored(&self, range: Range<u64>) -> (u64, *mut [Amp]) {
        let count = range.end - range.start;
        let first = self.mirror.wrapping_add(range.start as usize);
        (self.range(range.start, count), std::ptr::slice_from_raw_parts_mut(first, count as usize))
    }

    /// Waits even after a failure, so that no kernel still reads an operand.
    pub(super) fn finished(&self, started: Result<()>) -> Result<()> {
        started.and(self.stream.finish())
    }
}
