use super::block::Block;
use super::floor::{BLOCKS_AHEAD, Floor};
use super::presence::Presence;
use super::{FRAMES, STRIDE, fade_in};
use crate::Estimate;
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};

/// Frames that wait: one block, and those that the noise floor looks ahead to.
const WAITING: usize = FRAMES + BLOCKS_AHEAD * STRIDE;

/// The `lowrank` method.
#[derive(Clone)]
pub struct LowRankStage {
    /// A ring of frames' magnitudes.
    waiting: Vec<Buffer>,
    oldest: usize,
    floor: Floor,
    presence: Presence,
    /// The two blocks that share the frames now being given their gains, the older first.
    blocks: Vec<Block>,
}

impl LowRankStage {
    pub fn new(framing: &Framing) -> Self {
        let bins = framing.bins();
        let mut stage = Self {
            waiting: vec![Buffer::zeros(bins); WAITING],
            oldest: 0,
            floor: Floor::new(bins),
            presence: Presence::new(bins),
            blocks: vec![Block::new(bins); 2],
        };
        stage.reset();
        stage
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

    fn step(&mut self, spectrum: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        let magnitude = &mut self.waiting[self.oldest];
        run!(simd => for at in starts(magnitude.len()) {
            store(load(simd, spectrum.power(), at).sqrt(), magnitude, at);
        });
        if !spectrum.is_silent() {
            self.floor.add(magnitude, self.oldest % STRIDE);
        }
        self.oldest = (self.oldest + 1) % WAITING;
        let frame = self.oldest % STRIDE;
        if frame == 0 {
            self.next_block();
        }
        let (older, newer) = (
            self.blocks[0].gains(STRIDE + frame),
            self.blocks[1].gains(frame),
        );
        run!(simd => for at in starts(gains.len()) {
            store(mix(load(simd, older, at), load(simd, newer, at), fade_in(frame)), gains, at);
        });
        false
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        if what == Estimate::TransientPower {
            return false;
        }
        let frame = self.oldest % STRIDE;
        out.fill(0.0);
        self.blocks[0].add_estimate(what, STRIDE + frame, 1.0 - fade_in(frame), out);
        self.blocks[1].add_estimate(what, frame, fade_in(frame), out);
        if !matches!(what, Estimate::NoisePower | Estimate::SpeechPresence) {
            out.iter_mut()
                .zip(power)
                .for_each(|(share, power)| *share *= power.sqrt());
        }
        true
    }

    fn reset(&mut self) {
        self.waiting.iter_mut().for_each(|frame| frame.fill(0.0));
        self.oldest = 0;
        self.floor.reset();
        for _ in 0..self.blocks.len() {
            self.next_block();
        }
    }
}
