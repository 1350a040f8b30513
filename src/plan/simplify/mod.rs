//! Puts gates that were written in pieces together again.
