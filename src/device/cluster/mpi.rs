//! Every call to MPI.

use super::world::{Launch, Message, Transport, Wait, World};
use crate::device::gpu::Vendor;
use crate::ensure;
use crate::error::Result;
use crate::sys::variables;
use mpi::environment::{is_finalized, is_initialized};
use mpi::ffi::*;
use std::ffi::{CStr, c_int, c_void};
use std::mem::zeroed;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long a rank that has met an error waits for the others to meet it too.
const PATIENCE: Duration = Duration::from_secs(3);

/// Whether the library initialised MPI, perhaps in a start that then failed.
static OWNED: AtomicBool = AtomicBool::new(false);

/// Both communicators are private duplicates, so no message of the program's can meet ours.
struct Mpi {
    work: MPI_Comm,
    /// For leaving after an error, when other ranks may be inside a collective on `work`.
    farewell: MPI_Comm,
    closed: AtomicBool,
}

// SAFETY: these are only handles. Collectives have one order, so the program makes them one at a time.
unsafe impl Send for Mpi {}
// SAFETY: as above.
unsafe impl Sync for Mpi {}

impl World {
    pub(super) fn join(launch: Launch) -> Result<Self> {
        let owned = matches!(launch, Launch::Owned);
        ensure!(!is_finalized(), "MPI has been finalised, and cannot be used again.");
        ensure!(
            !owned || !is_initialized() || OWNED.load(Ordering::Relaxed),
            "MPI was already initialised. Call initCustomMpiQuESTEnv with userOwnsMpi true to go on using it."
        );
        ensure!(owned || is_initialized(), "The program owns MPI but has not initialised it. Call MPI_Init first.");
        // SAFETY: MPI is initialised before its first use, and each result goes to a local of the right type.
        unsafe {
            if owned && !OWNED.swap(true, Ordering::Relaxed) {
                check(MPI_Init_thread(null_mut(), null_mut(), RSMPI_THREAD_SERIALIZED, &mut 0));
            }
            let given = if let Launch::Within(communicator) = launch { communicator } else { RSMPI_COMM_WORLD };
            ensure!(given != RSMPI_COMM_NULL, "The communicator is null (MPI_COMM_NULL): this rank is not in it.");
            let mut joins_two_groups = 0;
            check(MPI_Comm_test_inter(given, &mut joins_two_groups));
            ensure!(joins_two_groups == 0, "The communicator is an intercommunicator. Merge its groups first.");

            let [mut work, mut farewell, mut node] = [RSMPI_COMM_NULL; 3];
            check(MPI_Comm_dup(given, &mut work));
            check(MPI_Comm_dup(given, &mut farewell));
            check(MPI_Comm_split_type(work, RSMPI_COMM_TYPE_SHARED, 0, RSMPI_INFO_NULL, &mut node));
            let [(rank, size), (rank_on_node, ranks_on_node)] = [work, node].map(|communicator| {
                let (mut rank, mut size) = (0, 0);
                check(MPI_Comm_rank(communicator, &mut rank));
                check(MPI_Comm_size(communicator, &mut size));
                (rank as u32, size as u32)
            });
            check(MPI_Comm_free(&mut node));
            let transport: Box<dyn Transport> = Box::new(Mpi { work, farewell, closed: AtomicBool::new(false) });
            Ok(Self { rank, size, rank_on_node, ranks_on_node, transport: Some(transport), ..Self::default() })
        }
    }
}

/// What the loaded MPI says of a vendor's memory, if it has a way to say. Open MPI and MPICH 4 have extensions.
fn query_gpu_support(vendor: Vendor) -> Option<bool> {
    // SAFETY: this only looks a name up.
    let symbol = |name: &CStr| NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) });
    let query = match vendor {
        Vendor::Nvidia => symbol(c"MPIX_Query_cuda_support")?,
        Vendor::Amd => symbol(c"MPIX_Query_rocm_support").or_else(|| symbol(c"MPIX_Query_hip_support"))?,
    };
    // Open MPI 4 answers for how it was built, even when that support is switched off, as conda-forge ships it.
    let switch = symbol(c"opal_cuda_support").filter(|_| vendor == Vendor::Nvidia);
    // SAFETY: each query has this signature, and the switch is a C bool.
    unsafe {
        let query = std::mem::transmute::<NonNull<c_void>, extern "C" fn() -> c_int>(query);
        Some(query() == 1 && switch.is_none_or(|switch| switch.cast::<bool>().read()))
    }
}

fn is_cray_mpich() -> bool {
    // SAFETY: the text has the room that MPI asks for.
    let (mut text, mut len) = (vec![0_u8; unsafe { RSMPI_MAX_LIBRARY_VERSION_STRING } as usize], 0);
    check(unsafe { MPI_Get_library_version(text.as_mut_ptr().cast(), &mut len) });
    String::from_utf8_lossy(&text).to_uppercase().contains("CRAY MPICH")
}

/// MPI ends the job itself on an error, unless the program has given its communicator another handler.
fn check(status: c_int) {
    if status != 0 {
        // SAFETY: a constant of the library.
        abort(unsafe { RSMPI_COMM_WORLD }, &format!("\nQuEST error: an MPI call failed with code {status}."));
    }
}

fn abort(communicator: MPI_Comm, message: &str) -> ! {
    eprintln!("{message}");
    // SAFETY: the communicator is live.
    unsafe { MPI_Abort(communicator, libc::EXIT_FAILURE) };
    std::process::abort()
}

// SAFETY, for each call below: its buffers are slices or messages, and the counts are their lengths, which fit an int.
impl Transport for Mpi {
    fn minimum(&self, values: &mut [i64]) {
        let own = values.to_vec();
        let (from, to, count) = (own.as_ptr().cast(), values.as_mut_ptr().cast(), own.len() as c_int);
        check(unsafe { MPI_Allreduce(from, to, count, RSMPI_INT64_T, RSMPI_MIN, self.work) });
    }

    fn sum(&self, values: &mut [f64]) {
        // MPI_Allreduce may round differently on each rank, and the ranks would then measure different outcomes.
        let own = values.to_vec();
        let (from, to, count) = (own.as_ptr().cast(), values.as_mut_ptr().cast(), own.len() as c_int);
        check(unsafe { MPI_Reduce(from, to, count, RSMPI_DOUBLE, RSMPI_SUM, 0, self.work) });
        self.broadcast(0, bytemuck::cast_slice_mut(values));
    }

    fn broadcast(&self, root: u32, bytes: &mut [u8]) {
        let count = bytes.len() as c_int;
        check(unsafe { MPI_Bcast(bytes.as_mut_ptr().cast(), count, RSMPI_UINT8_T, root as c_int, self.work) });
    }

    unsafe fn post(&self, sends: &[Message], receives: &[Message]) -> Wait<'_, Vec<usize>> {
        let mut requests = vec![unsafe { RSMPI_REQUEST_NULL }; receives.len() + sends.len()];
        for (i, (message, request)) in receives.iter().chain(sends).zip(&mut requests).enumerate() {
            let (address, count, peer) = (message.address.cast(), message.len as c_int, message.peer as c_int);
            check(if i < receives.len() {
                unsafe { MPI_Irecv(address, count, RSMPI_UINT8_T, peer, 0, self.work, request) }
            } else {
                unsafe { MPI_Isend(address, count, RSMPI_UINT8_T, peer, 0, self.work, request) }
            });
        }
        let num_receives = receives.len();
        Box::new(move || unsafe {
            let mut statuses = vec![zeroed::<MPI_Status>(); requests.len()];
            check(MPI_Waitall(requests.len() as c_int, requests.as_mut_ptr(), statuses.as_mut_ptr()));
            let length = |status| {
                let mut count = 0;
                check(MPI_Get_count(status, RSMPI_UINT8_T, &mut count));
                count as usize
            };
            statuses[..num_receives].iter().map(|status| length(status)).collect()
        })
    }

    fn reads_gpu_memory(&self, vendor: Vendor) -> Result<bool> {
        Ok(match variables::choice(&["QUEST_GPU_AWARE_MPI"], &[("1", true), ("0", false)])? {
            Some(chosen) => chosen,
            // Sites set this variable for every job, but it speaks only for Cray's library.
            None if is_cray_mpich() => variables::text("MPICH_GPU_SUPPORT_ENABLED").is_some_and(|value| value == "1"),
            None => query_gpu_support(vendor) == Some(true),
        })
    }

    fn leave_together(&self, message: &str) {
        let (mut request, mut arrived, start) = (unsafe { RSMPI_REQUEST_NULL }, 0, Instant::now());
        check(unsafe { MPI_Ibarrier(self.farewell, &mut request) });
        while arrived == 0 && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
            check(unsafe { MPI_Test(&mut request, &mut arrived, RSMPI_STATUS_IGNORE) });
        }
        if arrived == 0 {
            abort(self.work, message);
        }
    }

    fn close(&self) {
        if self.closed.swap(true, Ordering::Relaxed) || is_finalized() {
            return;
        }
        // No rank may exit, and so have the others killed, before the root has printed.
        check(unsafe { MPI_Barrier(self.farewell) });
        for mut communicator in [self.work, self.farewell] {
            check(unsafe { MPI_Comm_free(&mut communicator) });
        }
        if OWNED.load(Ordering::Relaxed) {
            check(unsafe { MPI_Finalize() });
        }
    }

    fn is_open(&self) -> bool {
        !self.closed.load(Ordering::Relaxed) && !is_finalized()
    }
}
