use bytemuck::Zeroable;

use super::decision::Decision;
use super::features::Measured;
use super::{Listener, Model};
use crate::stage::{Framing, Spectrum, Stage};
use crate::{Controls, Estimate, Profile};

/// The `neural` method.
#[derive(Clone)]
pub struct NeuralStage {
    listener: Listener,
    frame: Measured,
    decision: Decision,
}

impl NeuralStage {
    pub fn new(framing: &Framing, model: &Model, profiles: &[Profile]) -> Self {
        Self {
            listener: Listener::new(framing, model, profiles),
            frame: Measured::zeroed(),
            decision: Decision::new(),
        }
    }
}

impl Stage for NeuralStage {
    fn lookahead(&self) -> usize {
        1
    }

    fn set_controls(&mut self, controls: &Controls) {
        self.decision.set_controls(controls);
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        if !self.listener.step(spectrum) {
            return self.decision.leave(gains);
        }
        self.listener.measure(&mut self.frame);
        self.listener.read_out(&mut self.decision.outputs);
        self.decision.decide(&self.frame, keep_background, gains)
    }

    fn turns(&self) -> [&[f32]; 2] {
        self.decision.turns()
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        self.decision.estimate(&self.frame, what, power, out)
    }

    fn reset(&mut self) {
        self.listener.reset();
        self.decision.reset();
        self.frame = Measured::zeroed();
    }
}
