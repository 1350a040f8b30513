//! The table of every object but registers that a program has been handed.
//!
//! Their structs have no room for a token, so the address of one of their flags stands in for it. A handle is compared
//! and never followed, which makes a destroyed, zeroed or uninitialised struct harmless.

use crate::sim::operators::{Flag, Flags};
use crate::sys::fork::Lock;
use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A destroyed object's address is not handed out again until this many more have been destroyed.
const NUM_RETIRED: usize = 1 << 14;
/// What a destroyed object's handle points to, which no flag may hold.
const DESTROYED: c_int = -2;

struct Handled {
    object: Arc<dyn Any + Send + Sync>,
    flags: Arc<Flags>,
    key: Flag,
}

struct Handles {
    live: BTreeMap<usize, Handled>,
    retired: VecDeque<Arc<Flags>>,
}

static TABLE: Lock<Handles> = Lock::new(Handles { live: BTreeMap::new(), retired: VecDeque::new() });

/// Hands `object` over to the caller, and returns the handle for its struct to hold.
pub fn insert(object: impl Any + Send + Sync) -> *mut c_int {
    insert_with(Arc::new(object), Flags::new(), Flag::Synced)
}

/// As [`insert`], where the handle is the address of the object's own flag `key`.
pub fn insert_with(object: Arc<impl Any + Send + Sync>, flags: Arc<Flags>, key: Flag) -> *mut c_int {
    let handle = flags.cell(key).as_ptr();
    TABLE.write().live.insert(handle.addr(), Handled { object, flags, key });
    handle
}

/// The live `T` with this handle. It stays valid even if another thread destroys it.
pub fn find<T: Any + Send + Sync>(handle: *mut c_int) -> Option<Arc<T>> {
    TABLE.read().live.get(&handle.addr())?.object.clone().downcast().ok()
}

pub fn remove(handle: *mut c_int) {
    let mut table = TABLE.write();
    let Some(Handled { object, flags, key }) = table.live.remove(&handle.addr()) else { return };
    flags.cell(key).store(DESTROYED, Relaxed);
    if table.retired.len() == NUM_RETIRED {
        table.retired.pop_front();
    }
    table.retired.push_back(flags);
    // Freeing GPU memory waits for the device, which other threads need not.
    drop(table);
    drop(object);
}

/// Shows the program that what was found under one epsilon does not hold under another.
pub fn forget_properties() {
    TABLE.read().live.values().for_each(|entry| entry.flags.forget_properties());
}
