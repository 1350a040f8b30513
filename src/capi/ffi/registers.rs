//! The registers that a program has been handed, each behind a lock of its own.
//!
//! Addresses get reused, so a `Qureg` carries a token instead: a slot's number and the count of its earlier tenants.
//! Slots are never freed or moved, so finding one takes no lock but its own.

use crate::error::{Error, Result};
use crate::sim::{Register, ranks};
use crate::sys::fork::{Lock, LongLock};
use crate::sys::memory;
use crate::{ensure, invalid};
use std::collections::BTreeMap;
use std::sync::{MutexGuard, OnceLock};

const SLOT_BITS: u32 = 24;
const GENERATION_BITS: u32 = 28;
/// The top 12 bits of a token. No address has them, so a program that follows the pointer faults at once.
const TAG: usize = 0xBE5;

/// Chunk k holds 2^k slots, numbered from 2^k.
static CHUNKS: [OnceLock<Vec<Slot>>; SLOT_BITS as usize] = [const { OnceLock::new() }; SLOT_BITS as usize];
static INDEX: Lock<Index> = Lock::new(Index { used: 0, vacant: Vec::new(), created: 0, listed: BTreeMap::new() });
/// The one register whose queued gates may need other ranks. With two, the ranks that go on could not tell which one a
/// rank that syncs alone is waiting for.
static AWAITING: Lock<Option<Token>> = Lock::new(None);

/// One to a cache line, so that threads on different registers do not slow each other.
#[derive(Default)]
#[repr(align(128))]
struct Slot(LongLock<Option<Box<Tenant>>>);

struct Tenant {
    token: Token,
    /// Its place in the order of creation.
    serial: u64,
    standing: Standing,
    register: Register,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// Since the last sync.
    Used,
    /// It stays listed for one more sync, so that a loop of gates and syncs leaves the list alone.
    Settled,
    Unlisted,
}

struct Index {
    used: usize,
    /// The next token of each empty slot.
    vacant: Vec<Token>,
    created: u64,
    /// The registers that a sync visits, by serial number.
    listed: BTreeMap<u64, Token>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(pub usize);

/// A register that no other thread is using.
pub struct Lease(MutexGuard<'static, Option<Box<Tenant>>>);

impl Lease {
    #[inline]
    pub fn register(&self) -> &Register {
        &self.0.as_ref().expect("a leased slot has a tenant").register
    }

    #[inline]
    pub fn register_mut(&mut self) -> &mut Register {
        &mut self.tenant().register
    }

    #[inline]
    fn tenant(&mut self) -> &mut Tenant {
        self.0.as_mut().expect("a leased slot has a tenant")
    }

    /// Takes the register back from the program.
    pub fn end(mut self) -> Register {
        let tenant = self.0.take().expect("a leased slot has a tenant");
        let mut index = INDEX.write();
        index.listed.remove(&tenant.serial);
        index.vacant.extend(tenant.token.next());
        tenant.register
    }
}

impl Drop for Lease {
    #[inline]
    fn drop(&mut self) {
        if let Some(tenant) = self.0.as_ref().filter(|tenant| tenant.register.awaits_other_ranks()) {
            tenant.token.await_other_ranks();
        }
    }
}

/// Offers to start the gates that a rank which syncs alone may be waiting for. A failure loses their register.
fn offer_to_catch_up() -> Option<Box<dyn FnOnce()>> {
    let token = (*AWAITING.read())?;
    let guard = token.find_slot()?.try_lock()?;
    guard.as_ref().filter(|tenant| tenant.token == token && tenant.register.awaits_other_ranks())?;
    let mut lease = Lease(guard);
    Some(Box::new(move || _ = lease.register_mut().catch_up()))
}

impl Token {
    fn await_other_ranks(self) {
        if *AWAITING.read() != Some(self) {
            ranks::on_lone_sync(offer_to_catch_up);
            offer_to_catch_up().into_iter().for_each(|run| run());
            *AWAITING.write() = Some(self);
        }
    }

    /// Hands a register over to the program.
    pub fn issue(register: Register) -> Result<Self> {
        let (token, serial) = INDEX.write().admit()?;
        let slot = token.find_slot().expect("an admitted slot exists");
        *slot.lock() = Some(Box::new(Tenant { token, serial, standing: Standing::Unlisted, register }));
        token.lease().map(|_| token)
    }

    pub fn checked(bits: usize) -> Option<Self> {
        (bits >> (SLOT_BITS + GENERATION_BITS) == TAG).then_some(Self(bits))
    }

    /// None once the count would wrap, which retires the slot.
    fn next(self) -> Option<Self> {
        Self::checked(self.0 + (1 << SLOT_BITS))
    }

    pub fn slot(self) -> usize {
        self.0 & ((1 << SLOT_BITS) - 1)
    }

    #[inline]
    fn find_slot(self) -> Option<&'static LongLock<Option<Box<Tenant>>>> {
        let chunk = self.slot().checked_ilog2()?;
        Some(&CHUNKS[chunk as usize].get()?[self.slot() - (1 << chunk)].0)
    }

    /// Waits for the register.
    #[inline]
    pub fn lease(self) -> Result<Lease> {
        let mut lease = self.lock().ok_or_else(|| self.absence())?;
        if std::mem::replace(&mut lease.tenant().standing, Standing::Used) == Standing::Unlisted {
            self.list(lease.tenant());
        }
        Ok(lease)
    }

    #[inline]
    fn lock(self) -> Option<Lease> {
        let guard = self.find_slot()?.lock_checked().unwrap_or_else(|poisoned| {
            let mut guard = poisoned.into_inner();
            if let Some(tenant) = guard.as_mut() {
                tenant.register.lose(Error::Internal("a call on this register was cut short".into()));
            }
            guard
        });
        (guard.as_ref()?.token == self).then(|| Lease(guard))
    }

    #[cold]
    fn list(self, tenant: &Tenant) {
        INDEX.write().listed.insert(tenant.serial, self);
    }

    #[cold]
    fn absence(self) -> Error {
        let cause = match self.find_slot().is_some_and(LongLock::was_abandoned) {
            true => "another thread was using it when this process was forked, so its state was lost",
            false => "it has already been destroyed",
        };
        invalid!("Received an invalid Qureg: {cause}.")
    }
}

impl Index {
    fn admit(&mut self) -> Result<(Token, u64)> {
        self.created += 1;
        if let Some(token) = self.vacant.pop() {
            return Ok((token, self.created));
        }
        let slot = self.used + 1;
        ensure!(slot < 1 << SLOT_BITS, "There are already {} live Quregs, which is the limit.", self.used);
        if slot.is_power_of_two() {
            _ = CHUNKS[slot.ilog2() as usize].set(memory::collect((0..slot).map(|_| Slot::default()))?);
        }
        self.used = slot;
        Ok((Token(TAG << (SLOT_BITS + GENERATION_BITS) | slot), self.created))
    }
}

/// Finishes the work of every register that may have some, in the order of creation, which all ranks share. Returns the
/// first error.
pub fn settle_all() -> Result<()> {
    let tokens = memory::collect(INDEX.read().listed.values().copied())?;
    let leases = || tokens.iter().filter_map(|token| token.lock());
    let mut result = Ok(());
    // A rank that syncs one register alone waits for the others to start its gates, so they start all before they wait.
    if tokens.len() > 1 {
        for mut lease in leases() {
            result = result.and(lease.register_mut().catch_up());
        }
    }
    for mut lease in leases() {
        let tenant = lease.tenant();
        if tenant.standing == Standing::Used {
            result = result.and(tenant.register.settle());
            tenant.standing = Standing::Settled;
        } else {
            INDEX.write().listed.remove(&tenant.serial);
            tenant.standing = Standing::Unlisted;
        }
    }
    result
}
