pub use super::card::{Buffer, Card as Device};
pub use super::stream::{Scratch, Stream};
