//! What the program's OpenMP runtime says about threads: how many, and on which cores.
//!
//! The threads are still our own. But a runtime that binds pins the caller's thread to one place, and a new thread
//! would inherit that.

use super::fork::Lock;
use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;

/// The values of `omp_proc_bind_t` that do not mean "close".
const UNBOUND: c_int = 0;
const PRIMARY: c_int = 2;
const SPREAD: c_int = 4;

type Query = extern "C" fn() -> c_int;

static FOUND: Lock<Option<&OpenMp>> = Lock::new(None);

pub struct OpenMp {
    max_threads: Query,
    thread_limit: Query,
    active_level: Query,
    max_active_levels: Query,
    /// The number of threads when nobody has chosen one.
    pub num_cores: usize,
    policy: c_int,
    /// The cores of each place. There are none unless threads are bound.
    places: Vec<Vec<c_int>>,
}

/// The runtime that [`search`] has found.
pub fn runtime() -> Option<&'static OpenMp> {
    *FOUND.read()
}

/// Looks among the program's symbols, and then in libraries that were loaded privately, as Python's modules are.
pub fn search() {
    if runtime().is_some() {
        return;
    }
    let private = || {
        let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
        let is_runtime = |path: &&str| {
            let stem = path.rsplit('/').next().and_then(|name| name.split(['.', '-']).next());
            matches!(stem, Some("libgomp" | "libomp" | "libiomp5"))
        };
        let path = maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).find(is_runtime)?;
        // SAFETY: this loads nothing. The handle is never closed, so the functions stay valid.
        let library = unsafe { libc::dlopen(CString::new(path).ok()?.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        (!library.is_null()).then(|| OpenMp::within(library))?
    };
    if let Some(found) = OpenMp::within(libc::RTLD_DEFAULT).or_else(private) {
        FOUND.write().get_or_insert_with(|| Box::leak(Box::new(found)));
    }
}

/// # Safety
/// `F` must be the type of the function `name`.
unsafe fn function<F: Copy>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: the handle is live, and a function pointer has the size of an address.
    unsafe {
        let address = libc::dlsym(library, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

impl OpenMp {
    fn within(library: *mut c_void) -> Option<Self> {
        // SAFETY: here and below, the signatures are those of OpenMP 4.5.
        let query = |name| unsafe { function::<Query>(library, name) };
        let size_of_place: extern "C" fn(c_int) -> c_int = unsafe { function(library, c"omp_get_place_num_procs") }?;
        let list_place: unsafe extern "C" fn(c_int, *mut c_int) =
            unsafe { function(library, c"omp_get_place_proc_ids") }?;
        let cores_of = |place| {
            let mut cores = vec![0; size_of_place(place) as usize];
            // SAFETY: the list has the size of the place.
            unsafe { list_place(place, cores.as_mut_ptr()) };
            cores
        };
        let (num_places, policy) = (query(c"omp_get_num_places")?(), query(c"omp_get_proc_bind")?());
        Some(Self {
            max_threads: query(c"omp_get_max_threads")?,
            thread_limit: query(c"omp_get_thread_limit")?,
            active_level: query(c"omp_get_active_level")?,
            max_active_levels: query(c"omp_get_max_active_levels")?,
            num_cores: query(c"omp_get_num_procs")?() as usize,
            policy,
            places: (0..if policy == UNBOUND { 0 } else { num_places }).map(cores_of).collect(),
        })
    }

    /// The size of a parallel region that the calling thread started now.
    pub fn num_threads(&self) -> usize {
        let may_nest = (self.active_level)() < (self.max_active_levels)();
        if may_nest { (self.max_threads)().min((self.thread_limit)()).max(1) as usize } else { 1 }
    }

    pub fn binds(&self) -> bool {
        !self.places.is_empty()
    }

    /// Moves `thread`, which is running, to where OpenMP would put thread `number` of a team.
    pub fn bind(&self, thread: &JoinHandle<()>, number: usize, team_size: usize) {
        let place = place_of(self.policy, number, team_size, self.places.len());
        confine(thread.as_pthread_t(), self.places.get(place).into_iter().flatten());
    }

    /// Lets the calling thread run in any of the places.
    pub fn unbind(&self) {
        // SAFETY: this only reads the thread's id.
        confine(unsafe { libc::pthread_self() }, self.places.iter().flatten());
    }
}

fn place_of(policy: c_int, number: usize, team_size: usize, num_places: usize) -> usize {
    match policy {
        PRIMARY => 0,
        _ if policy == SPREAD || team_size > num_places => number * num_places / team_size,
        _ => number,
    }
}

/// With no cores, or if the system refuses, the thread stays where it is.
fn confine<'a>(thread: libc::pthread_t, cores: impl Iterator<Item = &'a c_int>) {
    // A `cpu_set_t` stops at 1,024 cores.
    let mut mask = Vec::<u64>::new();
    for core in cores.map(|&core| core as usize) {
        mask.resize(mask.len().max(core / 64 + 1), 0);
        mask[core / 64] |= 1 << (core % 64);
    }
    if !mask.is_empty() {
        // SAFETY: the thread is running, and the size is the mask's.
        unsafe { libc::pthread_setaffinity_np(thread, size_of_val(&mask[..]), mask.as_ptr().cast()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_is_placed_as_openmp_places_it() {
        const CLOSE: c_int = 3;
        let places = |policy, num_places| [0, 1, 2, 3].map(|number| place_of(policy, number, 4, num_places));
        assert_eq!(places(CLOSE, 8), [0, 1, 2, 3]);
        assert_eq!(places(SPREAD, 8), [0, 2, 4, 6]);
        assert_eq!([places(CLOSE, 2), places(SPREAD, 2)], [[0, 0, 1, 1]; 2]);
        assert_eq!(places(PRIMARY, 8), [0; 4]);
    }
}
