//! The graph filter with a learned affinity, steering a small causal network.

pub mod features;
pub mod nodes;
