//! Each vectorised stage against the same equations written plainly, in double precision.

use std::f64::consts::TAU;

use declack::internals::{self, BANDS, Buffer, Evidence, Imcra, OmLsa, Synthesiser};
use declack::stage::Framing;

use crate::audio::*;

#[test]
fn analysis_is_a_windowed_dft_and_synthesis_undoes_it() {
    for rate in [8_000, 11_025, 44_100] {
        for framing in [Framing::low_delay(rate), Framing::hann(rate)] {
            let (size, hop) = (framing.size(), framing.hop());
            // Every hop sums to zero, so that there is no offset to take out.
            let centred =
                |block: &[f32]| plus(block, &vec![-block.iter().sum::<f32>() / hop as f32; hop]);
            let samples: Vec<f32> = hiss(12 * hop, 0.1, 1)
                .chunks(hop)
                .flat_map(centred)
                .collect();
            let (mut synthesiser, mut rebuilt, mut last) =
                (Synthesiser::new(&framing), Vec::new(), None);
            internals::each_spectrum(&samples, &framing, |spectrum| {
                rebuilt.extend_from_slice(synthesiser.removed(
                    spectrum,
                    [&Buffer::zeros(framing.bins()), &[]],
                    0.0,
                ));
                last = Some(spectrum.clone());
            });
            let lag = framing.delay() - hop;
            assert!(
                snr_db(&samples[..samples.len() - lag], &rebuilt[lag..]) > 100.0,
                "{rate} Hz"
            );

            let (frame, spectrum) = (&samples[samples.len() - size..], last.unwrap());
            for bin in 0..framing.bins() {
                let terms = frame.iter().zip(framing.window()).enumerate();
                let (re, im) = terms.fold((0.0, 0.0), |(re, im), (n, (sample, weight))| {
                    let (sin, cos) = (-TAU * (bin * n) as f64 / size as f64).sin_cos();
                    (
                        re + cos * f64::from(sample * weight),
                        im + sin * f64::from(sample * weight),
                    )
                });
                let error =
                    (re - f64::from(spectrum.re()[bin])).hypot(im - f64::from(spectrum.im()[bin]));
                assert!(error < 1e-7, "bin {bin} at {rate} Hz");
            }
        }
    }
}

#[test]
fn bands_pool_and_spread_their_bins() {
    let widths = [(64, 1), (32, 2), (16, 8), (16, 32)];
    let band_of: Vec<usize> = widths
        .iter()
        .flat_map(|&(count, width)| vec![width; count])
        .enumerate()
        .flat_map(|(band, width)| vec![band; width])
        .collect();
    for rate in [8_000, 16_000, 44_100, 48_000, 96_000] {
        let framing = Framing::low_delay(rate);
        let (bins, mut bands) = (Buffer::padded(&hiss(framing.bins(), 1.0, 2)), [0.0; BANDS]);
        internals::pool(&bins, &mut bands);
        let mut spread = Buffer::zeros(framing.bins());
        internals::spread(&bands, &mut spread);
        for (bin, &band) in band_of.iter().enumerate().take(framing.bins() - 1) {
            let members: Vec<f32> = (0..band_of.len())
                .filter(|&bin| band_of[bin] == band)
                .map(|bin| bins[bin])
                .collect();
            assert!(
                (bands[band] - members.iter().sum::<f32>() / members.len() as f32).abs() < 1e-5
            );
            assert_eq!(spread[bin], bands[band]);
        }
        assert_eq!(spread[framing.bins() - 1], spread[framing.bins() - 2]);
    }
}

/// The exponential integral E₁, by its series or its continued fraction.
fn e1(x: f64) -> f64 {
    if x > 2.0 {
        return (-x).exp()
            / (1..60)
                .rev()
                .map(f64::from)
                .fold(x, |tail, k| x + k / (1.0 + k / tail));
    }
    let terms = (1..40).map(f64::from).scan(-1.0, |term, k| {
        *term *= -x / k;
        Some(*term / k)
    });
    terms.sum::<f64>() - 0.577_215_664_901_532_9 - x.ln()
}

/// The prior SNR, the LSA gain, and the likelihood ratio of absence to presence.
fn lsa(posterior: f64, last_snr: f64, smoothing: f64, least_prior: f64) -> (f64, f64, f64) {
    let prior =
        (smoothing * last_snr + (1.0 - smoothing) * (posterior - 1.0).max(0.0)).max(least_prior);
    let v = posterior * prior / (1.0 + prior);
    (
        prior,
        prior / (1.0 + prior) * (e1(v) / 2.0).exp(),
        (1.0 + prior) * (-v).exp(),
    )
}

/// Smoothing by a triangle, with zeros beyond the ends.
fn smoothed(values: &[f64], reach: usize) -> Vec<f64> {
    let tap = |offset: usize| (reach + 1 - offset) as f64 / (reach + 1).pow(2) as f64;
    let at = |k: usize| {
        (k.saturating_sub(reach)..values.len().min(k + reach + 1))
            .map(|j| values[j] * tap(j.abs_diff(k)))
            .sum()
    };
    (0..values.len()).map(at).collect()
}

const BINS: usize = 128;

/// The low bins of speech in noise.
fn noisy_powers() -> Vec<Vec<f32>> {
    let mut powers = Vec::new();
    let noisy = plus(&SPEECH[..4 * SECOND], &hiss(4 * SECOND, 0.02, 3));
    internals::each_spectrum(&noisy, &Framing::low_delay(RATE), |spectrum| {
        powers.push(spectrum.power()[..BINS].to_vec())
    });
    powers
}

/// Thresholds make a rare bin differ outright, so nearly all must agree, not all.
fn assert_nearly_all_agree(pairs: &[(f32, f64)]) {
    let agreeing = pairs
        .iter()
        .filter(|(ours, plain)| (f64::from(*ours) / plain - 1.0).abs() < 2e-3)
        .count();
    assert!(
        agreeing * 1000 > pairs.len() * 995,
        "{agreeing} of {}",
        pairs.len()
    );
}

#[test]
fn imcra_follows_its_equations() {
    let (mut imcra, mut pairs) = (Imcra::new(BINS), Vec::new());
    let (mut all, mut quiet): (Vec<Vec<f64>>, Vec<Vec<f64>>) = (Vec::new(), Vec::new());
    let (mut noise, mut last_snr) = (vec![0.0; BINS], vec![0.0; BINS]);
    for (frame, power) in noisy_powers().iter().enumerate() {
        imcra.update(power);
        let power: Vec<f64> = power.iter().copied().map(f64::from).collect();
        let local = smoothed(&power, 1);
        if frame < 12 {
            (0..BINS).for_each(|k| noise[k] += (local[k] - noise[k]) / (frame + 1) as f64);
            (all, quiet) = (
                vec![noise.clone(); frame + 1],
                vec![noise.clone(); frame + 1],
            );
        } else {
            let since = (frame / 12).saturating_sub(8) * 12;
            let least = |track: &[Vec<f64>], k: usize| {
                1.66 * track[since..]
                    .iter()
                    .map(|row| row[k])
                    .fold(f64::MAX, f64::min)
            };
            all.push(
                (0..BINS)
                    .map(|k| 0.877 * all[frame - 1][k] + 0.123 * local[k])
                    .collect(),
            );
            let is_quiet: Vec<f64> = (0..BINS)
                .map(|k| {
                    f64::from(
                        power[k] < 4.6 * least(&all, k) && all[frame][k] < 1.67 * least(&all, k),
                    )
                })
                .collect();
            let heard = smoothed(
                &(0..BINS)
                    .map(|k| is_quiet[k] * power[k])
                    .collect::<Vec<_>>(),
                1,
            );
            let (weight, held) = (smoothed(&is_quiet, 1), quiet[frame - 1].clone());
            quiet.push(
                (0..BINS)
                    .map(|k| {
                        if weight[k] > 0.0 {
                            0.877 * held[k] + 0.123 * heard[k] / weight[k]
                        } else {
                            held[k]
                        }
                    })
                    .collect(),
            );
            for k in 0..BINS {
                let floor = least(&quiet, k);
                let absence = if all[frame][k] < 1.67 * floor {
                    ((3.0 - power[k] / floor) / 2.0).clamp(0.0, 1.0)
                } else {
                    0.0
                };
                let (_, gain, ratio) = lsa(power[k] / noise[k], last_snr[k], 0.938, 0.0158);
                last_snr[k] = gain * gain * power[k] / noise[k];
                let keep = 0.816 + 0.184 * (1.0 - absence) / (1.0 - absence + absence * ratio);
                noise[k] = (keep * noise[k] + (1.0 - keep) * 1.47 * power[k])
                    .min(2.0 * 1.47 * least(&all, k));
            }
        }
        pairs.extend(
            imcra
                .noise_power()
                .iter()
                .copied()
                .zip(noise.iter().copied()),
        );
    }
    assert_nearly_all_agree(&pairs);
}

#[test]
fn omlsa_follows_its_equations() {
    let likelihood = |snr: f64| 0.005 + 0.995 * (2.0 * snr.log10() + 2.0).clamp(0.0, 1.0);
    let (mut omlsa, mut gains, mut pairs) = (OmLsa::new(BINS, BINS), [0.0; BINS], Vec::new());
    let (mut speech, mut mean_prior, mut last_snr, mut peak) = ([0.0; BINS], [0.0; BINS], 0.0, 1.0);
    for (frame, power) in noisy_powers().iter().enumerate() {
        let (steady, transient) = (3e-7, if frame % 30 < 4 { 1e-5 } else { 0.0 });
        omlsa.gains(
            power,
            &[steady; BINS],
            Evidence::Transient(&[transient; BINS]),
            &mut gains,
        );
        let noise = f64::from(steady + transient);
        let steps: Vec<_> = (0..BINS)
            .map(|k| {
                lsa(
                    f64::from(power[k]) / noise,
                    speech[k] / noise,
                    0.938,
                    0.0158,
                )
            })
            .collect();
        for (k, (prior, gain, _)) in steps.iter().enumerate() {
            (speech[k], mean_prior[k]) = (
                gain * gain * f64::from(power[k]),
                0.64 * mean_prior[k] + 0.36 * prior,
            );
        }
        let snr = mean_prior[2..].iter().sum::<f64>() / (BINS - 2) as f64;
        let is_rising = snr > 0.1 && snr >= last_snr;
        last_snr = snr;
        if is_rising {
            peak = snr.clamp(1.0, 10.0);
        }
        let whole = if is_rising {
            1.0
        } else {
            likelihood(snr / peak)
        };
        let (local, wide) = (smoothed(&mean_prior, 1), smoothed(&mean_prior, 15));
        for (k, (_, gain, ratio)) in steps.into_iter().enumerate() {
            let absence = 1.0 - likelihood(local[k]) * likelihood(wide[k]) * whole;
            let presence = if absence < 0.9 {
                (1.0 - absence) / (1.0 - absence + absence * ratio)
            } else {
                0.0
            };
            let floor = 10f64.powf(-18.0 / 20.0) * (f64::from(steady) / noise).sqrt();
            pairs.push((
                gains[k],
                gain.min(1.0).powf(presence) * floor.powf(1.0 - presence),
            ));
        }
    }
    assert_nearly_all_agree(&pairs);
}
