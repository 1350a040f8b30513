//! Decides what runs when: Ops become a graph, the graph is divided into passes, and each pass into stages.

pub mod circuit;
pub mod cones;
pub mod cost;
pub mod cut;
pub mod route;
