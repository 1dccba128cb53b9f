//! Prints the CPU seconds of one job through the Rust interface.

use std::error::Error;
use std::hint::black_box;
use std::{env, fs};

use cpu_time::ProcessTime;
use declack::{Config, Profile, Stream};
use rustfft::{FftPlanner, num_complex::Complex32};

const USAGE: &str =
    "usage: declack-timer clip|blocks|learn|fft RATE CHANNELS SAMPLES.f32 METHOD [PROFILE]";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [job, rate, channels, path, method, profiles @ ..] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let (rate, channels): (u32, usize) = (rate.parse()?, channels.parse()?);
    let mut samples: Vec<f32> = (fs::read(path)?.as_chunks().0.iter())
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect();
    let mut config = Config {
        method: method.parse()?,
        ..Config::default()
    };
    for path in profiles {
        config.profiles.push(Profile::from_bytes(&fs::read(path)?)?);
    }

    let mut start = ProcessTime::now();
    match job.as_str() {
        "clip" => drop(black_box(declack::clean(
            &samples, rate, channels, &config,
        )?)),
        "learn" => drop(black_box(declack::learn(&samples, rate, channels)?)),
        "blocks" => {
            let mut stream = Stream::new(rate, channels, &config)?;
            for block in samples.chunks_mut(rate as usize / 100 * channels) {
                stream.process(block)?;
            }
        }
        "fft" => {
            let stream = Stream::new(rate, channels, &config)?;
            start = ProcessTime::now();
            transform_and_invert(stream.bins() - 1, samples.len() / stream.hop());
        }
        _ => return Err(USAGE.into()),
    }
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

/// The floor under every method: for each step, a complex transform of half a frame each way.
fn transform_and_invert(size: usize, steps: usize) {
    let mut planner = FftPlanner::new();
    let transforms = [
        planner.plan_fft_forward(size),
        planner.plan_fft_inverse(size),
    ];
    let mut frame = vec![Complex32::ZERO; size];
    let mut scratch = vec![Complex32::ZERO; transforms[0].get_inplace_scratch_len()];
    for transform in transforms.iter().cycle().take(2 * steps) {
        transform.process_with_scratch(black_box(&mut frame), &mut scratch);
    }
}
