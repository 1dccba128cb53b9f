//! Mixes an input's channels to one, at the level of the loudest.
//!
//! An average would turn one microphone on an eight-input interface down by 18 dB, and a sum would
//! clip a microphone that is on two channels. So the sum is scaled by the loudest channel's share
//! of all the channels' levels. No channel is ever left out.

/// How fast a channel's remembered level falls, in dB per second: slowly enough to outlast a pause.
const RELEASE_DB: f32 = 0.1;
/// The least level, far below any converter's noise. It keeps silence from dividing by zero.
const LEAST_LEVEL: f32 = 1e-9;

pub struct Downmix {
    /// Each channel's highest recent peak.
    levels: Vec<f32>,
    rate: f32,
    /// `None` until the first block.
    gain: Option<f32>,
}

impl Downmix {
    pub fn new(rate: u32, channels: usize) -> Self {
        Self {
            levels: vec![LEAST_LEVEL; channels],
            rate: rate as f32,
            gain: None,
        }
    }

    /// `mono` has one sample for each frame of `interleaved`.
    pub fn mix(&mut self, interleaved: &[f32], mono: &mut [f32]) {
        let release = 10f32.powf(-RELEASE_DB / 20.0 * mono.len() as f32 / self.rate);
        for level in &mut self.levels {
            *level = LEAST_LEVEL.max(*level * release);
        }
        let frames = || interleaved.chunks_exact(self.levels.len());
        for (mix, frame) in mono.iter_mut().zip(frames()) {
            *mix = frame.iter().sum();
        }
        for frame in interleaved.chunks_exact(self.levels.len()) {
            for (level, sample) in self.levels.iter_mut().zip(frame) {
                // A wild sample must not set the level for minutes.
                *level = level.max(sample.abs().clamp(0.0, 1.0));
            }
        }
        let to = super::peak(&self.levels) / self.levels.iter().sum::<f32>();
        let mut gain = self.gain.replace(to).unwrap_or(to);
        let step = (to - gain) / mono.len() as f32;
        for mix in mono {
            gain += step;
            *mix *= gain;
        }
    }
}
