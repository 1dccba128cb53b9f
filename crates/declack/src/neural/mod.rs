//! The graph filter with a learned affinity, steering a small causal network.

pub mod features;
mod groups;
mod layers;
mod neighbours;
pub mod network;
pub mod nodes;
mod stage;
mod weights;

pub use stage::NeuralStage;
