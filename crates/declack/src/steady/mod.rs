//! Steady noise: tracking its power, and the gain that removes it.

mod imcra;
pub(crate) mod lsa;
mod omlsa;
mod stage;

pub use imcra::Imcra;
pub use omlsa::{OmLsa, Tuning};
pub use stage::SteadyStage;
