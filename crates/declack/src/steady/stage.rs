use super::{Imcra, OmLsa, Tuning};
use crate::Estimate;
use crate::stage::{Framing, Spectrum, Stage};

/// The `omlsa` method.
#[derive(Clone)]
pub struct SteadyStage {
    imcra: Imcra,
    omlsa: OmLsa,
}

impl SteadyStage {
    pub fn new(framing: &Framing) -> Self {
        let bins = framing.bins();
        Self {
            imcra: Imcra::new(bins),
            omlsa: OmLsa::new(bins, 256, Tuning::PUBLISHED),
        }
    }
}

impl Stage for SteadyStage {
    fn lookahead(&self) -> usize {
        0
    }

    fn step(&mut self, spectrum: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        if !spectrum.is_silent() {
            self.imcra.update(spectrum.power());
        }
        self.omlsa
            .gains(spectrum.power(), self.imcra.noise_power(), None, gains);
        false
    }

    fn estimate(&self, what: Estimate, _power: &[f32], out: &mut [f32]) -> bool {
        let values = match what {
            Estimate::NoisePower => self.imcra.noise_power(),
            Estimate::SpeechPresence => self.omlsa.presence(),
            _ => return false,
        };
        out.copy_from_slice(&values[..out.len()]);
        true
    }

    fn reset(&mut self) {
        self.imcra.reset();
        self.omlsa.reset();
    }
}
