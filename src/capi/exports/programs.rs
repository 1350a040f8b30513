//! Whole circuits, read from OpenQASM.
