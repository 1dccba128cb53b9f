use super::TransientEstimator;
use crate::stage::{Framing, Spectrum, Stage};
use crate::steady::Suppressor;
use crate::{Estimate, Profile};

/// The `graph` method.
#[derive(Clone)]
pub struct GraphStage {
    estimator: TransientEstimator,
    suppressor: Suppressor,
}

impl GraphStage {
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        Self {
            estimator: TransientEstimator::new(framing, profiles),
            suppressor: Suppressor::looking_ahead(framing),
        }
    }
}

impl Stage for GraphStage {
    fn lookahead(&self) -> usize {
        TransientEstimator::LOOKAHEAD
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        self.estimator.step(spectrum);
        self.suppressor.listen(spectrum);
        let (power, transient) = (self.estimator.power(), self.estimator.transient_power());
        self.suppressor.gains(power, transient, gains);
        if keep_background {
            self.suppressor.restore_background(power, transient, gains);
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
