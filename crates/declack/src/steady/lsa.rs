//! The log-spectral amplitude estimator (Ephraim and Malah 1985).

use crate::simd::*;

/// Posterior SNRs are kept within ±60 dB, where the gain has long since saturated.
const SNR_RANGE: f32 = 1e6;

/// The estimator's terms for sixteen bins.
#[derive(Clone, Copy)]
pub struct Lsa<S: Simd> {
    /// The expected speech power over the noise power.
    pub prior_snr: Vector<S>,
    /// The observed power over the noise power.
    pub posterior_snr: Vector<S>,
    /// The speech power, if speech is present, over the noise power: gain² × posterior SNR.
    pub speech_snr: Vector<S>,
    /// The likelihood of the observation without speech over that with speech.
    pub absence_ratio: Vector<S>,
}

impl<S: Simd> Lsa<S> {
    /// Estimates the prior SNR by the decision-directed rule, from the last frame's `speech_snr`.
    #[inline(always)]
    pub fn decision_directed(
        posterior_snr: Vector<S>,
        last_snr: Vector<S>,
        smoothing: f32,
        least_prior: f32,
    ) -> Self {
        let prior_snr = Self::prior(posterior_snr, last_snr, smoothing);
        Self::new(Self::bounded(posterior_snr), prior_snr.max(least_prior))
    }

    /// The decision-directed prior SNR alone.
    #[inline(always)]
    pub fn prior(posterior_snr: Vector<S>, last_snr: Vector<S>, smoothing: f32) -> Vector<S> {
        mix(
            (posterior_snr.min(SNR_RANGE) - 1.0).max(0.0),
            last_snr.min(SNR_RANGE),
            smoothing,
        )
    }

    /// A posterior SNR within the range that [`new`](Self::new) takes.
    #[inline(always)]
    pub fn bounded(posterior_snr: Vector<S>) -> Vector<S> {
        posterior_snr.max(1.0 / SNR_RANGE).min(SNR_RANGE)
    }

    /// The terms for a known prior SNR.
    #[inline(always)]
    pub fn new(posterior_snr: Vector<S>, prior_snr: Vector<S>) -> Self {
        let wiener = prior_snr / (prior_snr + 1.0);
        let v = posterior_snr * wiener;
        let decay = exp(-v);
        // v·exp(E₁(v)) = v + q(v)·e^−v with q smooth, which spares the exponential integral's
        // pole. This minimax q keeps the whole within 1.4e-5.
        let near = v.min(8.0);
        let q = near
            .mul_add(8.567_678e-5, 7.588_87e-4)
            .mul_add(near, -0.018_648_63);
        let q = q.mul_add(near, 0.123_180_7).mul_add(near, 0.561_452);
        Self {
            prior_snr,
            posterior_snr,
            speech_snr: wiener * q.mul_add(decay, v),
            absence_ratio: prior_snr.mul_add(decay, decay),
        }
    }

    /// The squared gain if speech is present. It can exceed 1.
    #[inline(always)]
    pub fn power_gain(&self) -> Vector<S> {
        self.speech_snr / self.posterior_snr
    }
}

/// The probability of speech, from the prior probability of its absence and [`Lsa::absence_ratio`].
#[inline(always)]
pub fn presence<S: Simd>(absence: Vector<S>, absence_ratio: Vector<S>) -> Vector<S> {
    (1.0 - absence) / absence.mul_add(absence_ratio, 1.0 - absence)
}
