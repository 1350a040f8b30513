//! From a `Qureg` struct to its locked [`Register`].
//!
//! Addresses get reused, so a `Qureg` carries a token instead: a slot's number and the count of its earlier tenants.
//! Slots are never freed or moved, so finding one takes no lock but its own.

use super::types::{Qureg, qcomp, qindex};
use crate::device::cpu::CpuBackend;
use crate::error::{Error, Result};
use crate::sim::{Deployment, Dimensions, Register, environment};
use crate::{ensure, invalid};
use std::ffi::c_int;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

const SLOT_BITS: u32 = 24;
const GENERATION_BITS: u32 = 28;
/// The top 12 bits of a token. No address has them, so a program that follows the pointer faults at once.
const TAG: usize = 0xBE5;

/// Chunk k holds 2^k slots, numbered from 2^k.
static CHUNKS: [OnceLock<Box<[Slot]>>; SLOT_BITS as usize] = [const { OnceLock::new() }; SLOT_BITS as usize];
static LEDGER: Mutex<Ledger> = Mutex::new(Ledger { used: 0, vacant: Vec::new(), created: 0 });

/// One to a cache line, so that threads on different registers do not slow each other.
#[derive(Default)]
#[repr(align(128))]
struct Slot(Mutex<Option<Box<Tenant>>>);

pub struct Tenant {
    token: Token,
    /// Its place in the order of creation.
    serial: u64,
    register: Register,
}

struct Ledger {
    used: usize,
    /// The next token of each empty slot.
    vacant: Vec<Token>,
    created: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Token(usize);

type SlotGuard = MutexGuard<'static, Option<Box<Tenant>>>;

impl Token {
    fn first_of(slot: usize) -> Self {
        Self(TAG << (SLOT_BITS + GENERATION_BITS) | slot)
    }

    fn checked(bits: usize) -> Option<Self> {
        (bits >> (SLOT_BITS + GENERATION_BITS) == TAG).then_some(Self(bits))
    }

    /// None once the count would wrap, which retires the slot.
    fn next(self) -> Option<Self> {
        Self::checked(self.0 + (1 << SLOT_BITS))
    }

    fn slot(self) -> usize {
        self.0 & ((1 << SLOT_BITS) - 1)
    }

    #[inline]
    fn lock(self) -> Result<SlotGuard> {
        let guard = lock_slot(self.slot()).filter(|guard| guard.as_ref().is_some_and(|tenant| tenant.token == self));
        guard.ok_or_else(|| invalid!("Received an invalid Qureg: it has already been destroyed."))
    }
}

#[inline]
fn lock_slot(number: usize) -> Option<SlotGuard> {
    let chunk = number.checked_ilog2()?;
    let Slot(slot) = &CHUNKS[chunk as usize].get()?[number - (1 << chunk)];
    Some(slot.lock().unwrap_or_else(|poisoned| {
        slot.clear_poison();
        let mut guard = poisoned.into_inner();
        if let Some(tenant) = guard.as_mut() {
            tenant.register.lose(Error::Internal("a call on this register was cut short".into()));
        }
        guard
    }))
}

fn ledger() -> MutexGuard<'static, Ledger> {
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ledger {
    fn admit(&mut self) -> Result<(Token, u64)> {
        self.created += 1;
        if let Some(token) = self.vacant.pop() {
            return Ok((token, self.created));
        }
        ensure!(self.used + 1 < 1 << SLOT_BITS, "There are already {} live Quregs, which is the limit.", self.used);
        self.used += 1;
        let chunk = self.used.ilog2();
        CHUNKS[chunk as usize].get_or_init(|| (0..1 << chunk).map(|_| Slot::default()).collect());
        Ok((Token::first_of(self.used), self.created))
    }
}

/// A register that no other thread is using.
pub enum Locked {
    Registered(SlotGuard),
    /// Wraps the caller's own buffer for the length of one call.
    HandBuilt(Box<Register>),
}

impl Deref for Locked {
    type Target = Register;

    #[inline]
    fn deref(&self) -> &Register {
        match self {
            Self::Registered(guard) => &guard.as_ref().expect("a locked slot has a tenant").register,
            Self::HandBuilt(register) => register,
        }
    }
}

impl DerefMut for Locked {
    #[inline]
    fn deref_mut(&mut self) -> &mut Register {
        match self {
            Self::Registered(guard) => &mut guard.as_mut().expect("a locked slot has a tenant").register,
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
        let (token, serial) = ledger().admit()?;
        *lock_slot(token.slot()).expect("an admitted slot exists") = Some(Box::new(Tenant { token, serial, register }));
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
            let mut locked = Locked::Registered(token.lock()?);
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
            locked.flush()?;
        }
        self.wrap_buffer(dimensions)
    }

    /// Locks this register and `others`, in an order that cannot deadlock. The result holds each distinct register of
    /// `others` once, and for each of `others` its position there, or None if it is this register.
    pub unsafe fn lock_with(&self, others: &[Self]) -> Result<(Locked, Vec<Locked>, Vec<Option<usize>>)> {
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

    /// Whether any of `amps` lie in `cpuAmps`.
    pub(crate) fn holds(&self, amps: &[qcomp]) -> bool {
        overlap(self.stated_range(), amps.as_ptr_range())
    }

    fn stated_range(&self) -> Range<*const qcomp> {
        let len = if self.isDistributed == 0 { self.numAmps } else { self.numAmpsPerNode };
        self.cpuAmps.cast_const()..self.cpuAmps.wrapping_add(len as usize)
    }

    /// Takes the register back from the caller.
    pub fn release(&self) -> Result<Register> {
        self.dimensions()?;
        let not_ours = || invalid!("Received an invalid Qureg: it is not as the function that created it returned it.");
        let token = self.token().ok_or_else(not_ours)?;
        let tenant = token.lock()?.take_if(|tenant| self.describes(&tenant.register)).ok_or_else(not_ours)?;
        ledger().vacant.extend(token.next());
        Ok(tenant.register)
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
        let amps = super::pointers::slice_mut(self.cpuAmps, self.numAmps, "cpuAmps of an invalid Qureg")?;
        let threaded = self.isMultithreaded == 1;
        // SAFETY: the caller vouches for the buffer during this call, and the register ends with the call.
        let backend = Box::new(CpuBackend::borrow(amps.as_mut_ptr(), dimensions.index_bits(), threaded));
        let deployment = Deployment { threaded, ..Deployment::default() };
        Ok(Locked::HandBuilt(Box::new(Register::around(backend, dimensions, deployment))))
    }
}

fn host_range(register: &Register) -> Range<*const qcomp> {
    let host = register.storage().host.cast_const();
    host..host.wrapping_add(register.num_local_amps() as usize)
}

fn overlap(a: Range<*const qcomp>, b: Range<*const qcomp>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Visits every live register in the order of creation, which all ranks share, and returns the first error.
pub fn for_each_register(mut visit: impl FnMut(&mut Register) -> Result<()>) -> Result<()> {
    let used = ledger().used;
    let tenant = |slot| lock_slot(slot)?.as_ref().map(|tenant| (tenant.serial, tenant.token));
    let mut live: Vec<_> = (1..=used).filter_map(tenant).collect();
    live.sort_by_key(|&(serial, _)| serial);
    let mut result = Ok(());
    for guard in live.into_iter().filter_map(|(_, token)| token.lock().ok()) {
        result = result.and(visit(&mut Locked::Registered(guard)));
    }
    result
}
