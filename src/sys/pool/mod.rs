//! Loops that threads share, and how many threads there are.

mod workers;

use super::fork::Lock;
use super::{openmp, variables};
use crate::error::Result;
use crate::invalid;
use std::ops::{Add, Range};
use std::sync::OnceLock;
use std::thread::JoinHandle;
use workers::{Loop, Pool};

const MAX_THREADS: usize = 4096;
/// The least work, in amplitudes visited, that is worth another thread.
const WORK_PER_THREAD: u64 = 1 << 13;

static DEFAULTS: Lock<Option<Defaults>> = Lock::new(None);

#[derive(Clone, Copy)]
struct Defaults {
    /// `OMP_NUM_THREADS`
    chosen: Option<usize>,
    /// Those that the affinity mask and any quota allow.
    cores: usize,
}

/// Reads the settings anew.
pub fn check_environment() -> Result<()> {
    let text = variables::text("OMP_NUM_THREADS").unwrap_or("0".into());
    // Later entries of the list are for nested loops.
    let chosen = text.split(',').next().and_then(|first| first.trim().parse::<usize>().ok());
    let cores = std::thread::available_parallelism().map_or(1, Into::into);
    *DEFAULTS.write() = Some(Defaults { chosen: chosen.filter(|&count| count > 0), cores });
    openmp::search();
    chosen.map(drop).ok_or_else(|| {
        invalid!("The environment variable OMP_NUM_THREADS is {text:?}, but must be a number of threads, or 0 for all.")
    })
}

fn defaults() -> Defaults {
    let known = *DEFAULTS.read();
    known.unwrap_or_else(|| {
        _ = check_environment();
        defaults()
    })
}

/// The threads that a loop would have if the calling thread began it now.
pub fn num_threads() -> usize {
    let Defaults { chosen, cores } = defaults();
    let count = match openmp::runtime().map(|runtime| (runtime, runtime.num_threads())) {
        // OpenMP's own default overlooks a container's quota.
        Some((runtime, count)) if chosen.is_none() && !runtime.binds() && count == runtime.num_cores => {
            count.min(cores)
        }
        Some((_, count)) => count,
        None => chosen.unwrap_or(cores),
    };
    count.min(MAX_THREADS)
}

/// Whether there is more than one thread, or `omp_set_num_threads` may yet ask for more.
pub fn may_use_threads() -> bool {
    num_threads() > 1 || openmp::runtime().is_some()
}

/// Starts a thread outside the pool, which does not inherit the caller's OpenMP place.
pub fn spawn<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> std::io::Result<JoinHandle<T>> {
    std::thread::Builder::new().spawn(|| {
        openmp::runtime().inspect(|runtime| runtime.unbind());
        body()
    })
}

/// The threads that one register may use.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    /// How many there were when the team was made, as a guide to cutting up work. Each loop asks again.
    pub size: usize,
    pub threaded: bool,
}

impl Team {
    pub const ALONE: Self = Self { size: 1, threaded: false };

    pub fn new(threaded: bool) -> Self {
        if threaded { Self { size: num_threads(), threaded } } else { Self::ALONE }
    }

    /// Runs `task` once for each number below `count`. A task costs about as much as visiting `work` amplitudes.
    /// While the pool is busy, with an enclosing loop or another register, the caller runs them all.
    #[inline]
    pub fn for_each(self, count: u64, work: u64, task: impl Fn(u64) + Sync) {
        self.for_each_in(Direction::Up, count, work, &task);
    }

    #[inline]
    pub fn for_each_in(self, direction: Direction, count: u64, work: u64, task: &(dyn Fn(u64) + Sync)) {
        let wanted = (count.saturating_mul(work) / WORK_PER_THREAD).min(count) as usize;
        let size = if self.threaded && wanted > 1 { num_threads() } else { 1 };
        if size == 1 || !Pool::of_process().try_run(&Loop { direction, count, task }, wanted.min(size), size) {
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
        if !self.threaded || count.saturating_mul(work) < 2 * WORK_PER_THREAD {
            return pairwise(0, count, &task);
        }
        let most = (count.saturating_mul(work) / WORK_PER_THREAD).min(count).min(8 * self.size as u64);
        let branches = most.next_power_of_two();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_does_not_depend_on_the_team() {
        let sum = |team: Team| team.sum(1 << 12, 1 << 10, |number| (number as f64).sin());
        assert_eq!(sum(Team::ALONE).to_bits(), sum(Team::new(true)).to_bits());
    }
}
