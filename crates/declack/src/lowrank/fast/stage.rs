use super::block::Block;
use super::floor::{BLOCKS_AHEAD, Floor};
use super::presence::Presence;
use super::transients::Transients;
use super::{FRAMES, STRIDE, fade_in};
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};
use crate::{Controls, Estimate, Profile};

/// Frames that wait: one block, and those that the noise floor looks ahead to.
const WAITING: usize = FRAMES + BLOCKS_AHEAD * STRIDE;

/// The `lowrank` method.
#[derive(Clone)]
pub struct LowRankStage {
    /// A ring of frames' magnitudes.
    waiting: Vec<Buffer>,
    oldest: usize,
    /// Blocks are counted from the first sound, so that silence before it changes nothing.
    has_started: bool,
    transients: Transients,
    floor: Floor,
    presence: Presence,
    /// The two blocks that share the frames now being given their gains, the older first.
    blocks: Vec<Block>,
}

impl LowRankStage {
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        let bins = framing.bins();
        let mut stage = Self {
            waiting: vec![Buffer::zeros(bins); WAITING],
            oldest: 0,
            has_started: false,
            transients: Transients::new(framing, profiles, WAITING),
            floor: Floor::new(bins),
            presence: Presence::new(bins),
            blocks: vec![Block::new(bins); 2],
        };
        stage.reset();
        stage
    }

    /// Gains that lift what is left of a hit back to the noise, so that it leaves no hole.
    fn fill_with_background(&self, is_hit: bool, gains: &mut [f32]) {
        gains.fill(1.0);
        if is_hit {
            let bins = self.blocks[1]
                .noise()
                .iter()
                .zip(&*self.waiting[self.oldest]);
            for (gain, (noise, left)) in gains.iter_mut().zip(bins) {
                *gain = gain.max(noise / left);
            }
        }
    }

    fn next_block(&mut self) {
        self.blocks.swap(0, 1);
        let frames = std::array::from_fn(|frame| &*self.waiting[(self.oldest + frame) % WAITING]);
        self.blocks[1].decompose(frames, &mut self.floor, &mut self.presence);
    }
}

impl Stage for LowRankStage {
    fn lookahead(&self) -> usize {
        WAITING - 1
    }

    fn set_controls(&mut self, controls: &Controls) {
        self.transients.set_controls(controls);
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        self.has_started |= !spectrum.is_silent();
        if !self.has_started {
            gains.fill(1.0);
            return false;
        }
        let magnitude = &mut self.waiting[self.oldest];
        run!(simd => for at in starts(magnitude.len()) {
            store(load(simd, spectrum.power(), at).sqrt(), magnitude, at);
        });
        if !spectrum.is_silent() {
            self.floor.add(magnitude, self.oldest % STRIDE);
        }
        self.transients
            .step(spectrum, keep_background, self.oldest, &mut self.waiting);
        self.oldest = (self.oldest + 1) % WAITING;
        let frame = self.oldest % STRIDE;
        if frame == 0 {
            self.next_block();
        }
        let hit = self.transients.gains(self.oldest);
        if keep_background {
            self.fill_with_background(hit.is_some(), gains);
        } else {
            let (older, newer) = (
                self.blocks[0].gains(STRIDE + frame),
                self.blocks[1].gains(frame),
            );
            run!(simd => for at in starts(gains.len()) {
                store(mix(load(simd, older, at), load(simd, newer, at), fade_in(frame)), gains, at);
            });
        }
        for (gain, of_hit) in gains.iter_mut().zip(hit.unwrap_or_default()) {
            *gain *= of_hit;
        }
        hit.is_some()
    }

    /// The three terms add up to what is left of the magnitude once any hit is out.
    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        out.fill(0.0);
        if what == Estimate::TransientPower {
            let gains = self.transients.gains(self.oldest).unwrap_or_default();
            for (out, (gain, power)) in out.iter_mut().zip(gains.iter().zip(power)) {
                *out = (1.0 - gain) * power;
            }
            return true;
        }
        let frame = self.oldest % STRIDE;
        self.blocks[0].add_estimate(what, STRIDE + frame, 1.0 - fade_in(frame), out);
        self.blocks[1].add_estimate(what, frame, fade_in(frame), out);
        if !matches!(what, Estimate::NoisePower | Estimate::SpeechPresence) {
            for (share, magnitude) in out.iter_mut().zip(&*self.waiting[self.oldest]) {
                *share *= magnitude;
            }
        }
        true
    }

    fn reset(&mut self) {
        self.waiting.iter_mut().for_each(|frame| frame.fill(0.0));
        (self.oldest, self.has_started) = (0, false);
        self.transients.reset();
        self.floor.reset();
        for _ in 0..self.blocks.len() {
            self.next_block();
        }
    }
}
