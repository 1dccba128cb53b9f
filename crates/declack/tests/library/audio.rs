//! The project's synthetic samples, and ways to vary and compare them.

use std::f64::consts::PI;
use std::sync::LazyLock;

use declack::{Cleaner, Config, Controls, Ending, Method, Profile, Stream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub const RATE: u32 = 22_050;
pub const SECOND: usize = RATE as usize;

pub static TALK: LazyLock<Vec<f32>> = LazyLock::new(|| sample("talk"));
pub static SPEECH: LazyLock<Vec<f32>> = LazyLock::new(|| sample("speech"));
pub static KEYBOARD: LazyLock<Vec<f32>> = LazyLock::new(|| sample("keyboard"));
pub static PROFILE: LazyLock<Profile> =
    LazyLock::new(|| declack::learn(&KEYBOARD, RATE, 1).unwrap());

/// The methods that are quick enough to run through every case.
pub const QUICK: [Method; 6] = [
    Method::Studio,
    Method::Neural,
    Method::Graph,
    Method::Graph2012,
    Method::LowRank,
    Method::OmLsa,
];

fn sample(name: &str) -> Vec<f32> {
    let path = format!("{}/../../samples/{name}.flac", env!("CARGO_MANIFEST_DIR"));
    let mut reader = claxon::FlacReader::open(path).unwrap();
    reader
        .samples()
        .map(|sample| sample.unwrap() as f32 / 32768.0)
        .collect()
}

pub fn taught(method: Method) -> Config {
    Config {
        method,
        profiles: vec![PROFILE.clone()],
        ..Config::default()
    }
}

pub fn keeping_background(method: Method) -> Config {
    Config {
        controls: Controls {
            keep_background: true,
            ..Controls::default()
        },
        ..taught(method)
    }
}

pub fn clean(samples: &[f32], config: &Config) -> Vec<f32> {
    declack::clean(samples, RATE, 1, config).unwrap()
}

/// The same cases in every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Sizes of block to take in turn, of which any but the first may be empty.
pub fn block_sizes() -> impl Strategy<Value = Vec<usize>> {
    let first = prop_oneof![1..4usize, 1..3000usize];
    (first, prop::collection::vec(0..600usize, 0..4))
        .prop_map(|(first, rest)| [vec![first], rest].concat())
}

fn each_block(
    mut samples: &mut [f32],
    channels: usize,
    sizes: &[usize],
    mut each: impl FnMut(&mut [f32]),
) {
    let mut sizes = sizes.iter().cycle();
    while !samples.is_empty() {
        let len = (sizes.next().unwrap() * channels).min(samples.len());
        each(samples.split_off_mut(..len).unwrap());
    }
}

pub fn streamed(stream: &mut Stream, samples: &[f32], sizes: &[usize]) -> Vec<f32> {
    let mut output = samples.to_vec();
    each_block(&mut output, stream.channels(), sizes, |block| {
        stream.process(block).unwrap()
    });
    output
}

/// The ending, holding all of the output.
pub fn in_blocks(cleaner: &mut Cleaner, samples: &[f32], sizes: &[usize]) -> Ending {
    let (mut output, channels) = (Vec::new(), cleaner.stream().channels());
    each_block(&mut samples.to_vec(), channels, sizes, |block| {
        output.extend_from_slice(cleaner.process(block).unwrap());
    });
    let mut ending = cleaner.finish();
    ending.samples.splice(..0, output);
    ending
}

pub fn energy(samples: &[f32]) -> f64 {
    samples
        .iter()
        .map(|&sample| f64::from(sample).powi(2))
        .sum()
}

/// How far the reference stands above the difference from it.
pub fn snr_db(reference: &[f32], other: &[f32]) -> f64 {
    assert_eq!(reference.len(), other.len());
    10.0 * (energy(reference) / energy(&plus(reference, &scaled(other, -1.0)))).log10()
}

pub fn change_db(before: &[f32], after: &[f32]) -> f64 {
    10.0 * (energy(after) / energy(before)).log10()
}

pub fn scaled(samples: &[f32], gain: f32) -> Vec<f32> {
    samples.iter().map(|sample| sample * gain).collect()
}

pub fn plus(first: &[f32], second: &[f32]) -> Vec<f32> {
    first.iter().zip(second).map(|(a, b)| a + b).collect()
}

pub fn planar(samples: &[f32], channels: usize) -> Vec<Vec<f32>> {
    let plane = |channel| {
        samples
            .iter()
            .skip(channel)
            .step_by(channels)
            .copied()
            .collect()
    };
    (0..channels).map(plane).collect()
}

pub fn hiss(len: usize, rms: f32, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len)
        .map(|_| (rng.f32() + rng.f32() + rng.f32() - 1.5) * 2.0 * rms)
        .collect()
}

/// The samples at another rate, by a windowed sinc.
pub fn resampled(samples: &[f32], rate: u32) -> Vec<f32> {
    let step = f64::from(RATE) / f64::from(rate);
    let (cutoff, reach) = (0.95 / step.max(1.0), 16.0 * step.max(1.0));
    let at = |time: f64| -> f64 {
        let near = (time - reach).ceil().max(0.0) as usize
            ..((time + reach) as usize + 1).min(samples.len());
        let tap =
            |x: f64| (PI * cutoff * x).sin() / (PI * x) * (PI / 2.0 * x / reach).cos().powi(4);
        near.map(|n| f64::from(samples[n]) * tap(n as f64 - time + 1e-9))
            .sum()
    };
    (0..(samples.len() as f64 / step) as usize)
        .map(|n| at(n as f64 * step) as f32)
        .collect()
}
