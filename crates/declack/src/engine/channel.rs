use super::settings::Settings;
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};
use crate::stft::{Analyser, Synthesiser, sanitise};
use crate::{Controls, Frame};

/// One channel's way through a method: samples, spectra, gains, and the samples that they remove.
pub struct Channel {
    stage: Box<dyn Stage>,
    analyser: Analyser,
    synthesiser: Synthesiser,
    /// The newest frame's samples.
    samples: Vec<f32>,
    /// A ring of the frames that wait for their gains.
    waiting: Vec<Spectrum>,
    oldest: usize,
    bins: usize,
    gains: Buffer,
    imaginary_gains: Buffer,
    hit: bool,
    is_fresh: bool,
}

impl Channel {
    pub fn new(framing: &Framing, stage: Box<dyn Stage>) -> Self {
        Self {
            analyser: Analyser::new(framing),
            synthesiser: Synthesiser::new(framing),
            samples: vec![0.0; framing.size()],
            waiting: vec![Spectrum::silence(framing); stage.lookahead() + 1],
            oldest: 0,
            bins: framing.bins(),
            gains: Buffer::zeros(framing.bins()),
            imaginary_gains: Buffer::zeros(framing.bins()),
            hit: false,
            is_fresh: true,
            stage,
        }
    }

    pub fn set_controls(&mut self, controls: &Controls) {
        self.stage.set_controls(controls);
    }

    pub fn reset(&mut self) {
        if std::mem::replace(&mut self.is_fresh, true) {
            return;
        }
        self.stage.reset();
        self.analyser.reset();
        self.synthesiser.reset();
        self.samples.fill(0.0);
        self.waiting.iter_mut().for_each(Spectrum::clear);
    }

    /// Takes the next hop, and gets the gains of the oldest frame that is waiting.
    pub fn listen(&mut self, hop: &[f32], keep_background: bool) {
        self.is_fresh = false;
        self.samples.copy_within(hop.len().., 0);
        let start = self.samples.len() - hop.len();
        run!(_ => for (sample, &input) in self.samples[start..].iter_mut().zip(hop) {
            *sample = sanitise(input);
        });
        let newest = &mut self.waiting[self.oldest];
        self.analyser.analyse(&self.samples, newest);
        self.hit = self.stage.step(newest, keep_background, &mut self.gains);
        self.oldest = (self.oldest + 1) % self.waiting.len();
    }

    /// The power of the frame that the gains are for, and the gains.
    pub fn power_and_gains(&mut self) -> (&[f32], &mut [f32]) {
        (self.waiting[self.oldest].power(), &mut self.gains)
    }

    pub fn limit_gains(&mut self, least: f32) {
        run!(simd => for at in starts(self.gains.len()) {
            store(load(simd, &self.gains, at).max_precise(least).min(1.0), &mut self.gains, at);
        });
    }

    pub fn frame(&self, channel: usize, position: usize) -> Frame<'_> {
        Frame {
            channel,
            position,
            hit: self.hit,
            power: &self.waiting[self.oldest].power()[..self.bins],
            gains: &self.gains[..self.bins],
            stage: &*self.stage,
        }
    }

    /// Applies the gains, and returns the next hop of what they remove.
    pub fn remove(&mut self, settings: &Settings) -> &[f32] {
        let offset_gain = if settings.controls.keep_background {
            1.0
        } else {
            settings.least_gain
        };
        let turned = self.turn_gains(settings.least_gain);
        let gains = [&self.gains, &self.imaginary_gains[..turned]];
        self.synthesiser
            .removed(&self.waiting[self.oldest], gains, offset_gain)
    }

    /// Makes the lowest gains complex, and returns how many. The share of a bin that the limit
    /// keeps is not turned.
    fn turn_gains(&mut self, least: f32) -> usize {
        let [cosines, sines] = self.stage.turns();
        let count = cosines.len().min(sines.len()).min(self.gains.len() - LANES);
        run!(simd => for at in starts(count) {
            let free = load(simd, &self.gains, at) - least;
            store(free.mul_add(load(simd, cosines, at), least), &mut self.gains, at);
            store(free * load(simd, sines, at), &mut self.imaginary_gains, at);
        });
        count
    }
}
