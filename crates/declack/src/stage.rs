//! What a method is to the engine: one stage from spectra to gains.
//!
//! Implement [`Stage`] and pass it to [`Stream::with_stage`](crate::Stream::with_stage) to run a
//! method of your own with the engine's framing, delay handling and controls.

pub use crate::engine::StretchPlan;
pub use crate::stft::{Framing, Spectrum};
use crate::{Controls, Estimate};

/// One channel's state in a method. After construction it must not allocate, lock or panic.
pub trait Stage: Send + Sync {
    /// How many frames the gains lag behind the spectra.
    fn lookahead(&self) -> usize;

    /// The stretches in which to run, each from a fresh state, or `None` to run continuously.
    fn stretch_plan(&self) -> Option<StretchPlan> {
        None
    }

    /// Takes the controls, before the first step and at each change. They outlast a reset.
    fn set_controls(&mut self, _controls: &Controls) {}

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

/// A fresh stage with the frames that it works on, from which each channel gets a copy.
pub(crate) struct Prototype {
    pub framing: Framing,
    pub lookahead: usize,
    pub stretch_plan: Option<StretchPlan>,
    copy: Box<dyn Fn() -> Box<dyn Stage> + Send + Sync>,
}

impl Prototype {
    pub fn new(framing: &Framing, stage: impl Stage + Clone + 'static) -> Self {
        Self {
            framing: framing.clone(),
            lookahead: stage.lookahead(),
            stretch_plan: stage.stretch_plan(),
            copy: Box::new(move || Box::new(stage.clone())),
        }
    }

    pub fn copy(&self) -> Box<dyn Stage> {
        (self.copy)()
    }
}
