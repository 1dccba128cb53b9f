use super::built_in;
use super::coarse::{self, COARSE, LOW};
use super::context::{Context, LOOKAHEAD};
use super::filter::Pass;
use crate::Profile;
use crate::bands::{self, BANDS};
use crate::gate::Gate;
use crate::simd::*;
use crate::stage::{Framing, Spectrum};

/// Estimates the transients' power in each bin, [`Self::LOOKAHEAD`] frames behind its input.
///
/// It was fitted to [`Framing::low_delay`] frames.
#[derive(Clone)]
pub struct TransientEstimator {
    profiles: Vec<Profile>,
    context: Context,
    pass: Pass,
    gate: Gate,
    /// A ring of the frames' powers, which wait for their look-ahead.
    powers: [Buffer; LOOKAHEAD + 1],
    newest: usize,
    fine: Buffer,
    transient: Buffer,
    t: [f32; 6],
}

impl TransientEstimator {
    /// Frames by which the estimate lags the input.
    pub const LOOKAHEAD: usize = LOOKAHEAD;

    /// An estimator of all these noises, or of common ones if there are none.
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        let profiles = if profiles.is_empty() {
            vec![built_in::profile().clone()]
        } else {
            profiles.to_vec()
        };
        coarse::prepare();
        for profile in &profiles {
            profile.graph();
        }
        let t = crate::tune;
        Self {
            profiles,
            context: Context::new(),
            pass: Pass::new(1),
            gate: Gate::new(t("OPEN", 0.25), t("CLOSE", 0.05)),
            powers: std::array::from_fn(|_| Buffer::zeros(framing.bins())),
            newest: 0,
            fine: Buffer::zeros(BANDS),
            transient: Buffer::zeros(framing.bins()),
            t: [
                t("DEAD", 0.1),
                t("OVER", 1.0),
                t("OPEN", 0.25),
                t("CLOSE", 0.05),
                t("SM", 0.0),
                0.0,
            ],
        }
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.context.reset();
        self.gate = Gate::new(self.t[2], self.t[3]);
        self.powers.iter_mut().for_each(|power| power.fill(0.0));
    }

    /// Takes the next frame.
    pub fn step(&mut self, spectrum: &Spectrum) {
        self.newest = (self.newest + 1) % self.powers.len();
        self.powers[self.newest].copy_from_slice(spectrum.power());
        bands::pool(spectrum.power(), &mut self.fine);
        self.context.step(
            &coarse::pool(&self.fine),
            spectrum.is_silent(),
            &mut self.pass.features,
        );
        let mut shares = [0.0f32; COARSE];
        for profile in &self.profiles {
            profile.graph().apply(&mut self.pass);
            shares
                .iter_mut()
                .zip(&*self.pass.shares)
                .for_each(|(share, found)| *share = share.max(*found));
        }
        if self
            .gate
            .update(shares[..LOW].iter().sum::<f32>() / LOW as f32)
        {
            let t = self.t;
            coarse::spread(
                &shares.map(|share| (share - t[0]).max(0.0) / (1.0 - t[0]) * t[1]),
                &mut self.fine,
            );
            bands::spread(&self.fine, &mut self.transient);
            let power = &self.powers[(self.newest + 1) % self.powers.len()];
            run!(simd => for at in starts(power.len()) {
                let p = mix(load(simd, power, at), smooth3(simd, power, at), t[4]);
                store(load(simd, &self.transient, at) * p, &mut self.transient, at);
            });
        }
    }

    /// The power of the frame that the estimate is for.
    pub fn power(&self) -> &[f32] {
        &self.powers[(self.newest + 1) % self.powers.len()]
    }

    /// The estimate, or `None` away from hits.
    pub fn transient_power(&self) -> Option<&[f32]> {
        self.gate.is_open().then_some(&*self.transient)
    }
}
