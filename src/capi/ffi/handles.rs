//! From a matrix's, a channel's or a Pauli sum's struct to the object behind it.
//!
//! These structs have no room for a token, so the address of one of their flags stands in for it. A struct's
//! pointers are compared and never followed, which makes a destroyed, zeroed or uninitialised struct harmless.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

/// A destroyed object's address is not handed out again until this many more have been destroyed.
const NUM_RETIRED: usize = 1 << 14;

/// The integers that a struct points to: 1, 0, or -1 while unknown. The user may read and write them.
#[derive(Clone, Copy)]
pub enum Flag {
    Synced,
    Unitary,
    Hermitian,
    NonZero,
    NonNegative,
    TracePreserving,
}

pub struct Flags([AtomicI32; 6]);

impl Flags {
    pub fn new() -> Arc<Self> {
        Arc::new(Self([0, -1, -1, -1, -1, -1].map(AtomicI32::new)))
    }

    pub fn pointer(&self, flag: Flag) -> *mut c_int {
        self.0[flag as usize].as_ptr()
    }

    pub fn get(&self, flag: Flag) -> Option<bool> {
        let value = self.0[flag as usize].load(Relaxed);
        (value >= 0).then_some(value > 0)
    }

    pub fn set(&self, flag: Flag, value: bool) {
        self.0[flag as usize].store(value.into(), Relaxed);
    }

    pub fn forget_properties(&self) {
        self.0[Flag::Synced as usize + 1..].iter().for_each(|flag| flag.store(-1, Relaxed));
    }
}

struct Table {
    live: BTreeMap<usize, (Arc<dyn Any + Send + Sync>, Arc<Flags>)>,
    retired: VecDeque<Arc<Flags>>,
}

static TABLE: RwLock<Table> = RwLock::new(Table { live: BTreeMap::new(), retired: VecDeque::new() });

/// Hands `object` over to the caller, and returns the handle for its struct to hold.
pub fn insert(object: impl Any + Send + Sync) -> *mut c_int {
    insert_with(Arc::new(object), Flags::new(), Flag::Synced)
}

/// As [`insert`], where the handle is the address of the object's own flag `key`.
pub fn insert_with(object: Arc<impl Any + Send + Sync>, flags: Arc<Flags>, key: Flag) -> *mut c_int {
    let handle = flags.pointer(key);
    TABLE.write().unwrap_or_else(PoisonError::into_inner).live.insert(handle.addr(), (object, flags));
    handle
}

/// The live `T` with this handle. It stays valid even if another thread destroys it.
pub fn find<T: Any + Send + Sync>(handle: *mut c_int) -> Option<Arc<T>> {
    TABLE.read().unwrap_or_else(PoisonError::into_inner).live.get(&handle.addr())?.0.clone().downcast().ok()
}

pub fn remove(handle: *mut c_int) {
    let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
    let Some((object, flags)) = table.live.remove(&handle.addr()) else { return };
    if table.retired.len() == NUM_RETIRED {
        table.retired.pop_front();
    }
    table.retired.push_back(flags);
    // Freeing GPU memory waits for the device, which other threads need not.
    drop(table);
    drop(object);
}

/// What was found under one epsilon does not hold under another.
pub fn forget_properties() {
    TABLE.read().unwrap_or_else(PoisonError::into_inner).live.values().for_each(|(_, flags)| flags.forget_properties());
}
