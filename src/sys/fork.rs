//! Locks that a forked child can always take.
//!
//! A child has only the thread that forked, so a plain lock that another thread held stays locked for ever. A fork
//! waits for every [`Lock`] to be free, and a child starts afresh with any [`LongLock`] that was not.

use std::any::Any;
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{LockResult, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError};

/// 0 until the fork handlers are installed.
static GENERATION: AtomicU32 = AtomicU32::new(0);
/// Every [`Lock`] that has been used.
static LOCKS: Mutex<Vec<&'static dyn Hold>> = Mutex::new(Vec::new());

thread_local! {
    /// The guards that the forking thread carries into both processes.
    static HELD: Cell<Vec<Box<dyn Any>>> = const { Cell::new(Vec::new()) };
}

/// A positive number that is greater in a child than in its parent. What is stamped with another is inherited.
#[inline]
pub fn generation() -> u32 {
    match GENERATION.load(Relaxed) {
        0 => install_handlers(),
        generation => generation,
    }
}

#[cold]
fn install_handlers() -> u32 {
    if GENERATION.compare_exchange(0, 1, Relaxed, Relaxed).is_ok() {
        // SAFETY: the handlers take no arguments and do not unwind.
        unsafe { libc::pthread_atfork(Some(hold_locks), Some(release_locks), Some(start_child)) };
    }
    1
}

/// Takes all of the locks or none, so the order in which other threads nest them does not matter.
extern "C" fn hold_locks() {
    loop {
        let locks = LOCKS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(mut guards) = locks.iter().map(|lock| lock.try_hold()).collect::<Option<Vec<_>>>() {
            guards.push(Box::new(locks));
            _ = HELD.try_with(|held| held.set(guards));
            return;
        }
        drop(locks);
        std::thread::yield_now();
    }
}

extern "C" fn release_locks() {
    _ = HELD.try_with(Cell::take);
}

extern "C" fn start_child() {
    GENERATION.fetch_add(1, Relaxed);
    release_locks();
}

/// A process-wide value that a child inherits whole. Hold it briefly, and never around a call to the program, a driver
/// or MPI, any of which may fork. A panic does not poison it.
pub struct Lock<T> {
    value: RwLock<T>,
    listed: AtomicBool,
}

impl<T: Send + Sync + 'static> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { value: RwLock::new(value), listed: AtomicBool::new(false) }
    }

    #[inline]
    pub fn read(&'static self) -> RwLockReadGuard<'static, T> {
        self.listed().read().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn write(&'static self) -> RwLockWriteGuard<'static, T> {
        self.listed().write().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn listed(&'static self) -> &'static RwLock<T> {
        if !self.listed.load(Acquire) {
            generation();
            let mut locks = LOCKS.lock().unwrap_or_else(PoisonError::into_inner);
            if !self.listed.swap(true, Release) {
                locks.push(&self.value);
            }
        }
        &self.value
    }
}

trait Hold: Sync {
    fn try_hold(&'static self) -> Option<Box<dyn Any>>;
}

impl<T: Send + Sync + 'static> Hold for RwLock<T> {
    fn try_hold(&'static self) -> Option<Box<dyn Any>> {
        match self.try_write() {
            Err(TryLockError::WouldBlock) => None,
            guard => Some(Box::new(guard)),
        }
    }
}

/// A mutex that may be held for any time. If it was held at a fork, its value may be half changed, so the child leaks
/// that and finds the default.
#[derive(Default)]
pub struct LongLock<T> {
    mutex: UnsafeCell<Mutex<T>>,
    /// The generation that has looked at the mutex, and may use it.
    owner: AtomicU32,
    abandoned: AtomicBool,
}

// SAFETY: the mutex is replaced only before any thread of this process is given a reference to it.
unsafe impl<T: Send> Sync for LongLock<T> {}

impl<T> std::panic::RefUnwindSafe for LongLock<T> {}

impl<T: Default> LongLock<T> {
    pub const fn new(value: T) -> Self {
        Self { mutex: UnsafeCell::new(Mutex::new(value)), owner: AtomicU32::new(0), abandoned: AtomicBool::new(false) }
    }

    /// Ignores poisoning.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.mutex().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As [`Mutex::lock`], but each poisoning is reported once.
    #[inline]
    pub fn lock_checked(&self) -> LockResult<MutexGuard<'_, T>> {
        self.mutex().lock().inspect_err(|_| self.mutex().clear_poison())
    }

    /// None if it is held or poisoned.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.mutex().try_lock().ok()
    }

    /// Whether a value was ever lost to a fork.
    pub fn was_abandoned(&self) -> bool {
        self.mutex();
        self.abandoned.load(Relaxed)
    }

    #[inline]
    fn mutex(&self) -> &Mutex<T> {
        if self.owner.load(Acquire) != generation() {
            self.inherit();
        }
        // SAFETY: this process has inherited the mutex, and will not replace it.
        unsafe { &*self.mutex.get() }
    }

    #[cold]
    fn inherit(&self) {
        static INHERITING: Lock<()> = Lock::new(());
        let _only_thread = INHERITING.write();
        if self.owner.load(Relaxed) == generation() {
            return;
        }
        // SAFETY: every other thread of this process waits above, so a holder was left behind in the parent.
        unsafe {
            if matches!((*self.mutex.get()).try_lock(), Err(TryLockError::WouldBlock)) {
                self.mutex.get().write(Mutex::default());
                self.abandoned.store(true, Relaxed);
            }
        }
        self.owner.store(generation(), Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc::channel;

    fn holds_in_child(check: impl FnOnce() -> bool) -> bool {
        let mut status = 0;
        // SAFETY: the child only runs `check`, and is killed by the alarm if that hangs.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(20);
                libc::_exit(i32::from(!check()));
            }
            libc::waitpid(child, &raw mut status, 0) == child && status == 0
        }
    }

    #[test]
    fn a_child_finds_a_busy_lock_free_and_its_value_whole() {
        static PAIR: Lock<[u32; 2]> = Lock::new([0, 0]);
        let (locked, wait) = channel();
        let writer = std::thread::spawn(move || {
            let mut pair = PAIR.write();
            pair[0] = 1;
            locked.send(()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(50));
            pair[1] = 1;
        });
        wait.recv().unwrap();
        assert!(holds_in_child(|| *PAIR.write() == [1, 1]));
        writer.join().unwrap();
    }

    #[test]
    fn a_child_loses_only_the_long_lock_that_was_held() {
        let (held, free) = (LongLock::new(5), LongLock::new(7));
        let guard = held.lock();
        assert!(holds_in_child(|| *held.lock() == 0 && held.was_abandoned()));
        assert!(holds_in_child(|| *free.lock() == 7 && !free.was_abandoned()));
        assert!(*guard == 5 && !held.was_abandoned());
    }
}
