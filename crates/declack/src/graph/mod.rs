//! The graph filter of Talmon et al., reworked.
//!
//! A frame's affinities to the graph's nodes, normalised, weight the values stored at the nodes: each
//! band's shares of transient and of background power. The nodes, their values and the metric are
//! fitted to a synthetic measurement, made from the taught hits and stock speech.

pub mod built_in;
pub mod coarse;
mod context;
mod estimator;
mod filter;
mod fit;
pub mod softmax;
mod stage;
pub mod synthesis;

pub use estimator::TransientEstimator;
pub use stage::GraphStage;
