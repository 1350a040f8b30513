//! The threads that share a loop.
//!
//! Each thread starts on its own contiguous share of the tasks, so it meets the same memory from one loop to the next,
//! and then takes what the others have left. The caller never waits for a worker that has not turned up, so a loop
//! ends promptly on an oversubscribed machine, or in a forked child.

use crate::error::Result;
use crate::invalid;
use std::ops::{Add, Range};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::thread::Thread;
use std::time::{Duration, Instant};

const MAX_THREADS: usize = 4096;
/// The least work, in amplitudes visited, that is worth another thread.
const WORK_PER_THREAD: u64 = 1 << 13;
/// How long a thread stays awake with nothing to do. Waking it costs about a fifth of this.
const PATIENCE: Duration = Duration::from_micros(100);

static THREADS: LazyLock<Result<usize>> = LazyLock::new(|| {
    let text = std::env::var_os("OMP_NUM_THREADS").unwrap_or_default();
    // Later entries of the list are for nested loops.
    match text.to_string_lossy().split(',').next().unwrap_or_default().trim() {
        "" => Ok(std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))),
        first => first.parse().ok().filter(|count| (1..=MAX_THREADS).contains(count)).ok_or_else(|| {
            invalid!("The environment variable OMP_NUM_THREADS is {text:?}, but must be from 1 to {MAX_THREADS}.")
        }),
    }
});

pub fn check_environment() -> Result<()> {
    THREADS.clone().map(drop)
}

/// `OMP_NUM_THREADS`, or else the cores that the affinity mask and any quota allow.
pub fn num_threads() -> usize {
    *THREADS.as_ref().unwrap_or(&1)
}

/// The threads that one register may use.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub size: usize,
}

impl Team {
    pub const ALONE: Self = Self { size: 1 };

    pub fn new(threaded: bool) -> Self {
        if threaded { Self { size: num_threads() } } else { Self::ALONE }
    }

    /// Runs `task` once for each number below `count`. A task costs about as much as visiting `work` amplitudes.
    /// While the pool is busy, with an enclosing loop or another register, the caller runs them all.
    #[inline]
    pub fn for_each(self, count: u64, work: u64, task: impl Fn(u64) + Sync) {
        self.for_each_in(Direction::Up, count, work, &task);
    }

    #[inline]
    pub fn for_each_in(self, direction: Direction, count: u64, work: u64, task: &(dyn Fn(u64) + Sync)) {
        let threads = (count.saturating_mul(work) / WORK_PER_THREAD).min(count).min(self.size as u64);
        if threads < 2 || !POOL.try_run(&Job { direction, count, threads, task, panic: Mutex::new(None) }) {
            (0..count).for_each(|step| task(direction.pick(0..count, step)));
        }
    }

    /// Covers `0..count` with ranges, for loops whose items each cost `work`, which is little.
    pub fn for_each_range(self, count: u64, work: u64, task: impl Fn(Range<u64>) + Sync) {
        let len = (count / (16 * self.size as u64)).max(WORK_PER_THREAD / work.max(1)).max(1).next_power_of_two();
        self.for_each(count.div_ceil(len), len * work, |piece| task(piece * len..count.min((piece + 1) * len)));
    }

    /// The results of `task`, in order.
    pub fn map<T: Send + Sync>(self, count: u64, work: u64, task: impl Fn(u64) -> T + Sync) -> Vec<T> {
        let results: Vec<OnceLock<T>> = (0..count).map(|_| OnceLock::new()).collect();
        self.for_each(count, work, |number| _ = results[number as usize].set(task(number)));
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// Adds up `task` over `0..count` pairwise, in an order that depends on `count` alone, a power of two.
    pub fn sum<T: Add<Output = T> + Copy + Send + Sync>(
        self,
        count: u64,
        work: u64,
        task: impl Fn(u64) -> T + Sync,
    ) -> T {
        debug_assert!(count.is_power_of_two());
        if self.size == 1 || count.saturating_mul(work) < 2 * WORK_PER_THREAD {
            return pairwise(0, count, &task);
        }
        let branches = count.min(8 * self.size.next_power_of_two() as u64);
        let len = count / branches;
        let sums = self.map(branches, len * work, |branch| pairwise(branch * len, len, &task));
        pairwise(0, branches, &|branch| sums[branch as usize])
    }
}

fn pairwise<T: Add<Output = T>>(first: u64, count: u64, term: &dyn Fn(u64) -> T) -> T {
    let half = count / 2;
    if half == 0 { term(first) } else { pairwise(first, half, term) + pairwise(first + half, half, term) }
}

/// The order in which a thread takes its share. A sweep that starts where the last one ended finds that end cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn reversed(self) -> Self {
        if self == Self::Up { Self::Down } else { Self::Up }
    }

    fn pick(self, share: Range<u64>, step: u64) -> u64 {
        if self == Self::Up { share.start + step } else { share.end - 1 - step }
    }
}

struct Job<'a> {
    direction: Direction,
    count: u64,
    threads: u64,
    task: &'a (dyn Fn(u64) + Sync),
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

/// Kept apart so that threads do not fight over a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// How many tasks of this seat's share have been taken.
    taken: AtomicU64,
    asleep: AtomicBool,
    worker: OnceLock<Thread>,
}

struct Pool {
    busy: AtomicBool,
    /// From the top: the job's serial number, the number of seats that it invites (none once it is closed), and the
    /// number of workers that may be looking at it.
    state: AtomicU64,
    job: AtomicPtr<()>,
    /// The caller has seat 0.
    seats: Vec<Seat>,
}

const VISITORS: u64 = 0xffff;
const INVITED_SHIFT: u32 = 16;
const SERIAL_SHIFT: u32 = 32;

static POOL: LazyLock<&Pool> = LazyLock::new(|| Pool::start(num_threads()));

impl Pool {
    fn start(threads: usize) -> &'static Self {
        let seats = (0..threads).map(|_| Seat::default()).collect();
        let pool: &Self =
            Box::leak(Box::new(Self { busy: false.into(), state: 0.into(), job: AtomicPtr::default(), seats }));
        for seat in 1..threads {
            // If the system refuses a thread, the others take its share.
            _ = std::thread::Builder::new().name(format!("quest-{seat}")).spawn(move || pool.serve(seat));
        }
        pool
    }

    fn try_run(&self, job: &Job) -> bool {
        if self.busy.swap(true, Acquire) {
            return false;
        }
        let seats = &self.seats[..job.threads as usize];
        seats.iter().for_each(|seat| seat.taken.store(0, Relaxed));
        self.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        self.state.fetch_add(1 << SERIAL_SHIFT | job.threads << INVITED_SHIFT, SeqCst);
        for seat in seats.iter().filter(|seat| seat.asleep.load(SeqCst) && seat.asleep.swap(false, SeqCst)) {
            seat.worker.wait().unpark();
        }
        self.work(job, 0);
        self.state.fetch_sub(job.threads << INVITED_SHIFT, SeqCst);
        let deserted = || self.state.load(Acquire) & VISITORS == 0;
        if !spin_until(deserted) {
            // A worker has a long task, or needs this core.
            while !deserted() {
                std::thread::sleep(PATIENCE / 4);
            }
        }
        self.busy.store(false, Release);
        if let Some(panic) = job.panic.lock().ok().and_then(|mut panic| panic.take()) {
            resume_unwind(panic);
        }
        true
    }

    fn work(&self, job: &Job, own: u64) {
        let take_all = || {
            for seat in (own..job.threads).chain(0..own) {
                let share = job.count * seat / job.threads..job.count * (seat + 1) / job.threads;
                let (taken, len) = (&self.seats[seat as usize].taken, share.end - share.start);
                while let Ok(step) = taken.fetch_update(Relaxed, Relaxed, |step| (step < len).then_some(step + 1)) {
                    (job.task)(job.direction.pick(share.clone(), step));
                }
            }
        };
        if let (Err(panic), Ok(mut first)) = (catch_unwind(AssertUnwindSafe(take_all)), job.panic.lock()) {
            first.get_or_insert(panic);
        }
    }

    fn serve(&self, own: usize) {
        let seat = &self.seats[own];
        seat.worker.get_or_init(std::thread::current);
        let invites = |state: u64| (own as u64) < (state >> INVITED_SHIFT) & 0xffff;
        let mut served = 0;
        loop {
            let wanted = || {
                let state = self.state.load(SeqCst);
                invites(state) && state >> SERIAL_SHIFT != served
            };
            while !spin_until(wanted) {
                seat.asleep.store(true, SeqCst);
                if !wanted() {
                    std::thread::park();
                }
                seat.asleep.store(false, SeqCst);
            }
            let state = self.state.fetch_add(1, SeqCst);
            if invites(state) {
                served = state >> SERIAL_SHIFT;
                // SAFETY: the job was open when this visit was counted, and its caller waits for every visit to end.
                self.work(unsafe { &*self.job.load(Relaxed).cast::<Job>() }, own as u64);
            }
            self.state.fetch_sub(1, Release);
        }
    }
}

/// Whether `condition` came true within [`PATIENCE`].
fn spin_until(condition: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..64 {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(pool: &Pool, count: u64, threads: u64, task: &(dyn Fn(u64) + Sync)) -> bool {
        pool.try_run(&Job { direction: Direction::Down, count, threads, task, panic: Mutex::new(None) })
    }

    #[test]
    fn every_task_runs_once_even_after_a_panic() {
        let pool = Pool::start(7);
        assert!(catch_unwind(|| run(pool, 50, 7, &|number| assert_ne!(number, 20))).is_err());
        for count in 7..300 {
            let runs: Vec<AtomicU64> = (0..count).map(|_| 0.into()).collect();
            assert!(run(pool, count, 2 + count % 6, &|number| {
                assert!(!run(pool, 2, 2, &|_| {}));
                runs[number as usize].fetch_add(1, Relaxed);
            }));
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
        }
    }

    #[test]
    fn a_sum_does_not_depend_on_the_team() {
        let sum = |team: Team| team.sum(1 << 12, 1 << 10, |number| (number as f64).sin());
        assert_eq!(sum(Team::ALONE).to_bits(), sum(Team::new(true)).to_bits());
    }
}
