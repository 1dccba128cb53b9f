//! Both methods in the engine, on a synthetic voice.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use crate::{Config, Controls, Estimate, Frame, Method};

const RATE: u32 = 8_000;
const SECOND: usize = RATE as usize;
const BOTH: [Method; 2] = [Method::LowRank, Method::Ldlsd];

/// A syllable of 0.3 s in each half second, each on its own gliding pitch.
fn voice(seconds: usize, rate: u32) -> Vec<f32> {
    let sample = |n: usize| {
        let (syllable, time) = (2 * n / rate as usize, (n as f32 / rate as f32) % 0.5 - 0.1);
        if !(0.0..0.3).contains(&time) {
            return 0.0;
        }
        let phase = TAU * (110.0 + (syllable * 37 % 90) as f32 + 30.0 * time) * time;
        let harmonics: f32 = (1..16).map(|k| (k as f32 * phase).sin() / k as f32).sum();
        0.1 * harmonics * (PI * time / 0.3).sin()
    };
    (0..seconds * rate as usize).map(sample).collect()
}

/// White noise whose peak level at each sample is given.
fn hiss(len: usize, level: impl Fn(usize) -> f32) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len)
        .map(|n| (rng.f32() - rng.f32()) * level(n))
        .collect()
}

fn plus(first: &[f32], second: &[f32]) -> Vec<f32> {
    first.iter().zip(second).map(|(a, b)| a + b).collect()
}

fn config(method: Method) -> Config {
    Config {
        method,
        ..Config::default()
    }
}

fn clean(samples: &[f32], config: &Config) -> Vec<f32> {
    crate::clean(samples, RATE, 1, config).unwrap()
}

fn level_db(samples: &[f32]) -> f32 {
    10.0 * samples
        .iter()
        .map(|sample| sample * sample)
        .sum::<f32>()
        .log10()
}

fn snr_db(wanted: &[f32], found: &[f32]) -> f32 {
    let error: Vec<f32> = wanted.iter().zip(found).map(|(a, b)| a - b).collect();
    level_db(wanted) - level_db(&error)
}

fn fall_db(before: &[f32], after: &[f32], range: Range<usize>) -> f32 {
    level_db(&before[range.clone()]) - level_db(&after[range])
}

#[test]
fn noise_goes_at_every_rate() {
    for (method, rate) in [8_000, 16_000, 44_100]
        .into_iter()
        .flat_map(|rate| BOTH.map(|method| (method, rate)))
    {
        let speech = voice(3, rate);
        let noisy = plus(&speech, &hiss(speech.len(), |_| 0.06));
        let output = crate::clean(&noisy, rate, 1, &config(method)).unwrap();
        let gain = snr_db(&speech, &output) - snr_db(&speech, &noisy);
        assert!(gain > 3.0, "{method} at {rate} Hz gains {gain:.1} dB");
    }
}

#[test]
fn lowrank_leaves_clean_speech_alone() {
    let speech = plus(&voice(5, RATE), &hiss(5 * SECOND, |_| 1e-4));
    let likeness = snr_db(&speech, &clean(&speech, &config(Method::LowRank)));
    assert!(likeness > 30.0, "{likeness:.1} dB");
}

#[test]
fn lowrank_follows_a_rise_of_12_db_within_two_seconds() {
    let noise = hiss(7 * SECOND, |n| if n < 3 * SECOND { 0.01 } else { 0.04 });
    let output = clean(&noise, &config(Method::LowRank));
    let fall = fall_db(&noise, &output, 5 * SECOND..6 * SECOND);
    assert!(fall > 20.0, "{fall:.1} dB");
}

#[test]
fn lowrank_is_not_caught_by_a_gap_in_the_noise() {
    let gap = 3 * SECOND..3 * SECOND + SECOND / 5;
    let noise = hiss(6 * SECOND, |n| if gap.contains(&n) { 0.001 } else { 0.04 });
    let output = clean(&noise, &config(Method::LowRank));
    let fall = fall_db(&noise, &output, gap.end..5 * SECOND);
    assert!(fall > 15.0, "{fall:.1} dB");
}

#[test]
fn digital_silence_and_level_change_nothing() {
    let noisy = plus(&voice(3, RATE), &hiss(3 * SECOND, |_| 0.03));
    // A whole number of either method's strides.
    let silence = vec![0.0; 3840 * 8];
    for method in BOTH {
        let expected = clean(&noisy, &config(method));
        for gain in [1e-4, 30.0] {
            let input: Vec<f32> = silence
                .iter()
                .chain(&noisy)
                .map(|sample| sample * gain)
                .collect();
            let output = clean(&input, &config(method));
            let rest: Vec<f32> = output[silence.len()..]
                .iter()
                .map(|sample| sample / gain)
                .collect();
            let likeness = snr_db(&expected, &rest);
            assert!(
                likeness > 40.0,
                "{method} at a gain of {gain}: {likeness:.1} dB"
            );
            assert!(
                output[..silence.len() - SECOND / 10]
                    .iter()
                    .all(|&sample| sample == 0.0)
            );
        }
    }
}

#[test]
fn the_exposed_terms_add_up_to_the_input_and_follow_the_voice() {
    let noisy = plus(&voice(3, RATE), &hiss(3 * SECOND, |_| 0.03));
    for method in BOTH {
        let mut checked = 0;
        let mut check = |frame: &Frame| {
            let is_voiced = match frame.position() % (SECOND / 2) {
                0 => false,
                2000 => true,
                _ => return,
            };
            let total = |what| {
                let mut values = [0.0; 129];
                assert!(frame.estimate(what, &mut values));
                values.iter().sum::<f32>()
            };
            let terms = [Estimate::Speech, Estimate::LowRankNoise, Estimate::Outliers].map(total);
            let whole: f32 = frame.power().iter().map(|power| power.sqrt()).sum();
            assert!(
                (terms.iter().sum::<f32>() / whole - 1.0).abs() < 0.01,
                "{method}"
            );
            assert_eq!(terms[0] > 0.3 * whole, is_voiced, "{method}: {terms:?}");
            assert_eq!(
                total(Estimate::SpeechPresence) > 21.0,
                is_voiced,
                "{method}"
            );
            checked += 1;
        };
        crate::clean_observed(&noisy, RATE, 1, &config(method), &mut check).unwrap();
        assert_eq!(checked, 12);
    }
}

#[test]
fn lowrank_removes_taught_hits_and_can_keep_the_background() {
    let clicks = |len: usize, period: usize| {
        hiss(len, |n| {
            0.5 * (-(((n + period / 2) % period) as f32) / 60.0).exp()
                * f32::from(n % period >= period / 2)
        })
    };
    let lesson = plus(&clicks(8 * SECOND, 3000), &hiss(8 * SECOND + 1, |_| 1e-3));
    let taught = Config {
        profiles: vec![crate::learn(&lesson, RATE, 1).unwrap()],
        ..config(Method::LowRank)
    };
    let (speech, room) = (voice(4, RATE), hiss(6 * SECOND, |_| 0.003));
    let mut wanted = room.clone();
    wanted[..speech.len()].copy_from_slice(&plus(&speech, &room));
    let noisy = [
        &plus(&wanted, &clicks(speech.len(), 2300))[..],
        &room[speech.len()..],
    ]
    .concat();

    let score = |config: &Config| snr_db(&speech, &clean(&noisy, config));
    let (with, without) = (score(&taught), score(&config(Method::LowRank)));
    assert!(
        with > without + 2.0,
        "{with:.1} dB taught, {without:.1} dB untaught"
    );

    for config in [&taught, &config(Method::LowRank)] {
        let controls = Controls {
            keep_background: true,
            ..Controls::default()
        };
        let output = clean(
            &noisy,
            &Config {
                controls,
                ..config.clone()
            },
        );
        let gain = snr_db(&wanted, &output) - snr_db(&wanted, &noisy);
        assert!(gain > 3.0, "{gain:.1} dB");
        let after = speech.len() + SECOND / 2..noisy.len() - SECOND / 10;
        let likeness = snr_db(&noisy[after.clone()], &output[after]);
        assert!(likeness > 20.0, "the room tone changes: {likeness:.1} dB");
    }
}
