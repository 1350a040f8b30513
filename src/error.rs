//! Every way in which a call can fail.

pub type Result<T> = std::result::Result<T, Error>;

/// Each message is whole sentences that give the value, the cause and what would be right.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A bad argument or setting, or a file with bad contents. Nothing has changed.
    #[error("{0}")]
    Invalid(String),

    /// A file could not be opened, read or written. No register has changed.
    #[error("{0}")]
    Io(String),

    /// An allocation was refused. Nothing has changed.
    #[error("Allocating {place} memory failed: {} are needed and {} are available.", size(*needed), size(*available))]
    OutOfMemory { place: Place, needed: u128, available: u128 },

    /// The GPU, its driver, its compiler or MPI failed.
    #[error("{0}")]
    Device(String),

    /// A panic: a fault in this library.
    #[error("Internal error, which is a bug in this library: {0}.")]
    Internal(String),

    /// The register was damaged by an earlier failure.
    #[error("This Qureg lost its state to an earlier failure and must be initialised again. The failure was: {0}")]
    Lost(Box<Error>),
}

/// Where amplitudes live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host,
    Gpu,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Place::Gpu { "GPU" } else { "host" })
    }
}

fn size(bytes: u128) -> String {
    format!("{bytes} bytes ({:.1} GiB)", bytes as f64 / f64::from(1 << 30))
}

/// Builds an [`Error::Invalid`] from a format string.
#[doc(hidden)]
#[macro_export]
macro_rules! invalid {
    ($($message:tt)+) => { $crate::error::Error::Invalid(format!($($message)+)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds, so a comparison with NaN is refused.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::invalid!($($message)+)),
        }
    };
}
