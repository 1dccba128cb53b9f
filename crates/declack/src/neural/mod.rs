//! The two networks: `neural`, and `studio`, which goes on from it and looks ahead.

mod decision;
pub mod features;
mod file;
mod groups;
mod layers;
mod listener;
mod model;
mod neighbours;
mod network;
pub mod nodes;
mod packed;
mod readout;
mod stage;
#[cfg(feature = "studio")]
mod studio;
#[cfg(feature = "studio")]
mod studio_stage;
mod taught;
#[cfg(all(test, feature = "studio"))]
mod tests;
mod tier;

pub use file::ModelError;
pub use groups::{GROUPS, WINDOW};
pub use listener::Listener;
pub use model::Model;
pub use neighbours::FILTERED_BINS;
pub use readout::Outputs;
pub use stage::NeuralStage;
#[cfg(feature = "studio")]
pub use studio_stage::StudioStage;
