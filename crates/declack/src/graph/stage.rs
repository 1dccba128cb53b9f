use super::TransientEstimator;
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};
use crate::steady::Suppressor;
use crate::{Controls, Estimate, Profile};

/// The `graph` method.
#[derive(Clone)]
pub struct GraphStage {
    estimator: TransientEstimator,
    suppressor: Suppressor,
    speech_shares: Buffer,
}

impl GraphStage {
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        Self {
            estimator: TransientEstimator::new(framing, profiles),
            suppressor: Suppressor::looking_ahead(framing),
            speech_shares: Buffer::zeros(framing.bins()),
        }
    }
}

impl Stage for GraphStage {
    fn lookahead(&self) -> usize {
        TransientEstimator::LOOKAHEAD
    }

    fn set_controls(&mut self, controls: &Controls) {
        self.estimator.set_controls(controls);
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        self.estimator.step(spectrum);
        self.suppressor.listen(spectrum);
        let (power, transient) = (self.estimator.power(), self.estimator.transient_power());
        self.suppressor.gains(power, transient, gains);
        if keep_background {
            self.suppressor.restore_background(power, transient, gains);
        } else {
            self.estimator.speech_shares(&mut self.speech_shares);
            run!(simd => for at in starts(gains.len()) {
                let gain = load(simd, gains, at);
                // During a hit both factors remove it, so OM-LSA's gain gets half its usual exponent.
                let weighted = if transient.is_some() { gain } else { gain * gain };
                store((weighted * load(simd, &self.speech_shares, at)).sqrt(), gains, at);
            });
        }
        transient.is_some()
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        match (what, self.estimator.transient_power()) {
            (Estimate::TransientPower, Some(transient)) => {
                out.copy_from_slice(&transient[..out.len()])
            }
            (Estimate::TransientPower, None) => out.fill(0.0),
            _ => return self.suppressor.estimate(what, power, out),
        }
        true
    }

    fn reset(&mut self) {
        self.estimator.reset();
        self.suppressor.reset();
    }
}
