//! Random draws. Each takes the same numbers as QuEST does when built with libstdc++, so the same seeds give the same
//! measurement outcomes.

use super::ranks;
use crate::error::Result;
use crate::precision::{Real, widen_real};
use crate::sys::fork::{self, Lock};
use bytemuck::Pod;
use rand_mt::Mt64;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};

const NUM_DEFAULT_SEEDS: usize = 4;

static MAIN: Lock<Option<MainGenerator>> = Lock::new(None);

struct MainGenerator {
    twister: Twister,
    seeds: Vec<u32>,
    /// The [`fork::generation`] that made up the seeds, or None if the program chose them.
    made_up_by: Option<u32>,
}

impl MainGenerator {
    fn new(seeds: Vec<u32>, made_up_by: Option<u32>) -> Self {
        Self { twister: Twister::new(&seeds), seeds, made_up_by }
    }

    /// A forked child goes on from its parent's draws only if the program chose the seeds.
    fn with<T>(body: impl FnOnce(&mut Self) -> T) -> T {
        let (mut main, process) = (MAIN.write(), fork::generation());
        main.take_if(|main| main.made_up_by.is_some_and(|maker| maker != process));
        body(main.get_or_insert_with(|| Self::new(fresh_seeds(), Some(process))))
    }
}

/// A child inherits the keys of `RandomState`, and may have the id of an earlier child.
fn fresh_seeds() -> Vec<u32> {
    let (keys, occasion) = (RandomState::new(), (std::process::id(), std::time::SystemTime::now()));
    (0..NUM_DEFAULT_SEEDS).map(|i| keys.hash_one((i, occasion)) as u32).collect()
}

/// Seeds the main generator. Every rank takes the seeds of rank 0.
pub fn seed(seeds: &[u32]) -> Result<()> {
    *MAIN.write() = Some(MainGenerator::new(ranks::broadcast(seeds)?, None));
    Ok(())
}

/// As [`seed`], from the operating system's entropy.
pub fn seed_by_default() -> Result<()> {
    *MAIN.write() = Some(MainGenerator::new(ranks::broadcast(&fresh_seeds())?, Some(fork::generation())));
    Ok(())
}

/// The main generator's seeds.
pub fn seeds() -> Vec<u32> {
    MainGenerator::with(|main| main.seeds.clone())
}

/// A source of draws: by default the process's main generator. Clones draw from the same sequence.
#[derive(Clone, Default)]
pub struct Random {
    own: Option<Arc<Mutex<Twister>>>,
    among_ranks: bool,
}

impl Random {
    /// A generator of its own, which draws what the main one would after [`seed`].
    pub fn seeded(seeds: &[u32]) -> Self {
        Self { own: Some(Arc::new(Mutex::new(Twister::new(seeds)))), among_ranks: false }
    }

    /// If `distributed`, all ranks must draw together, and all get rank 0's draw. Their own may differ, since a rank
    /// can measure a register of its own alone.
    pub fn among_ranks(self, distributed: bool) -> Self {
        Self { among_ranks: distributed, ..self }
    }

    /// One draw from [0, 1).
    pub fn uniform(&self) -> f64 {
        self.agreed(self.draw(Twister::uniform))
    }

    /// Whether a measured qubit is 1.
    pub fn qubit_outcome(&self, prob_of_zero: f64) -> bool {
        self.uniform() > prob_of_zero || prob_of_zero <= 0.0
    }

    /// The seed of one random state. QuEST takes a draw for each of the `ranks` that share the state.
    pub fn amplitude_seed(&self, ranks: u32) -> u64 {
        self.agreed(self.draw(|twister| (0..ranks).fold(0, |seed, _| seed ^ twister.0.next_u64())))
    }

    /// `std::shuffle`, which places two items with each draw. There are fewer than 2^32 items.
    pub fn shuffle<T>(&self, items: &mut [T]) {
        let below = |bound| self.agreed(self.draw(|twister| twister.below(bound)));
        let odd_one_out = items.len() >= 2 && items.len().is_multiple_of(2);
        if odd_one_out {
            items.swap(1, below(2));
        }
        for i in (1 + usize::from(odd_one_out)..items.len()).step_by(2) {
            let places = below((i + 1) * (i + 2));
            items.swap(i, places / (i + 2));
            items.swap(i + 1, places % (i + 2));
        }
    }

    fn draw<T>(&self, draw: impl FnOnce(&mut Twister) -> T) -> T {
        match &self.own {
            Some(own) => draw(&mut own.lock().unwrap_or_else(PoisonError::into_inner)),
            None => MainGenerator::with(|main| draw(&mut main.twister)),
        }
    }

    fn agreed<T: Pod>(&self, own: T) -> T {
        if self.among_ranks { ranks::world().broadcast(&[own])[0] } else { own }
    }
}

/// `std::mt19937_64` seeded by a `std::seed_seq`.
struct Twister(Mt64);

impl Twister {
    fn new(seeds: &[u32]) -> Self {
        let words = seed_sequence(seeds);
        // `Mt64` takes its state only in the form of past outputs.
        let outputs: [u64; 312] =
            std::array::from_fn(|i| tempered(u64::from(words[2 * i]) | u64::from(words[2 * i + 1]) << 32));
        Self(outputs.into())
    }

    /// `std::uniform_real_distribution<qreal>`
    fn uniform(&mut self) -> f64 {
        let fraction = self.0.next_u64() as Real / u64::MAX as Real;
        widen_real(fraction.min(Real::next_down(1.0)))
    }

    /// `std::uniform_int_distribution`, which is Lemire's method.
    fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let product = u128::from(self.0.next_u64()) * u128::from(bound);
            if product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as usize;
            }
        }
    }
}

/// The C++ standard's `seed_seq::generate`, for the length that the 64-bit twister asks for.
fn seed_sequence(seeds: &[u32]) -> [u32; 624] {
    const N: usize = 624;
    const NEAR: usize = (N - 11) / 2;
    const FAR: usize = NEAR + 11;
    let scramble = |word: u32, factor: u32| (word ^ word >> 27).wrapping_mul(factor);
    let mut words = [0x8b8b_8b8b_u32; N];
    let rounds = N.max(seeds.len() + 1);
    for k in 0..rounds + N {
        let [here, near, far, previous] = [0, NEAR, FAR, N - 1].map(|offset| (k + offset) % N);
        if k < rounds {
            let first = scramble(words[here] ^ words[near] ^ words[previous], 1_664_525);
            let input = if k == 0 { seeds.len() as u32 } else { seeds.get(k - 1).copied().unwrap_or(0) };
            words[here] = first.wrapping_add(here as u32).wrapping_add(input);
            words[near] = words[near].wrapping_add(first);
            words[far] = words[far].wrapping_add(words[here]);
        } else {
            let first = scramble(words[here].wrapping_add(words[near]).wrapping_add(words[previous]), 1_566_083_941);
            words[here] = first.wrapping_sub(here as u32);
            words[near] ^= first;
            words[far] ^= words[here];
        }
    }
    words
}

/// The output that MT19937-64 makes of a word of its state.
fn tempered(mut word: u64) -> u64 {
    word ^= word >> 29 & 0x5555_5555_5555_5555;
    word ^= word << 17 & 0x71d6_7fff_eda6_0000;
    word ^= word << 37 & 0xfff7_eee0_0000_0000;
    word ^ word >> 43
}

/// The expected values were printed by libstdc++ 12.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeding_matches_the_standard_library() {
        let first_draw = |seeds: Vec<u32>| Random::seeded(&seeds).amplitude_seed(1);
        assert_eq!(first_draw(vec![123, 543, 755]), 17700060669038378684);
        assert_eq!(first_draw((0..1000).collect()), 261877318741229546);
    }

    #[test]
    fn uniform_draws_match_the_standard_library() {
        let expected = if size_of::<Real>() == 4 { 0.01489224098622799 } else { 0.014892240794436079 };
        assert_eq!(Random::seeded(&[7]).uniform(), expected);
    }

    #[test]
    fn shuffles_match_the_standard_library_and_take_as_many_draws() {
        let generator = Random::seeded(&[7]);
        let shuffled = [0, 1, 2, 5, 8].map(|len| {
            let mut items: Vec<u8> = (0..len).collect();
            generator.shuffle(&mut items);
            items
        });
        assert_eq!(shuffled, [vec![], vec![0,], vec![1, 0,], vec![2, 4, 0, 3, 1,], vec![3, 0, 7, 6, 4, 1, 5, 2,],]);
        assert_eq!(generator.amplitude_seed(1), 13053926414764881575);
    }
}
