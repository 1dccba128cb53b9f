//! Low-rank and sparse decomposition on an online dictionary (Sun and Qin).
//!
//! Each noisy frame is rebuilt from speech-masked copies of its neighbours; the rest is noise.

mod fast;
#[cfg(test)]
mod planted;
mod published;
#[cfg(test)]
mod tests;

pub use fast::LowRankStage;
pub use published::{LdlsdStage, proximal};
