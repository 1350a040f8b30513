//! An operator's elements: always in host memory, and perhaps copied to a GPU.

use crate::device::{Amps, Coset, Device, DeviceSlice, Fill, Operand, Storage, Transfer};
use crate::error::{Place, Result};
use crate::invalid;
use crate::op::PauliTerm;
use crate::precision::Amp;
use crate::qubits::bit;
use crate::sys::fork::LongLock;
use std::marker::PhantomData;
use std::ops::Range;

pub struct Mirror {
    device: LongLock<Option<Box<dyn Device>>>,
    storage: Storage,
}

impl Mirror {
    /// Around a device whose copy on the host is up to date.
    pub fn new(device: Box<dyn Device>) -> Self {
        Self { storage: device.storage(), device: LongLock::new(Some(device)) }
    }

    pub fn storage(&self) -> Storage {
        self.storage
    }

    /// This rank's elements.
    pub fn host(&self) -> &[Amp] {
        // SAFETY: the device keeps this many initialised elements at this address.
        unsafe { std::slice::from_raw_parts(self.storage.host, 1 << self.storage.split.local_qubits) }
    }

    /// [`Self::upload`] what is written.
    pub fn host_mut(&mut self) -> &mut [Amp] {
        // SAFETY: as in `host`.
        unsafe { std::slice::from_raw_parts_mut(self.storage.host, 1 << self.storage.split.local_qubits) }
    }

    /// The elements for a device at `reader`, from the GPU if both are there.
    pub fn operand(&self, reader: Place) -> Operand<'_> {
        let amps = if [reader, self.storage.place] == [Place::Gpu; 2] {
            let address = self.storage.device.addr() as u64;
            Amps::Gpu(DeviceSlice { address, len: 1 << self.storage.split.local_qubits, owner: PhantomData })
        } else {
            Amps::Host(self.host().into())
        };
        Operand { num_qubits: self.storage.split.num_qubits, amps }
    }

    /// Copies a range of this rank's elements to the GPU, if there is one.
    pub fn upload(&self, range: Range<u64>) -> Result<()> {
        self.with_device(|device| device.transfer(Transfer::Upload(range)).and_then(|()| device.finish()))
    }

    /// Reads elements from whichever ranks hold them.
    pub fn get(&self, start: u64, elements: &mut [Amp]) -> Result<()> {
        self.with_device(|device| device.get(start, elements))
    }

    /// Becomes the diagonal of `sum`.
    pub fn set_to_diagonal(&mut self, sum: &[PauliTerm]) -> Result<()> {
        let everything = Coset { base: 0, generators: (0..self.storage.split.num_qubits as u8).map(bit).collect() };
        self.with_device(|device| device.fill(&Fill::Image { of: &everything, sum }))?;
        let all = 0..1 << self.storage.split.local_qubits;
        self.with_device(|device| device.transfer(Transfer::Download(all)))
    }

    fn with_device<T>(&self, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        let lost = || invalid!("Another thread was setting this matrix when the process was forked, so it was lost.");
        body(&mut **self.device.lock().as_mut().ok_or_else(lost)?)
    }
}
