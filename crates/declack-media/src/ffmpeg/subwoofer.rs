//! Notices a microphone in the channel that a codec takes for the subwoofer's.
//!
//! Recorders and editors label any six channels as 5.1, so the label cannot be trusted.

use std::f64::consts::TAU;

use crate::error::{Error, Result};
use crate::stream::Spec;

/// A subwoofer's channel has nearly all its power below 120 Hz, and speech lies mostly above this.
const MAX_MEAN_HZ: f64 = 200.0;

/// A quieter channel, at -60 dB, holds only dither or an idle input's hiss.
const MIN_POWER: f64 = 1e-6;

pub struct SubwooferWatch {
    spec: Spec,
    channel: usize,
    last: f32,
    frames: u64,
    /// The sums of the squares of the samples, and of their steps.
    energy: f64,
    step_energy: f64,
}

impl SubwooferWatch {
    pub fn new(spec: Spec, channel: usize) -> Self {
        Self {
            spec,
            channel,
            last: 0.0,
            frames: 0,
            energy: 0.0,
            step_energy: 0.0,
        }
    }

    /// Judges each second by itself.
    pub fn check(&mut self, samples: &[f32]) -> Result<()> {
        for &sample in samples
            .iter()
            .skip(self.channel)
            .step_by(self.spec.channels)
        {
            self.energy += f64::from(sample).powi(2);
            self.step_energy +=
                f64::from(sample - std::mem::replace(&mut self.last, sample)).powi(2);
            self.frames += 1;
            if self.frames == u64::from(self.spec.rate) {
                self.judge()?;
            }
        }
        Ok(())
    }

    pub fn judge(&mut self) -> Result<()> {
        let mean_hz = (self.step_energy / self.energy).sqrt() * f64::from(self.spec.rate) / TAU;
        if self.energy > MIN_POWER * self.frames as f64 && mean_hz > MAX_MEAN_HZ {
            return Err(Error::Unsupported(format!(
                "this format would keep only the bass of channel {}, as a subwoofer's; write WAV, FLAC or Opus",
                self.channel + 1
            )));
        }
        (self.frames, self.energy, self.step_energy) = (0, 0.0, 0.0);
        Ok(())
    }
}
