use bytemuck::Zeroable;

use super::decision::Decision;
use super::features::Measured;
use super::studio::{PASS_FRAMES, StudioNetwork, WAITING};
use super::{Listener, Model};
use crate::stage::{Framing, Spectrum, Stage, StretchPlan};
use crate::{Controls, Estimate, Profile};

/// Whole passes, so that none is wasted. A fresh state needs about two seconds to learn the room.
const STRETCHES: StretchPlan = StretchPlan {
    frames: 20 * PASS_FRAMES,
    warm_up: 2 * PASS_FRAMES,
};

/// The `studio` method.
#[derive(Clone)]
pub struct StudioStage {
    listener: Listener,
    network: StudioNetwork,
    /// A ring of the frames that wait for their gains, and whether each was heard.
    waiting: Box<[(Measured, bool)]>,
    /// Spectra taken since the last reset.
    steps: usize,
    removes_music: bool,
    decision: Decision,
}

impl StudioStage {
    /// `None` if the model is only a `neural`.
    pub fn new(framing: &Framing, model: &Model, profiles: &[Profile]) -> Option<Self> {
        Some(Self {
            network: StudioNetwork::new(model.studio.as_ref()?),
            listener: Listener::new(framing, model, profiles),
            waiting: bytemuck::zeroed_slice_box(WAITING),
            steps: 0,
            removes_music: false,
            decision: Decision::new(),
        })
    }
}

impl Stage for StudioStage {
    fn lookahead(&self) -> usize {
        WAITING
    }

    fn stretch_plan(&self) -> Option<StretchPlan> {
        Some(STRETCHES)
    }

    fn set_controls(&mut self, controls: &Controls) {
        self.removes_music = controls.remove_music;
        self.decision.set_controls(controls);
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        let (step, is_heard) = (self.steps, self.listener.step(spectrum));
        self.steps += 1;
        if let Some(newest) = step.checked_sub(1) {
            let slot = &mut self.waiting[newest % WAITING];
            slot.1 = is_heard;
            if is_heard {
                self.listener.measure(&mut slot.0);
                self.network.keep(newest, &mut self.listener.network);
            }
        }
        let Some(oldest) = step.checked_sub(WAITING) else {
            return self.decision.leave(gains);
        };
        if oldest.is_multiple_of(PASS_FRAMES) {
            self.network
                .look_ahead(oldest, |frame| self.waiting[frame % WAITING].1);
        }
        let (frame, true) = &self.waiting[oldest % WAITING] else {
            return self.decision.leave(gains);
        };
        self.network
            .read_out(oldest, self.removes_music, &mut self.decision.outputs);
        self.decision.decide(frame, keep_background, gains)
    }

    fn turns(&self) -> [&[f32]; 2] {
        self.decision.turns()
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        match self
            .steps
            .checked_sub(WAITING + 1)
            .map(|frame| &self.waiting[frame % WAITING])
        {
            Some((frame, true)) => self.decision.estimate(frame, what, power, out),
            _ => self
                .decision
                .estimate(&Measured::zeroed(), what, power, out),
        }
    }

    fn reset(&mut self) {
        self.listener.reset();
        self.network.reset();
        self.decision.reset();
        self.steps = 0;
    }
}
