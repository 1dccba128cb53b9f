//! Steady noise: tracking its power, and the gain that removes it.

mod imcra;
mod level;
pub(crate) mod lsa;
mod omlsa;
mod suppressor;

pub use imcra::Imcra;
pub use level::Level;
pub use omlsa::{Evidence, OmLsa};
pub use suppressor::Suppressor;
