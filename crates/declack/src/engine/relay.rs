use std::ops::RangeInclusive;

use super::runner::{Role, Runner, Step};
use super::stretches::Stretches;
use crate::stage::{Framing, Prototype};
use crate::{Controls, Method};

/// Runs a method over time: one runner if it is continuous, or two that take its stretches in turn.
pub struct Relay {
    pub framing: Framing,
    /// `None` for a stage of the user's own.
    pub method: Option<Method>,
    pub channels: usize,
    pub latency: usize,
    pub stretches: Option<Stretches>,
    /// The stretches that are to be cleaned.
    wanted: RangeInclusive<u64>,
    prototype: Prototype,
    runners: Vec<Runner>,
}

impl Relay {
    /// A relay with one runner. [`Self::reserve`] adds the other.
    pub fn new(prototype: Prototype, method: Option<Method>, channels: usize) -> Self {
        let framing = prototype.framing.clone();
        let mut relay = Self {
            method,
            channels,
            latency: framing.delay() + prototype.lookahead * framing.hop(),
            stretches: (prototype.stretch_plan)
                .map(|plan| Stretches::new(plan, &framing, prototype.lookahead, channels)),
            wanted: 0..=u64::MAX,
            runners: Vec::new(),
            prototype,
            framing,
        };
        relay.add_runner();
        relay
    }

    fn add_runner(&mut self) {
        let stages = (0..self.channels).map(|_| self.prototype.copy());
        self.runners.push(Runner::new(&self.framing, stages));
    }

    /// Allocates what the audio up to this frame will need.
    pub fn reserve(&mut self, frame: u64, controls: &Controls) {
        let second = self.wanted.start() + 1;
        let is_reached = |stretches: Stretches| frame > stretches.input(second).start;
        if self.runners.len() == 1
            && self.wanted.contains(&second)
            && self.stretches.is_some_and(is_reached)
        {
            self.add_runner();
            self.set_controls(controls);
        }
    }

    pub fn set_controls(&mut self, controls: &Controls) {
        for runner in &mut self.runners {
            runner.set_controls(controls);
        }
    }

    /// Forgets all audio.
    pub fn restart(&mut self, wanted: RangeInclusive<u64>) {
        for runner in &mut self.runners {
            runner.reset(0..self.channels);
        }
        self.wanted = wanted;
    }

    /// Spares the work of any stretch that lies beyond a recording of this many frames.
    pub fn end_at(&mut self, frames: u64) {
        if let Some(stretches) = self.stretches {
            let last = (stretches.count(frames) - 1).min(*self.wanted.end());
            self.wanted = *self.wanted.start()..=last;
        }
    }

    /// Runs the runners that are due. `role` is the whole relay's, as a stream is replaced.
    pub fn run(&mut self, step: &mut Step, role: Role) {
        let hop = self.framing.hop();
        let centre_lag = (self.latency - self.framing.delay() / 2 + hop / 2) / hop;
        let position = (step.number + 1)
            .checked_sub(centre_lag as u64)
            .map(|frame| (frame as usize).wrapping_mul(hop));
        let Some(stretches) = self.stretches else {
            return self.runners[0].run(step, role, position);
        };
        for (index, age) in stretches.running_at(step.number) {
            if !self.wanted.contains(&index) {
                continue;
            }
            let turn = index - self.wanted.start();
            let runner = &mut self.runners[(turn % 2) as usize];
            if age == 0 {
                runner.reset(step.channels.clone());
            }
            match stretches.role(index, age) {
                // Cleaned alone, a stretch has nothing to fade from until it is joined.
                Role::FadingIn if turn == 0 => runner.run(step, role, position),
                own => runner.run(step, own.min(role), position),
            }
        }
    }
}
