//! What a method is to the engine: one stage from spectra to gains.
//!
//! Implement [`Stage`] and pass it to [`Stream::with_stage`](crate::Stream::with_stage) to run a
//! method of your own with the engine's framing, delay handling and controls.

use crate::Estimate;
pub use crate::stft::{Framing, Spectrum};

/// One channel's state in a method. After construction it must not allocate, lock or panic.
pub trait Stage: Send + Sync {
    /// How many frames the gains lag behind the spectra.
    fn lookahead(&self) -> usize;

    /// Takes the next frame and writes the gains of the frame `lookahead` steps before it.
    ///
    /// `gains` is as long as [`Spectrum::power`]; the engine clamps them to 0..=1. Returns whether
    /// a transient is being removed from that frame.
    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool;

    /// The cosines and sines of angles by which to turn the lowest bins of the frame whose gains
    /// were just given. There may be none, or a multiple of sixteen.
    fn turns(&self) -> [&[f32]; 2] {
        [&[], &[]]
    }

    /// Writes one value per bin for the frame whose gains were just given and whose power is
    /// `power`, or returns false if the method has no such estimate.
    fn estimate(&self, _what: Estimate, _power: &[f32], _out: &mut [f32]) -> bool {
        false
    }

    /// Forgets all audio.
    fn reset(&mut self);
}
