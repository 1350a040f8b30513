//! Whether gates may stay queued between calls. They must not where the program would see stale amplitudes.

use super::ranks;
use crate::error::Result;
use crate::sys::variables::choice;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

/// No device plans a smaller state, so its gates lose no speed by running one at a time.
const MIN_FUSED_BITS: u32 = 11;

static MODE: AtomicU8 = AtomicU8::new(Fusion::Auto as u8);
/// The program chose [`Fusion::On`] itself, and so promised to sync before it touches the amplitudes.
static PROMISED: AtomicBool = AtomicBool::new(false);
/// One bit for each [`Access`] that has been noted.
static ACCESS: AtomicU8 = AtomicU8::new(0);

/// Whether gates may stay queued between calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// Everywhere but on the CPU registers of a C program, which may read the clock straight after a gate. Those that
    /// sample noise queue too.
    Auto,
    Off,
    On,
}

/// What is known of how the program reaches the amplitudes. `amplitudes.h` sends the first four by number.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    NamesCpuAmps,
    NamesGpuAmps,
    /// Some source file would have told of naming either field.
    Watched,
    /// Some source file would not.
    Plain,
    /// The program was given addresses.
    FromC,
}

impl Access {
    pub fn note(self) {
        ACCESS.fetch_or(1 << self as u8, Relaxed);
    }

    #[inline]
    fn is_noted(self) -> bool {
        ACCESS.load(Relaxed) >> self as u8 & 1 == 1
    }

    /// Whether the program names the amplitudes of a register on a GPU, or else on the CPU.
    #[inline]
    pub fn is_named(gpu: bool) -> bool {
        if gpu { Self::NamesGpuAmps } else { Self::NamesCpuAmps }.is_noted()
    }

    /// False only if the program has no addresses, or the header would have told of any write to `cpuAmps`.
    pub fn may_write_cpu_amps() -> bool {
        Self::FromC.is_noted() && (Self::NamesCpuAmps.is_noted() || Self::Plain.is_noted() || !Self::Watched.is_noted())
    }
}

#[inline]
pub fn fusion() -> Fusion {
    [Fusion::Auto, Fusion::Off, Fusion::On][usize::from(MODE.load(Relaxed))]
}

/// Sets the mode of registers that have none of their own. Queued gates stay so until their register is next used.
pub fn set_fusion(fusion: Fusion) {
    MODE.store(fusion as u8, Relaxed);
    PROMISED.store(fusion == Fusion::On, Relaxed);
}

/// Takes the mode from `QUEST_FUSION`, or else from the build.
pub(super) fn load_environment() -> Result<()> {
    const MODES: [(&str, Fusion); 3] = [("auto", Fusion::Auto), ("on", Fusion::On), ("off", Fusion::Off)];
    let built_in = MODES.iter().find(|(word, _)| option_env!("BEQUEST_FUSION") == Some(word)).map(|&(_, mode)| mode);
    MODE.store(choice(&["QUEST_FUSION"], &MODES)?.or(built_in).unwrap_or(Fusion::Auto) as u8, Relaxed);
    Ok(())
}

/// Whether 2^`index_bits` amplitudes on a GPU, or else on the CPU, may leave gates queued.
#[inline]
pub(super) fn queues(gpu: bool, samples_noise: bool, index_bits: u32) -> bool {
    let wanted = match fusion() {
        Fusion::Auto => gpu || samples_noise || !Access::FromC.is_noted(),
        Fusion::On => true,
        Fusion::Off => false,
    };
    if wanted && Access::is_named(gpu) && !PROMISED.load(Relaxed) {
        if index_bits >= MIN_FUSED_BITS {
            explain_lost_speed(gpu);
        }
        return false;
    }
    wanted
}

/// Whether one rank may fetch `cpuAmps` while the others wait for it in an MPI call of the program's own. Gates that
/// need them cannot then be left queued, even on a GPU.
pub(super) fn may_sync_alone() -> bool {
    Access::NamesCpuAmps.is_noted() && !PROMISED.load(Relaxed)
}

#[cold]
fn explain_lost_speed(gpu: bool) {
    use std::io::Write;
    static EXPLAINED: AtomicBool = AtomicBool::new(false);
    if EXPLAINED.load(Relaxed) || EXPLAINED.swap(true, Relaxed) || ranks::world().rank != 0 {
        return;
    }
    let (device, field) = if gpu { ("GPU", "gpuAmps") } else { ("CPU", "cpuAmps") };
    let line = format!(
        "QuEST runs {device} gates one at a time, which is slower, since this program names {field}. To fuse them, \
         call syncQuESTEnv() before each use of {field}, and compile with -DQUEST_PLAIN_AMPS or call setQuESTFusion(1).\n"
    );
    _ = std::io::stderr().write_all(line.as_bytes());
}
