//! Samples to spectra and back.

mod analyser;
mod framing;
mod spectrum;
mod synthesiser;

pub use analyser::{Analyser, each_spectrum, sanitise};
pub use framing::Framing;
pub use spectrum::{POWER_FLOOR, Spectrum};
pub use synthesiser::Synthesiser;
