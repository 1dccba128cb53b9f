//! How many times faster than real time the second paper's methods run, as a Markdown table.

use std::f32::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use declack::{Config, Method, Stream};

const RATES: [u32; 3] = [8_000, 16_000, 48_000];
const SECONDS: u32 = 6;
const ROUNDS: usize = 4;

/// A buzz that comes and goes over noise, so that the dictionary is neither empty nor full.
fn input(rate: u32) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    let sample = |n: u32| {
        let time = n as f32 / rate as f32;
        let buzz = (140.0 * time + 5.0 * (TAU * time).sin()).fract() - 0.5;
        0.2 * buzz * (TAU * 2.0 * time).sin().max(0.0) + 0.05 * (rng.f32() - 0.5)
    };
    (0..SECONDS * rate).map(sample).collect()
}

fn speed(method: Method, rate: u32) -> f64 {
    let config = Config {
        method,
        ..Config::default()
    };
    let mut stream = Stream::new(rate, 1, &config).expect("the rate is valid");
    let samples = input(rate);
    let round = |_| {
        let (mut block, start) = (samples.clone(), Instant::now());
        stream
            .process(black_box(&mut block))
            .expect("the block is mono");
        start.elapsed()
    };
    // The first round fills the look-ahead, and so does less work.
    let best = (0..ROUNDS).map(round).skip(1).min().unwrap_or_default();
    f64::from(SECONDS) / best.as_secs_f64()
}

fn main() {
    let rates = RATES.map(|rate| format!(" {} kHz |", rate / 1000));
    println!(
        "| × real time |{}\n|---|{}",
        rates.concat(),
        "--:|".repeat(RATES.len())
    );
    for method in [Method::LowRank, Method::Ldlsd] {
        let speeds = RATES.map(|rate| format!(" {:.0} |", speed(method, rate)));
        println!("| `{method}` |{}", speeds.concat());
    }
}
