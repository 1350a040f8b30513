//! The process's worker threads, and how a job reaches them.
//!
//! Each thread starts on its own contiguous share of the tasks, so it meets the same memory from one loop to the next,
//! and then takes what the others have left. The caller never waits for a worker that has not turned up, so a loop
//! ends promptly on an oversubscribed machine.

use super::Direction;
use crate::sys::fork::{self, Lock};
use crate::sys::{memory, openmp};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How long a thread stays awake with nothing to do. Waking it costs about a fifth of this.
const PATIENCE: Duration = Duration::from_micros(100);
/// A worker's stack and its room for a tile.
const BYTES_PER_WORKER: u64 = 3 << 20;

const VISITORS: u64 = 0xffff;
const INVITED_SHIFT: u32 = 16;
const SERIAL_SHIFT: u32 = 32;

pub struct Loop<'a> {
    pub direction: Direction,
    pub count: u64,
    pub task: &'a (dyn Fn(u64) + Sync),
}

struct Job<'a> {
    tasks: &'a Loop<'a>,
    /// One for each thread that takes part. The caller has the first.
    seats: &'a [&'static Seat],
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

/// Kept apart so that threads do not fight over a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// How many tasks of this seat's share have been taken.
    taken: AtomicU64,
    asleep: AtomicBool,
}

/// Worker i has seat i + 1.
#[derive(Default)]
struct Workers {
    seats: Vec<&'static Seat>,
    threads: Vec<JoinHandle<()>>,
    /// The size of team that they were started and placed for.
    team_size: usize,
}

#[derive(Default)]
pub struct Pool {
    /// Locked for the length of a job.
    workers: Mutex<Workers>,
    /// From the top: the job's serial number, the number of seats that it invites (none once it is closed), and the
    /// number of workers that may be looking at it.
    state: AtomicU64,
    job: AtomicPtr<()>,
}

impl Pool {
    /// A forked child has none of its parent's threads, so it makes a pool of its own.
    pub fn of_process() -> &'static Self {
        static POOL: Lock<Option<(u32, &Pool)>> = Lock::new(None);
        let (mut pool, process) = (POOL.write(), fork::generation());
        pool.take_if(|(maker, _)| *maker != process);
        pool.get_or_insert_with(|| (process, Box::leak(Box::default()))).1
    }

    /// Runs the loop on the first `threads` of a team, or does nothing and gives false if the pool is busy.
    pub fn try_run(&'static self, tasks: &Loop, threads: usize, team_size: usize) -> bool {
        let Ok(mut workers) = self.workers.try_lock() else { return false };
        if workers.team_size != team_size {
            self.resize(&mut workers, team_size);
        }
        let seats = &workers.seats[..threads.min(workers.seats.len())];
        let (job, invitation) = (Job { tasks, seats, panic: Mutex::new(None) }, (seats.len() as u64) << INVITED_SHIFT);
        seats.iter().for_each(|seat| seat.taken.store(0, Relaxed));
        self.job.store(std::ptr::from_ref(&job).cast_mut().cast(), Relaxed);
        self.state.fetch_add(1 << SERIAL_SHIFT | invitation, SeqCst);
        for (seat, worker) in seats[1..].iter().zip(&workers.threads) {
            if seat.asleep.load(SeqCst) && seat.asleep.swap(false, SeqCst) {
                worker.thread().unpark();
            }
        }
        job.work(0);
        self.state.fetch_sub(invitation, SeqCst);
        let deserted = || self.state.load(Acquire) & VISITORS == 0;
        if !spin_until(deserted) {
            // A worker has a long task, or needs this core.
            while !deserted() {
                std::thread::sleep(PATIENCE / 4);
            }
        }
        let panic = job.panic.into_inner().ok().flatten();
        drop(workers);
        panic.is_none_or(|panic| resume_unwind(panic))
    }

    /// If the system refuses a thread, or has no memory for it, the others take its share.
    #[cold]
    fn resize(&'static self, workers: &mut Workers, team_size: usize) {
        if workers.seats.len() < team_size {
            openmp::search();
            let affordable = workers.seats.len() + (memory::available() / BYTES_PER_WORKER) as usize;
            for number in workers.seats.len()..team_size.min(affordable + 1) {
                let seat: &Seat = Box::leak(Box::default());
                if number > 0 {
                    let builder = std::thread::Builder::new().name(format!("quest-{number}"));
                    let Ok(thread) = builder.spawn(move || self.serve(seat, number)) else { break };
                    workers.threads.push(thread);
                }
                workers.seats.push(seat);
            }
        }
        if let Some(runtime) = openmp::runtime() {
            (1..team_size).zip(&workers.threads).for_each(|(number, thread)| runtime.bind(thread, number, team_size));
        }
        workers.team_size = team_size;
    }

    fn serve(&self, seat: &Seat, own: usize) {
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
                unsafe { &*self.job.load(Relaxed).cast::<Job>() }.work(own as u64);
            }
            self.state.fetch_sub(1, Release);
        }
    }
}

impl Job<'_> {
    fn work(&self, own: u64) {
        let (&Loop { direction, count, task }, threads) = (self.tasks, self.seats.len() as u64);
        let take_all = || {
            for seat in (own..threads).chain(0..own) {
                let share = count * seat / threads..count * (seat + 1) / threads;
                let (taken, len) = (&self.seats[seat as usize].taken, share.end - share.start);
                while let Ok(step) = taken.fetch_update(Relaxed, Relaxed, |step| (step < len).then_some(step + 1)) {
                    task(direction.pick(share.clone(), step));
                }
            }
        };
        if let (Err(panic), Ok(mut first)) = (catch_unwind(AssertUnwindSafe(take_all)), self.panic.lock()) {
            first.get_or_insert(panic);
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

    fn run(pool: &'static Pool, count: u64, threads: usize, task: &(dyn Fn(u64) + Sync)) -> bool {
        pool.try_run(&Loop { direction: Direction::Down, count, task }, threads, threads)
    }

    #[test]
    fn every_task_runs_once_in_teams_of_any_size_and_after_a_panic() {
        let pool = &*Box::leak(Box::default());
        assert!(catch_unwind(|| run(pool, 50, 7, &|number| assert_ne!(number, 20))).is_err());
        for count in 7..300 {
            let runs: Vec<AtomicU64> = (0..count).map(|_| 0.into()).collect();
            assert!(run(pool, count, 2 + count as usize % 9, &|number| {
                assert!(!run(pool, 2, 2, &|_| {}));
                runs[number as usize].fetch_add(1, Relaxed);
            }));
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
        }
    }
}
