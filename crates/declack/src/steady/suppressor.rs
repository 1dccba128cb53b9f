use super::{Evidence, Imcra, Level, OmLsa};
use crate::Estimate;
use crate::simd::*;
use crate::stage::{Framing, Spectrum, Stage};

/// The bins below 8 kHz.
const SPEECH_BINS: usize = 256;
/// Audio may start in mid-word, so the first noise estimate is not trusted: it starts this far
/// down and rises to its full value over these frames.
const DOUBT_DB: f32 = 30.0;
const DOUBT_FRAMES: f32 = 40.0;
/// Between these SNRs the noise estimate is eased down by this much. Noise so faint is hardly
/// heard, and much of the estimate is then the speech's own quietest moments.
const FAINT_DB: [f32; 2] = [23.0, 38.0];
const EASE_DB: f32 = 20.0;
/// A frame counts towards the speech's level if its transient is less than this share of it.
const NEGLIGIBLE: f32 = 0.1;
/// The graph's estimate changes with every frame, and during a hit the prior SNR must keep up.
const QUICK_SMOOTHING: f32 = 0.8;
/// The newest frame's share in the mean power of the last three or so.
const RECENT_SHARE: f32 = 0.35;

/// IMCRA and OM-LSA together: the `omlsa` method, and the last step of the graph filters.
#[derive(Clone)]
pub struct Suppressor {
    imcra: Imcra,
    omlsa: OmLsa,
    speech_level: Level,
    steady: Buffer,
    /// The recent frames' mean power, if they lie ahead of the gains.
    ahead: Option<Buffer>,
}

impl Suppressor {
    /// A suppressor that gives the gains of the frame that it has just heard.
    pub fn new(framing: &Framing) -> Self {
        let bins = framing.bins();
        Self {
            imcra: Imcra::new(bins),
            omlsa: OmLsa::new(bins, SPEECH_BINS),
            speech_level: Level::default(),
            steady: Buffer::zeros(bins),
            ahead: None,
        }
    }

    /// A suppressor that hears about three frames ahead of its gains.
    pub fn looking_ahead(framing: &Framing) -> Self {
        let plain = Self::new(framing);
        Self {
            ahead: Some(Buffer::zeros(framing.bins())),
            omlsa: plain.omlsa.with_hit_smoothing(QUICK_SMOOTHING),
            ..plain
        }
    }

    /// Tracks the steady noise in a frame.
    pub fn listen(&mut self, spectrum: &Spectrum) {
        if !spectrum.is_silent() {
            self.imcra.update(spectrum.power());
        }
        if let Some(ahead) = &mut self.ahead {
            run!(simd => for at in starts(ahead.len()) {
                store(mix(load(simd, ahead, at), load(simd, spectrum.power(), at), RECENT_SHARE), ahead, at);
            });
        }
    }

    /// The steady noise's power in each bin.
    pub fn noise_power(&self) -> &[f32] {
        self.imcra.noise_power()
    }

    /// Writes the gains that remove the steady noise, and the transient if there is one.
    pub fn gains(&mut self, power: &[f32], transient: Option<&[f32]>, gains: &mut [f32]) {
        const NEPER_DB: f32 = 10.0 / std::f32::consts::LN_10;
        let noise = self.imcra.noise_power();
        let (heard, heard_noise) = (voice_power(power), voice_power(noise));
        if heard > heard_noise && transient.is_none_or(|hit| voice_power(hit) < heard * NEGLIGIBLE)
        {
            self.speech_level.update(heard);
        }
        let snr_db = (self.speech_level.ln() - heard_noise.ln()) * NEPER_DB;
        let snr_db = if self.speech_level.is_known() {
            snr_db
        } else {
            0.0
        };
        let ease = ((snr_db - FAINT_DB[0]) / (FAINT_DB[1] - FAINT_DB[0])).clamp(0.0, 1.0);
        let doubt = (1.0 - self.imcra.frames() as f32 / DOUBT_FRAMES).max(0.0);
        let scale = (-(doubt * DOUBT_DB).max(ease * EASE_DB) / NEPER_DB).exp();
        run!(simd => for at in starts(noise.len()) {
            store(load(simd, noise, at) * scale, &mut self.steady, at);
        });
        let ahead = self
            .ahead
            .as_deref()
            .map_or(Evidence::None, Evidence::Ahead);
        self.omlsa.gains(
            power,
            &self.steady,
            transient.map_or(ahead, Evidence::Transient),
            gains,
        );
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

/// The power from 125 Hz to 8 kHz.
fn voice_power(power: &[f32]) -> f32 {
    run!(simd => sum(simd, &power[4..power.len().min(SPEECH_BINS + 4)]))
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
        self.speech_level = Level::default();
        self.ahead.iter_mut().for_each(|ahead| ahead.fill(0.0));
    }
}
