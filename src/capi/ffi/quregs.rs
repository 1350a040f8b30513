//! From a `Qureg` struct to its locked [`Register`], and back.

use super::pointers::{self, overlap};
use super::registers::{Lease, Token};
use super::types::{Qureg, qcomp, qindex};
use crate::device::CpuDevice;
use crate::error::Result;
use crate::sim::{Deployment, Dimensions, Register, environment};
use crate::sys::memory;
use crate::{ensure, invalid};
use std::borrow::Cow;
use std::ffi::c_int;
use std::ops::{Deref, DerefMut, Range};

/// A register that no other thread is using.
pub enum Locked {
    Registered(Lease),
    /// Wraps the caller's own buffer for the length of one call.
    HandBuilt(Box<Register>),
}

impl Deref for Locked {
    type Target = Register;

    #[inline]
    fn deref(&self) -> &Register {
        match self {
            Self::Registered(lease) => lease.register(),
            Self::HandBuilt(register) => register,
        }
    }
}

impl DerefMut for Locked {
    #[inline]
    fn deref_mut(&mut self) -> &mut Register {
        match self {
            Self::Registered(lease) => lease.register_mut(),
            Self::HandBuilt(register) => register,
        }
    }
}

impl Qureg {
    /// Hands a register over to the caller.
    pub fn adopt(register: Register) -> Result<Self> {
        let (dimensions, deployment, storage) = (register.dimensions(), register.deployment(), *register.storage());
        let log_nodes = dimensions.index_bits() - storage.split.local_qubits;
        let rank = if deployment.distributed { environment::current()?.rank } else { 0 };
        let token = Token::issue(register)?;
        Ok(Self {
            isMultithreaded: deployment.threaded.into(),
            isGpuAccelerated: deployment.gpu.into(),
            isDistributed: deployment.distributed.into(),
            rank: rank as c_int,
            numNodes: 1 << log_nodes,
            logNumNodes: log_nodes as c_int,
            isDensityMatrix: dimensions.is_density.into(),
            numQubits: dimensions.num_qubits as c_int,
            numAmps: dimensions.num_amps() as qindex,
            logNumAmps: dimensions.index_bits().into(),
            numAmpsPerNode: 1 << storage.split.local_qubits,
            logNumAmpsPerNode: storage.split.local_qubits.into(),
            logNumColsPerNode: if dimensions.is_density { (dimensions.num_qubits - log_nodes).into() } else { 0 },
            cpuAmps: storage.host,
            gpuAmps: storage.device,
            cpuCommBuffer: std::ptr::without_provenance_mut(token.0),
            gpuCommBuffer: std::ptr::without_provenance_mut(if deployment.gpu && deployment.distributed {
                token.0
            } else {
                0
            }),
        })
    }

    /// Waits for the register. To hold several at once, use [`Self::lock_with`].
    #[inline]
    pub unsafe fn lock(&self) -> Result<Locked> {
        let dimensions = self.dimensions()?;
        if let Some(token) = self.token() {
            let mut locked = Locked::Registered(token.lease()?);
            if self.describes(&locked) {
                return Ok(locked);
            }
            // A copy that was pointed at other memory, or at part of this register's.
            let (own, stated) = (host_range(&locked), self.stated_range());
            ensure!(
                own.start <= stated.start && stated.end <= own.end || !overlap(own, stated),
                "Received an invalid Qureg: its fields were altered, and its {} amplitudes reach beyond its memory.",
                self.numAmps
            );
            locked.anchor_recording()?;
            locked.flush()?;
        }
        self.wrap_buffer(dimensions)
    }

    /// Locks this register and `others`, in an order that cannot deadlock. The result holds each distinct register of
    /// `others` once, and for each of `others` its position there, or None if it is this register.
    pub unsafe fn lock_with(&self, others: &[Self]) -> Result<(Locked, Vec<Locked>, Vec<Option<usize>>)> {
        memory::require(64 * others.len() as u128)?;
        let mut distinct: Vec<&Self> = [self].into_iter().chain(others).collect();
        distinct.iter().try_for_each(|qureg| qureg.dimensions().map(drop))?;
        distinct.sort_by_key(|qureg| qureg.identity());
        distinct.dedup_by_key(|qureg| qureg.identity());
        for pair in distinct.windows(2) {
            // Locking a slot twice would hang. Two structs share one only if one is stale or was altered.
            if let [Some(a), Some(b)] = [pair[0].token(), pair[1].token()]
                && a.slot() == b.slot()
            {
                pair.iter().try_for_each(|qureg| qureg.lock().map(drop))?;
                return Err(invalid!("Received an invalid Qureg: it is an altered copy of another in the same call."));
            }
        }
        let mut locked = distinct.iter().map(|qureg| qureg.lock()).collect::<Result<Vec<_>>>()?;
        let is_hand_built = |register: &Locked| matches!(register, Locked::HandBuilt(_));
        for (i, a) in locked.iter().enumerate().filter(|(_, register)| is_hand_built(register)) {
            let apart = locked.iter().enumerate().all(|(j, b)| i == j || !overlap(host_range(a), host_range(b)));
            ensure!(apart, "Received an invalid Qureg: its cpuAmps overlap those of another in the same call.");
        }
        let find = |list: &[&Self], qureg: &Self| list.binary_search_by_key(&qureg.identity(), |q| q.identity()).ok();
        let own = find(&distinct, self).expect("it was listed");
        distinct.remove(own);
        Ok((locked.remove(own), locked, others.iter().map(|other| find(&distinct, other)).collect()))
    }

    /// As [`Self::lock_with`], for one other register, which is None if it is this one.
    pub unsafe fn lock_pair(&self, other: &Self) -> Result<(Locked, Option<Locked>)> {
        self.lock_with(std::slice::from_ref(other)).map(|(own, mut others, _)| (own, others.pop()))
    }

    /// The caller's amplitudes, copied if they lie in `cpuAmps`, which the call is about to write.
    pub unsafe fn apart<'a>(&self, amps: *const qcomp, count: qindex) -> Result<Cow<'a, [qcomp]>> {
        pointers::apart_from(self.stated_range(), amps, count, "amplitudes")
    }

    /// Lets `read` write the caller's list, by way of a copy if that lies in `cpuAmps`.
    pub unsafe fn read_into(
        &self,
        out: *mut qcomp,
        count: qindex,
        read: impl FnOnce(&mut [qcomp]) -> Result<()>,
    ) -> Result<()> {
        let range = pointers::slice(out, count, "output amplitudes")?.as_ptr_range();
        if !overlap(self.stated_range(), range) {
            return read(pointers::slice_mut(out, count, "")?);
        }
        let mut copy = memory::filled(qcomp::ZERO, count as usize)?;
        read(&mut copy).map(|()| out.copy_from(copy.as_ptr(), copy.len()))
    }

    fn stated_range(&self) -> Range<*const qcomp> {
        let len = if self.isDistributed == 0 { self.numAmps } else { self.numAmpsPerNode };
        self.cpuAmps.cast_const()..self.cpuAmps.wrapping_add(len as usize)
    }

    /// Takes the register back from the caller.
    pub fn release(&self) -> Result<Register> {
        self.dimensions()?;
        let not_ours = || invalid!("Received an invalid Qureg: it is not as the function that created it returned it.");
        let lease = self.token().ok_or_else(not_ours)?.lease()?;
        if self.describes(lease.register()) { Ok(lease.end()) } else { Err(not_ours()) }
    }

    #[inline]
    fn dimensions(&self) -> Result<Dimensions> {
        let Self { numQubits: qubits, isDensityMatrix: density, numAmps: amps, .. } = *self;
        ensure!(
            matches!((density, qubits), (0, 1..=58) | (1, 1..=29)) && amps == 1 << (qubits << density),
            "Received an invalid Qureg (numQubits={qubits}, isDensityMatrix={density}, numAmps={amps}). \
             Was it made by a function such as createQureg?"
        );
        Ok(Dimensions { num_qubits: qubits as u32, is_density: density == 1 })
    }

    fn token(&self) -> Option<Token> {
        Token::checked(self.cpuCommBuffer.addr())
    }

    /// Equal for two structs that name the same state, and ordered by slot.
    fn identity(&self) -> impl Ord + use<> {
        (self.token().map(|token| (token.slot(), token.0)), self.cpuAmps, self.numQubits, self.isDensityMatrix)
    }

    #[inline]
    fn describes(&self, register: &Register) -> bool {
        let (storage, Dimensions { num_qubits, is_density }) = (register.storage(), register.dimensions());
        (storage.host, storage.device) == (self.cpuAmps, self.gpuAmps)
            && (num_qubits as c_int, is_density.into()) == (self.numQubits, self.isDensityMatrix)
    }

    #[cold]
    unsafe fn wrap_buffer(&self, dimensions: Dimensions) -> Result<Locked> {
        ensure!(
            self.isGpuAccelerated == 0 && self.isDistributed == 0,
            "Received an invalid Qureg: one that was built or altered by hand cannot use a GPU or be distributed."
        );
        let amps = pointers::slice_mut(self.cpuAmps, self.numAmps, "cpuAmps of an invalid Qureg")?;
        let threaded = self.isMultithreaded == 1;
        // SAFETY: the caller vouches for the buffer during this call, and the register ends with the call.
        let device = Box::new(CpuDevice::borrow(amps.as_mut_ptr(), dimensions.index_bits(), threaded));
        let deployment = Deployment { threaded, ..Deployment::default() };
        Ok(Locked::HandBuilt(Box::new(Register::around(device, dimensions, deployment))))
    }
}

fn host_range(register: &Register) -> Range<*const qcomp> {
    let host = register.storage().host.cast_const();
    host..host.wrapping_add(register.num_local_amps() as usize)
}
