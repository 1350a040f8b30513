//! The reduction that opens every collective.
//!
//! It spreads the news of a failure, and it catches ranks that have made different calls, so that neither can hang the
//! job. One difference is allowed: a rank that syncs its memory alone runs queued gates before the others do.

use super::World;
use super::world::Transport;
use crate::error::{Error, Place, Result};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::OnceLock;

/// Offers to run this rank's queued gates that need the other ranks, if it has any.
pub type CatchUp = fn() -> Option<Box<dyn FnOnce()>>;

static CATCH_UP: OnceLock<CatchUp> = OnceLock::new();

/// Lets a rank that is waiting for such gates be released by any collective that the others go on to.
pub fn on_lone_sync(catch_up: CatchUp) {
    _ = CATCH_UP.set(catch_up);
}

impl World {
    /// The `topic` must be the same on all ranks. Gives the least of each count over the ranks, or the first rank's
    /// failure.
    pub(super) fn handshake(
        &self,
        topic: impl Hash,
        failure: Option<&Error>,
        counts: [usize; 2],
    ) -> Result<[usize; 2]> {
        let Some(transport) = self.transport() else { return failure.cloned().map_or(Ok(counts), Err) };
        let code = BuildHasherDefault::<DefaultHasher>::new().hash_one(topic) as i64;
        let failed = failure.map_or(self.size, |_| self.rank);
        loop {
            // The least of !code is the complement of the greatest code.
            let mut least = [code, !code, failed.into(), counts[0] as i64, counts[1] as i64];
            transport.minimum(&mut least);
            match least[2] as u32 {
                _ if least[0] != !least[1] => self.catch_up(transport),
                first if first < self.size => return Err(self.failure_of(first, failure)),
                _ => return Ok([least[3] as usize, least[4] as usize]),
            }
        }
    }

    /// Ends the job unless some rank has gates that another may be waiting for.
    fn catch_up(&self, transport: &dyn Transport) {
        let offer = CATCH_UP.get().and_then(|catch_up| catch_up());
        let mut none_offers = [offer.is_none().into()];
        transport.minimum(&mut none_offers);
        if none_offers == [1] {
            self.exit(
                "QuEST error: the ranks have made different calls. Every rank must make the same calls in the same \
                 order. Before one rank alone reads a Qureg's memory, all should call syncQuESTEnv.",
            );
        }
        offer.into_iter().for_each(|run| run());
    }

    /// The error of `rank`, on every rank.
    fn failure_of(&self, rank: u32, own: Option<&Error>) -> Error {
        let mut numbers: [u128; 4] = match own {
            Some(&Error::OutOfMemory { place, needed, available }) => {
                [1, (place == Place::Gpu).into(), needed, available]
            }
            Some(Error::Device(_)) => [2, 0, 0, 0],
            Some(Error::Io(_)) => [3, 0, 0, 0],
            _ => [0; 4],
        };
        self.spread(rank, &mut numbers);
        let text = self.values_of(rank, own.map(Error::to_string).unwrap_or_default().as_bytes());
        let text = String::from_utf8_lossy(&text).into_owned();
        match numbers {
            [1, 0, needed, available] => Error::OutOfMemory { place: Place::Host, needed, available },
            [1, _, needed, available] => Error::OutOfMemory { place: Place::Gpu, needed, available },
            [2, ..] => Error::Device(format!("On rank {rank}: {text}")),
            [3, ..] => Error::Io(text),
            _ => Error::Invalid(text),
        }
    }
}
