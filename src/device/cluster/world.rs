//! The ranks that run the program, and what they do together.

use crate::device::Device;
use crate::device::gpu::{self, Vendor};
use crate::ensure;
use crate::error::{Place, Result};
use crate::precision::Amp;
use crate::sys::fork::{Lock, LongLock};
use crate::sys::memory;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{LazyLock, MutexGuard};

static ALONE: LazyLock<World> = LazyLock::new(World::default);
static JOINED: Lock<Option<&World>> = Lock::new(None);

/// MPI counts in 32 bits.
const MAX_MESSAGE_BYTES: usize = 1 << 30;

/// What [`World`] needs of MPI. A failure in here ends the job.
pub(super) trait Transport: Send + Sync {
    fn minimum(&self, values: &mut [i64]);

    /// Every rank gets the same bits.
    fn sum(&self, values: &mut [f64]);

    fn broadcast(&self, root: u32, bytes: &mut [u8]);

    /// Starts messages, which arrive in order. The result waits for them, and gives the length of each that came.
    ///
    /// # Safety
    /// The memory must be left alone until then.
    unsafe fn post(&self, sends: &[Message], receives: &[Message]) -> Wait<'_, Vec<usize>>;

    /// Whether messages may be in the memory of this vendor's GPUs.
    fn reads_gpu_memory(&self, vendor: Vendor) -> Result<bool>;

    /// Ends the whole job with `message`, unless every rank calls this within a few seconds.
    fn leave_together(&self, message: &str);

    fn close(&self);

    fn is_open(&self) -> bool;
}

pub(super) type Wait<'a, T> = Box<dyn FnOnce() -> T + 'a>;

/// Memory for one message, of at most [`MAX_MESSAGE_BYTES`]. It may be on the GPU if the world is GPU-aware.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "mpi"), allow(dead_code))]
pub(super) struct Message {
    pub peer: u32,
    pub address: *mut u8,
    pub len: usize,
}

/// One rank's view of the job. The default is a job of one rank, without MPI.
pub struct World {
    pub rank: u32,
    /// A power of two, once the start has succeeded.
    pub size: u32,
    /// This rank's number among those on its machine.
    pub rank_on_node: u32,
    pub ranks_on_node: u32,
    /// Whether MPI reads and writes GPU memory on every rank.
    pub(super) reads_gpu_memory: AtomicBool,
    pub(super) transport: Option<Box<dyn Transport>>,
    /// Amplitudes travel at most 2^this at a time: few enough to stay in the host's cache, and enough to be worth
    /// waiting for a GPU.
    pub(super) chunk_qubits: [u32; 2],
    /// All states in one place exchange through the same memory.
    pub(super) buffers: [LongLock<Option<Box<dyn Device>>>; 2],
    pub(super) states_made: AtomicU64,
}

/// How a program comes by MPI.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launch {
    /// The library initialises and finalises it.
    Owned,
    /// The program does, and lends all of its ranks.
    Borrowed,
    /// The program does, and lends this communicator's ranks.
    #[cfg(feature = "mpi")]
    Within(mpi::ffi::MPI_Comm),
}

/// The process's world: one rank, unless `World::start` has joined others.
pub fn world() -> &'static World {
    JOINED.read().unwrap_or(&ALONE)
}

impl Default for World {
    fn default() -> Self {
        Self {
            rank: 0,
            size: 1,
            rank_on_node: 0,
            ranks_on_node: 1,
            reads_gpu_memory: false.into(),
            transport: None,
            chunk_qubits: [15, 19],
            buffers: Default::default(),
            states_made: AtomicU64::new(0),
        }
    }
}

impl World {
    /// Joins the other ranks, or with no `launch` stays alone. It may be called again if the start-up fails.
    pub fn start(launch: Option<Launch>) -> Result<&'static Self> {
        let joined = launch.map(Self::join).transpose()?.map(|joined| &*Box::leak(Box::new(joined)));
        *JOINED.write() = joined;
        let size = world().size;
        ensure!(
            size.is_power_of_two(),
            "Cannot distribute between {size} nodes: it takes a power-of-2 number of nodes, such as {} or {}.",
            size.next_power_of_two() / 2,
            size.next_power_of_two()
        );
        Ok(world())
    }

    #[cfg(not(feature = "mpi"))]
    fn join(_: Launch) -> Result<Self> {
        Err(crate::invalid!(
            "Cannot create a distributed environment: this library was not compiled with MPI. \
             Configure it with -DQUEST_ENABLE_MPI=ON."
        ))
    }

    /// Waits for every rank, then lets go of MPI, finalising it if the library initialised it.
    pub fn finish(&self) {
        self.meet("finish");
        for place in [Place::Host, Place::Gpu] {
            self.buffers(place).take();
        }
        self.close();
    }

    /// Ends the job after an error. If every rank has met one, only the first prints it.
    pub fn exit(&self, message: &str) -> ! {
        self.transport().inspect(|transport| transport.leave_together(&format!("\nOn rank {}: {message}", self.rank)));
        if self.rank == 0 || self.transport().is_none() {
            eprintln!("\n{message}");
        }
        self.close();
        std::process::exit(libc::EXIT_FAILURE)
    }

    fn close(&self) {
        // MPI now unmaps the other ranks' GPU memory, and can do so only in the context that mapped it.
        let _context = self.is_gpu_aware().then(gpu::Current::enter_if_used);
        self.transport.iter().for_each(|transport| transport.close());
    }

    /// Whether MPI is handed GPU memory.
    pub fn is_gpu_aware(&self) -> bool {
        self.reads_gpu_memory.load(Ordering::Relaxed)
    }

    /// The number of qubits that a distributed state spreads over the ranks.
    pub fn rank_qubits(&self) -> u32 {
        self.size.ilog2()
    }

    /// Fails on every rank unless all have room for `count` of `T` at once. Each rank's own check would pass while its
    /// machine has room for just one of them. A small request sends no message.
    pub fn require<T>(&self, count: usize) -> Result<()> {
        let bytes = count as u128 * size_of::<T>() as u128;
        if bytes < 1 << 20 { Ok(()) } else { self.agree(memory::require_of_each(bytes, self.ranks_on_node)) }
    }

    /// Every rank makes its own 2^num_qubits amplitudes at `place`, or none does.
    pub fn allocate<T>(&self, num_qubits: u32, place: Place, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if place == Place::Host && self.size > 1 {
            self.require::<Amp>(2_usize.saturating_pow(num_qubits))?;
        }
        let made = make();
        self.handshake(("allocate", num_qubits, place == Place::Gpu), made.as_ref().err(), [0; 2]).and(made)
    }

    /// Fails on every rank, with the first rank's error, if `result` is an error on any.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        self.handshake("agree", result.as_ref().err(), [0; 2]).and(result)
    }

    /// The root's values, whatever their number.
    pub fn broadcast<T: Pod>(&self, values: &[T]) -> Vec<T> {
        self.meet("broadcast");
        self.values_of(0, values)
    }

    /// Every rank's values, in the order of the ranks. Each gives the same number.
    pub fn gather<T: Pod>(&self, values: &[T]) -> Vec<T> {
        self.meet(("gather", size_of_val(values)));
        let mut all = values.repeat(self.size as usize);
        (0..).zip(all.chunks_mut(values.len().max(1))).for_each(|(rank, share)| self.spread(rank, share));
        all
    }

    /// Whether `holds` on every rank.
    pub fn all(&self, holds: bool) -> bool {
        self.handshake("all", None, [holds.into(), 0]).is_ok_and(|[least, _]| least == 1)
    }

    /// Sends `outgoing` to `peer` and fills `incoming` from it. Only the two take part, and their lengths must match.
    pub fn trade<T: Pod>(&self, peer: u32, outgoing: &[T], incoming: &mut [T]) {
        let transport = self.transport().expect("MPI is still running");
        let message = |address: *mut u8, len| Message { peer, address, len };
        let sends = cast_slice::<T, u8>(outgoing).chunks(MAX_MESSAGE_BYTES);
        let sends: Vec<_> = sends.map(|bytes| message(bytes.as_ptr().cast_mut(), bytes.len())).collect();
        let receives = cast_slice_mut::<T, u8>(incoming).chunks_mut(MAX_MESSAGE_BYTES);
        let receives: Vec<_> = receives.map(|bytes| message(bytes.as_mut_ptr(), bytes.len())).collect();
        // SAFETY: both slices stay borrowed until the wait has ended.
        unsafe { transport.post(&sends, &receives)() };
    }

    /// The way to the other ranks, if there are any and the environment has not been finalised.
    pub(super) fn transport(&self) -> Option<&dyn Transport> {
        self.transport.as_deref().filter(|transport| self.size > 1 && transport.is_open())
    }

    pub(super) fn chunk_qubits(&self, place: Place) -> u32 {
        self.chunk_qubits[usize::from(place == Place::Gpu)]
    }

    pub(super) fn buffers(&self, place: Place) -> MutexGuard<'_, Option<Box<dyn Device>>> {
        self.buffers[usize::from(place == Place::Gpu)].lock()
    }

    pub(super) fn next_serial(&self) -> u64 {
        self.states_made.fetch_add(1, Ordering::Relaxed)
    }

    /// Opens a collective that cannot fail.
    fn meet(&self, topic: impl Hash) {
        let _ = self.handshake(topic, None, [0; 2]);
    }

    pub(super) fn values_of<T: Pod>(&self, root: u32, values: &[T]) -> Vec<T> {
        let mut len = [values.len()];
        self.spread(root, &mut len);
        let mut values = values.to_vec();
        values.resize(len[0], T::zeroed());
        self.spread(root, &mut values);
        values
    }

    /// Overwrites `values` with those of `root`, within a collective that is already open.
    pub(super) fn spread<T: Pod>(&self, root: u32, values: &mut [T]) {
        if let Some(transport) = self.transport() {
            cast_slice_mut(values).chunks_mut(MAX_MESSAGE_BYTES).for_each(|bytes| transport.broadcast(root, bytes));
        }
    }

    /// Adds up each entry over the ranks, within a collective that is already open.
    pub(super) fn add_up(&self, values: &mut [f64]) {
        if let Some(transport) = self.transport() {
            values.chunks_mut(1 << 20).for_each(|values| transport.sum(values));
        }
    }
}
