use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};
use crate::stft::{Analyser, Synthesiser, sanitise};
use crate::{Controls, Frame, Output};

/// The controls in the form that processing uses.
pub struct Settings {
    least_gain: f32,
    keep_background: bool,
    /// The output's shares of the input and of the removed signal.
    blend: [f32; 2],
}

impl From<Controls> for Settings {
    fn from(controls: Controls) -> Self {
        Self {
            least_gain: 10f32.powf(-controls.limit_db.min(200.0) / 20.0),
            keep_background: controls.keep_background,
            blend: match controls.output {
                Output::Cleaned => [1.0, -1.0],
                Output::Removed => [0.0, 1.0],
                Output::Bypass => [1.0, 0.0],
            },
        }
    }
}

/// One channel's path: samples, spectra, the method's gains, samples.
pub struct Channel {
    index: usize,
    framing: Framing,
    stage: Box<dyn Stage>,
    analyser: Analyser,
    synthesiser: Synthesiser,
    /// Recent input, ending with the hop that is being filled.
    history: Vec<f32>,
    /// The hop that is being played out.
    ready: Vec<f32>,
    filled: usize,
    /// A ring of the frames that wait for their gains.
    waiting: Vec<Spectrum>,
    gains: Buffer,
    imaginary_gains: Buffer,
    frames: u64,
    blend: [f32; 2],
}

impl Channel {
    pub fn new(index: usize, framing: &Framing, stage: Box<dyn Stage>) -> Self {
        let latency = framing.delay() + stage.lookahead() * framing.hop();
        Self {
            index,
            framing: framing.clone(),
            analyser: Analyser::new(framing),
            synthesiser: Synthesiser::new(framing),
            history: vec![0.0; latency.max(framing.size())],
            ready: vec![0.0; framing.hop()],
            filled: 0,
            waiting: vec![Spectrum::silence(framing); stage.lookahead() + 1],
            gains: Buffer::zeros(framing.bins()),
            imaginary_gains: Buffer::zeros(framing.bins()),
            frames: 0,
            blend: [0.0; 2],
            stage,
        }
    }

    pub fn latency(&self) -> usize {
        self.framing.delay() + (self.waiting.len() - 1) * self.framing.hop()
    }

    pub fn reset(&mut self) {
        self.stage.reset();
        self.analyser.reset();
        self.synthesiser.reset();
        self.history.fill(0.0);
        self.ready.fill(0.0);
        self.waiting.iter_mut().for_each(Spectrum::clear);
        (self.filled, self.frames) = (0, 0);
    }

    /// Swaps every `stride`th sample for one of output.
    pub fn process(
        &mut self,
        mut samples: &mut [f32],
        stride: usize,
        settings: &Settings,
        observer: &mut dyn FnMut(&Frame),
    ) {
        let hop = self.ready.len();
        while !samples.is_empty() {
            let count = samples.len().div_ceil(stride).min(hop - self.filled);
            let (block, rest) = samples.split_at_mut((count * stride).min(samples.len()));
            let start = self.history.len() - hop + self.filled;
            let (input, output) = (
                &mut self.history[start..][..count],
                &self.ready[self.filled..][..count],
            );
            if stride == 1 {
                input.copy_from_slice(block);
                block.copy_from_slice(output);
            } else {
                for (frame, (input, output)) in
                    block.chunks_mut(stride).zip(input.iter_mut().zip(output))
                {
                    *input = std::mem::replace(&mut frame[0], *output);
                }
            }
            self.filled += count;
            if self.filled == hop {
                self.filled = 0;
                self.step(settings, observer);
            }
            samples = rest;
        }
    }

    fn step(&mut self, settings: &Settings, observer: &mut dyn FnMut(&Frame)) {
        let (hop, end, latency) = (self.ready.len(), self.history.len(), self.latency());
        run!(_ => for sample in &mut self.history[end - hop..] {
            *sample = sanitise(*sample);
        });
        let newest = (self.frames % self.waiting.len() as u64) as usize;
        let oldest = (newest + 1) % self.waiting.len();
        self.analyser.analyse(
            &self.history[end - self.framing.size()..],
            &mut self.waiting[newest],
        );
        let hit = self.stage.step(
            &self.waiting[newest],
            settings.keep_background,
            &mut self.gains,
        );
        run!(simd => for at in starts(self.gains.len()) {
            store(load(simd, &self.gains, at).max_precise(settings.least_gain).min(1.0), &mut self.gains, at);
        });

        let centre_lag = (latency - self.framing.delay() / 2 + hop / 2) / hop;
        if let Some(index) = (self.frames + 1).checked_sub(centre_lag as u64) {
            let bins = self.framing.bins();
            observer(&Frame {
                channel: self.index,
                position: (index as usize).wrapping_mul(hop),
                hit,
                power: &self.waiting[oldest].power()[..bins],
                gains: &self.gains[..bins],
                stage: &*self.stage,
            });
        }

        let offset_gain = if settings.keep_background {
            1.0
        } else {
            settings.least_gain
        };
        let turned = self.turn_gains(settings.least_gain);
        let gains = [&self.gains, &self.imaginary_gains[..turned]];
        let removed = self
            .synthesiser
            .removed(&self.waiting[oldest], gains, offset_gain);
        let from = if self.frames == 0 {
            settings.blend
        } else {
            self.blend
        };
        run!(_ => blend(&self.history[end - latency..], removed, from, settings.blend, &mut self.ready));
        self.blend = settings.blend;
        self.history.copy_within(hop.., 0);
        self.frames += 1;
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

/// Mixes the input with the removed signal, moving from one blend to another across the hop.
#[inline(always)]
fn blend(input: &[f32], removed: &[f32], from: [f32; 2], to: [f32; 2], out: &mut [f32]) {
    let step = [0, 1].map(|part| (to[part] - from[part]) / out.len() as f32);
    for (n, (out, (input, removed))) in out.iter_mut().zip(input.iter().zip(removed)).enumerate() {
        let n = n as i32 as f32;
        *out = input * (from[0] + n * step[0]) + removed * (from[1] + n * step[1]);
    }
}
