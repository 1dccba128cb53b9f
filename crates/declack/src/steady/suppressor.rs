use super::{Imcra, OmLsa, Tuning};
use crate::Estimate;
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};

/// The bins below 8 kHz.
const SPEECH_BINS: usize = 256;
/// Audio may start in mid-word, so the first noise estimate is not trusted: it starts this far
/// down and rises to its full value over these frames.
const DOUBT_DB: f32 = 30.0;
const DOUBT_FRAMES: f32 = 40.0;

/// IMCRA and OM-LSA together: the `omlsa` method, and the last step of the graph filters.
#[derive(Clone)]
pub struct Suppressor {
    imcra: Imcra,
    omlsa: OmLsa,
    doubted: Buffer,
}

impl Suppressor {
    /// A suppressor for frames cut this way.
    pub fn new(framing: &Framing) -> Self {
        let bins = framing.bins();
        let t = crate::tune;
        let tuning = Tuning {
            smoothing: t("DD", 0.938),
            least_prior: t("XI", 0.0158),
            floor_db: t("FL", -18.0),
        };
        Self {
            imcra: Imcra::new(bins),
            omlsa: OmLsa::new(bins, SPEECH_BINS, tuning),
            doubted: Buffer::zeros(bins),
        }
    }

    /// Tracks the steady noise in a frame, which may be a few ahead of the gains.
    pub fn listen(&mut self, spectrum: &Spectrum) {
        if !spectrum.is_silent() {
            self.imcra.update(spectrum.power());
        }
    }

    /// The steady noise's power in each bin.
    pub fn noise_power(&self) -> &[f32] {
        self.imcra.noise_power()
    }

    /// Writes the gains that remove the steady noise, and the transient if there is one.
    pub fn gains(&mut self, power: &[f32], transient: Option<&[f32]>, gains: &mut [f32]) {
        let mut steady = self.imcra.noise_power();
        let doubt = 1.0 - self.imcra.frames() as f32 / DOUBT_FRAMES;
        if doubt > 0.0 {
            let scale = 10f32.powf(-doubt * DOUBT_DB / 10.0);
            self.doubted
                .iter_mut()
                .zip(steady)
                .for_each(|(doubted, noise)| *doubted = noise * scale);
            steady = &self.doubted;
        }
        self.omlsa.gains(power, steady, transient, gains);
    }

    /// Rewrites the gains so that they remove the transient alone: a Wiener gain that never
    /// digs below the steady noise, which would leave a hole in the room tone.
    pub fn restore_background(&self, power: &[f32], transient: Option<&[f32]>, gains: &mut [f32]) {
        let Some(transient) = transient else {
            return gains.fill(1.0);
        };
        run!(simd => for at in starts(gains.len()) {
            let per_power = 1.0 / (load(simd, power, at) + crate::stft::POWER_FLOOR);
            let floor = (load(simd, self.noise_power(), at) * per_power).sqrt();
            store((1.0 - load(simd, transient, at) * per_power).max(floor), gains, at);
        });
    }
}

impl Stage for Suppressor {
    fn lookahead(&self) -> usize {
        0
    }

    fn step(&mut self, spectrum: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        self.listen(spectrum);
        self.gains(spectrum.power(), None, gains);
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
