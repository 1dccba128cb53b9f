use faer::Mat;

use super::ladmap::{Ladmap, Weights};
use super::presence::{FIT_FRAMES, Presence};
use crate::Estimate;
use crate::stage::{Framing, Spectrum, Stage};

/// Frames in a block. Given a whole sentence, the dictionary can rebuild the noise too.
const BLOCK: usize = 16;
/// Frames that two blocks share, over which their terms are cross-faded.
const OVERLAP: usize = BLOCK / 4;
const STRIDE: usize = BLOCK - OVERLAP;
/// The paper gives no values; these scored best on training mixtures.
const WEIGHTS: Weights = Weights {
    sparsity: 0.1,
    low_rank: 4.0,
    outliers: 4.0,
};
/// −22 dB. Where the speech term is zero or negative, a hole would ring as musical noise.
const LEAST_GAIN: f32 = 0.08;

/// The `ldlsd` method. Its matrices have a column for each frame of one block.
#[derive(Clone)]
pub struct LdlsdStage {
    tracker: Presence,
    solver: Ladmap,
    /// These three are rings: a frame's column is its number modulo the block's length.
    magnitude: Mat<f32>,
    presence: Mat<f32>,
    noise_power: Mat<f32>,
    /// The speech's, the noise's and the outliers' shares of each magnitude in the last block.
    shares: [Mat<f32>; 3],
    /// The rings' column and the block's column of the frame whose gains were last given.
    ring_column: usize,
    block_column: usize,
}

impl LdlsdStage {
    pub fn new(framing: &Framing) -> Self {
        let zeros = || Mat::zeros(framing.bins(), BLOCK);
        Self {
            tracker: Presence::new(framing.bins()),
            solver: Ladmap::new(framing.bins(), BLOCK),
            magnitude: zeros(),
            presence: zeros(),
            noise_power: zeros(),
            shares: [zeros(), zeros(), zeros()],
            ring_column: 0,
            block_column: 0,
        }
    }

    fn decompose(&mut self) {
        for frame in 0..BLOCK {
            let column = (self.ring_column + frame) % BLOCK;
            let magnitude = self.magnitude.col_as_slice(column);
            self.solver
                .noisy
                .col_as_slice_mut(frame)
                .copy_from_slice(magnitude);
            // (2)
            let masked = magnitude.iter().zip(self.presence.col_as_slice(column));
            for (entry, (y, p)) in self
                .solver
                .dictionary
                .col_as_slice_mut(frame)
                .iter_mut()
                .zip(masked)
            {
                *entry = y * p;
            }
        }
        self.solver.solve(WEIGHTS);

        let Ladmap {
            noisy,
            speech,
            low_rank,
            outliers,
            ..
        } = &self.solver;
        for (shares, term) in self.shares.iter_mut().zip([speech, low_rank, outliers]) {
            for frame in 0..BLOCK {
                let fade = (frame as f32 + 0.5) / OVERLAP as f32;
                for bin in 0..noisy.nrows() {
                    let whole = noisy[(bin, frame)];
                    let mut share = if whole > 0.0 {
                        term[(bin, frame)] / whole
                    } else {
                        0.0
                    };
                    if frame < OVERLAP {
                        share = fade * share + (1.0 - fade) * shares[(bin, STRIDE + frame)];
                    }
                    shares[(bin, frame)] = share;
                }
            }
        }
    }
}

impl Stage for LdlsdStage {
    fn lookahead(&self) -> usize {
        FIT_FRAMES - 1 + BLOCK - 1
    }

    fn step(&mut self, spectrum: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        let judged = self.tracker.step(spectrum);
        let sources = judged.map(|frame| [frame.magnitude, frame.presence, frame.noise_power]);
        let rings = [
            &mut self.magnitude,
            &mut self.presence,
            &mut self.noise_power,
        ];
        for (index, ring) in rings.into_iter().enumerate() {
            let column = ring.col_as_slice_mut(self.ring_column);
            match sources {
                Some(sources) => column.copy_from_slice(&sources[index][..column.len()]),
                None => column.fill(0.0),
            }
        }
        self.ring_column = (self.ring_column + 1) % BLOCK;
        self.block_column = (self.block_column + 1) % STRIDE;
        if self.block_column == 0 {
            self.decompose();
        }
        for (gain, share) in gains
            .iter_mut()
            .zip(self.shares[0].col_as_slice(self.block_column))
        {
            *gain = LEAST_GAIN + (1.0 - LEAST_GAIN) * share.clamp(0.0, 1.0);
        }
        false
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        let mut term = |shares: &Mat<f32>| {
            let shares = shares.col_as_slice(self.block_column);
            for (out, (share, power)) in out.iter_mut().zip(shares.iter().zip(power)) {
                *out = share * power.sqrt();
            }
        };
        match what {
            Estimate::Speech => term(&self.shares[0]),
            Estimate::LowRankNoise => term(&self.shares[1]),
            Estimate::Outliers => term(&self.shares[2]),
            Estimate::SpeechPresence => {
                out.copy_from_slice(self.presence.col_as_slice(self.ring_column))
            }
            Estimate::NoisePower => {
                out.copy_from_slice(self.noise_power.col_as_slice(self.ring_column))
            }
            Estimate::TransientPower => return false,
        }
        true
    }

    fn reset(&mut self) {
        self.tracker.reset();
        let rings = [
            &mut self.magnitude,
            &mut self.presence,
            &mut self.noise_power,
        ];
        for matrix in rings.into_iter().chain(&mut self.shares) {
            matrix.fill(0.0);
        }
        (self.ring_column, self.block_column) = (0, 0);
    }
}
