use std::sync::Arc;

use super::built_in;
use super::coarse::{self, COARSE, Coarse, LOW};
use super::context::{Context, LOOKAHEAD, steady_share};
use super::filter::{FittedGraph, Pass};
use crate::gate::Gate;
use crate::simd::*;
use crate::stage::{Framing, Spectrum};
use crate::{Controls, Profile};

/// Shares below this are the graph's uncertainty about speech, not a transient.
const LEAST_SHARE: f32 = 0.12;
/// The least share of a band that is taken to be left by a transient, and by the background.
const LEAST_AFTER_HIT: f32 = 0.02;
const LEAST_AFTER_BACKGROUND: f32 = 0.2;
/// The power to which the sensitivity's scale is raised. The score is a share, and the whole scale
/// would put the threshold above 1.
const SENSITIVITY_REACH: f32 = 0.35;

/// How much evidence a hit needs.
#[derive(Clone, Copy)]
struct Caution {
    gate: Gate,
    /// This many times the steady noise is never put down to a transient.
    steady_margin: f32,
}

const TAUGHT: Caution = Caution {
    gate: Gate::new(0.2, 0.05),
    steady_margin: 0.1,
};
/// The built-in graph expects any noise, and so mistakes more of a rough background for hits.
const UNTAUGHT: Caution = Caution {
    gate: Gate::new(0.5, 0.08),
    steady_margin: 2.5,
};

/// Estimates the transients' power in each bin, [`Self::LOOKAHEAD`] frames behind its input.
///
/// It was fitted to [`Framing::low_delay`] frames.
#[derive(Clone)]
pub struct TransientEstimator {
    graphs: Vec<Arc<FittedGraph>>,
    context: Context,
    pass: Pass,
    gate: Gate,
    /// A ring of the frames' powers, which wait for their look-ahead.
    powers: [Buffer; LOOKAHEAD + 1],
    newest: usize,
    transient: Buffer,
    /// Each band's shares of transient, which are zero away from hits, and of background.
    shares: [Coarse; 2],
    caution: Caution,
    threshold_scale: f32,
}

impl TransientEstimator {
    /// Frames by which the estimate lags the input.
    pub const LOOKAHEAD: usize = LOOKAHEAD;

    /// An estimator of all these noises, or of common ones if there are none.
    pub fn new(framing: &Framing, profiles: &[Profile]) -> Self {
        let caution = if profiles.is_empty() {
            UNTAUGHT
        } else {
            TAUGHT
        };
        let profiles = built_in::unless_taught(profiles);
        coarse::prepare();
        Self {
            graphs: profiles.iter().map(built_in::graph_for).collect(),
            context: Context::new(),
            pass: Pass::new(1),
            gate: caution.gate,
            powers: std::array::from_fn(|_| Buffer::zeros(framing.bins())),
            newest: 0,
            transient: Buffer::zeros(framing.bins()),
            shares: [[0.0; COARSE]; 2],
            caution,
            threshold_scale: 1.0,
        }
    }

    /// Follows the sensitivity.
    pub fn set_controls(&mut self, controls: &Controls) {
        self.threshold_scale = controls.threshold_scale().powf(SENSITIVITY_REACH);
    }

    /// Forgets all audio.
    pub fn reset(&mut self) {
        self.context.reset();
        self.gate = self.caution.gate;
        self.powers.iter_mut().for_each(|power| power.fill(0.0));
    }

    /// Takes the next frame.
    pub fn step(&mut self, spectrum: &Spectrum) {
        self.newest = (self.newest + 1) % self.powers.len();
        self.powers[self.newest].copy_from_slice(spectrum.power());
        self.context.step(
            &coarse::pool_bins(spectrum.power()),
            spectrum.is_silent(),
            &mut self.pass.features,
        );
        self.shares = [[0.0; COARSE]; 2];
        let [hit, background] = &mut self.shares;
        for graph in &self.graphs {
            graph.apply(&mut self.pass);
            run!(simd => for at in starts(COARSE) {
                let steady = steady_share(simd, &self.pass.features, at) * self.caution.steady_margin;
                store((load(simd, &self.pass.shares, at) - steady).max(load(simd, hit, at)), hit, at);
                store(load(simd, &self.pass.shares, COARSE + at).max(load(simd, background, at)), background, at);
            });
        }
        if self.gate.update(hit_score(hit) / self.threshold_scale) {
            *hit = hit.map(|share| (share - LEAST_SHARE).max(0.0) / (1.0 - LEAST_SHARE));
            let power = &self.powers[(self.newest + 1) % self.powers.len()];
            coarse::share_out(hit, power, &mut self.transient);
        } else {
            *hit = [0.0; COARSE];
        }
    }

    /// Writes the share of each bin's power that the transient and the background leave.
    pub fn speech_shares(&self, out: &mut [f32]) {
        let ([hit, background], mut left) = (&self.shares, [0.0; COARSE]);
        run!(simd => for at in starts(COARSE) {
            let after_hit = (1.0 - load(simd, hit, at)).max(LEAST_AFTER_HIT);
            let after_background = (1.0 - load(simd, background, at)).max(LEAST_AFTER_BACKGROUND);
            store(after_hit * after_background, &mut left, at);
        });
        coarse::spread(&left, out);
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

/// Halfway between the mean share and that of the fullest quarter of the spectrum, since a click
/// fills all of it and a knock only its low end.
fn hit_score(shares: &Coarse) -> f32 {
    let parts: [f32; LOW / 4] = std::array::from_fn(|part| shares[4 * part..][..4].iter().sum());
    let fullest = parts
        .windows(2)
        .map(|pair| pair[0] + pair[1])
        .fold(0.0, f32::max);
    (parts.iter().sum::<f32>() / LOW as f32 + fullest / 8.0) / 2.0
}
