//! The first paper's transient estimate, turned into gains that wait for the decomposition's.

use crate::graph::TransientEstimator;
use crate::simd::*;
use crate::stage::{Framing, Spectrum};
use crate::{Controls, Profile};

/// −30 dB: the estimate is too coarse to be trusted further.
const LEAST_GAIN: f32 = 0.03;

#[derive(Clone)]
pub struct Transients {
    estimator: TransientEstimator,
    is_taught: bool,
    is_listening: bool,
    /// For each slot of the stage's ring, whether it holds a hit, and if so its Wiener gains.
    slots: Vec<(bool, Buffer)>,
}

impl Transients {
    pub fn new(framing: &Framing, profiles: &[Profile], slots: usize) -> Self {
        Self {
            estimator: TransientEstimator::new(framing, profiles),
            is_taught: !profiles.is_empty(),
            is_listening: false,
            slots: vec![(false, Buffer::zeros(framing.bins())); slots],
        }
    }

    pub fn set_controls(&mut self, controls: &Controls) {
        self.estimator.set_controls(controls);
    }

    pub fn reset(&mut self) {
        self.is_listening = false;
        self.slots.iter_mut().for_each(|slot| slot.0 = false);
    }

    /// Takes the frame that went into slot `newest`, and takes any hit out of the magnitudes of
    /// the frame that the estimator has reached. Untaught, it listens only to keep the background.
    pub fn step(
        &mut self,
        spectrum: &Spectrum,
        keep_background: bool,
        newest: usize,
        magnitudes: &mut [Buffer],
    ) {
        self.slots[newest].0 = false;
        let was_listening =
            std::mem::replace(&mut self.is_listening, self.is_taught || keep_background);
        if !self.is_listening {
            return;
        }
        if !was_listening {
            self.estimator.reset();
        }
        self.estimator.step(spectrum);
        let Some(transient) = self.estimator.transient_power() else {
            return;
        };
        let slot = (newest + self.slots.len() - TransientEstimator::LOOKAHEAD) % self.slots.len();
        let ((is_hit, gains), magnitude) = (&mut self.slots[slot], &mut magnitudes[slot]);
        *is_hit = true;
        run!(simd => for at in starts(gains.len()) {
            let share = load(simd, transient, at) / load(simd, self.estimator.power(), at);
            let gain = (1.0 - share).max_precise(LEAST_GAIN);
            store(gain, gains, at);
            store(gain * load(simd, magnitude, at), magnitude, at);
        });
    }

    /// The gains that were applied to a slot's magnitudes, if it holds a hit.
    pub fn gains(&self, slot: usize) -> Option<&[f32]> {
        let (is_hit, gains) = &self.slots[slot];
        is_hit.then_some(gains)
    }
}
