//! Test audio and small hosts, for the tests and the benchmarks.

pub mod clap_host;
pub mod ladspa_host;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::f32::consts::TAU;
use std::path::PathBuf;
use std::sync::LazyLock;

use declack::{Config, Controls, Method, Profile, Stream};

pub const RATE: u32 = 48_000;

/// The shared library, which Cargo builds beside the running test.
pub fn library_path() -> PathBuf {
    let name = format!("{DLL_PREFIX}declack_plugin{DLL_SUFFIX}");
    std::env::current_exe().unwrap().with_file_name(name)
}

/// Keys that ring at about `ring_hz`, six a second, over faint hiss.
pub fn typing(rate: u32, seconds: f32, ring_hz: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(ring_hz as u64);
    let (mut level, mut hz) = (0.0, 0.0);
    let period = rate as usize / 6;
    (0..(seconds * rate as f32) as usize)
        .map(|at| {
            let since_hit = (at + period / 2) % period;
            if since_hit == 0 {
                level = 0.15 + 0.15 * random.f32();
                hz = ring_hz * (0.9 + 0.2 * random.f32());
            }
            let time = since_hit as f32 / rate as f32;
            let noise = 2.0 * random.f32() - 1.0;
            level * (-time / 0.006).exp() * (noise + (TAU * hz * time).sin()) + 0.002 * noise
        })
        .collect()
}

/// Syllables of a gliding buzz, under typing.
pub fn noisy_voice(rate: u32, seconds: f32, pitch_hz: f32) -> Vec<f32> {
    let mut samples = typing(rate, seconds, 3000.0);
    let mut phase = 0.0;
    for (at, sample) in samples.iter_mut().enumerate() {
        let time = at as f32 / rate as f32;
        phase = (phase + pitch_hz * (1.0 + 0.1 * (TAU * time).sin()) / rate as f32).fract();
        let buzz: f32 = (1..12)
            .map(|n| (TAU * phase * n as f32).sin() / n as f32)
            .sum();
        *sample += 0.1 * buzz * (-(TAU * 2.0 * time).sin()).max(0.0);
    }
    samples
}

/// The samples in a raw file of little-endian floats.
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "the tests of programs need Linux")
)]
pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}

pub fn learn_typing(ring_hz: f32) -> Profile {
    declack::learn(&typing(RATE, 8.0, ring_hz), RATE, 1).unwrap()
}

/// The profile that plug-ins in this process find, in place of the developer's own.
pub static USER_PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let profile = learn_typing(3000.0);
    let path = library_path().with_file_name("plugin.declack");
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap()).unwrap();
    std::fs::write(&file, profile.to_bytes()).unwrap();
    file.persist(&path).unwrap();
    // SAFETY: everything that loads a plug-in or starts a program waits for this initialiser.
    unsafe { std::env::set_var("DECLACK_PROFILE", path) };
    profile
});

/// Tests get [`USER_PROFILE`]; the timer keeps the profile that its caller names.
pub fn set_up_user() {
    if cfg!(test) {
        LazyLock::force(&USER_PROFILE);
    }
}

pub fn config(profile: Option<&Profile>, controls: Controls) -> Config {
    Config {
        method: Method::Neural,
        profiles: profile.into_iter().cloned().collect(),
        controls,
    }
}

/// The library's delayed output for two channels, which it links.
pub fn streamed_pair(
    inputs: &[Vec<f32>; 2],
    rate: u32,
    profile: &Profile,
) -> ([Vec<f32>; 2], usize) {
    let profiles = std::slice::from_ref(profile);
    let mut stream = Stream::neural(rate, 2, profiles, Controls::default()).unwrap();
    let mut outputs = inputs.clone();
    stream.process_planar(&mut outputs).unwrap();
    (outputs, stream.latency())
}

/// The library's delayed output for one channel, and its latency.
pub fn streamed(input: &[f32], rate: u32, config: &Config) -> (Vec<f32>, usize) {
    let mut stream = Stream::new(rate, 1, config).unwrap();
    let mut output = input.to_vec();
    stream.process(&mut output).unwrap();
    (output, stream.latency())
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len(), "lengths differ");
    for (at, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let error = (actual - expected).abs();
        assert!(
            error <= tolerance,
            "sample {at} is {actual}, not {expected}"
        );
    }
}

/// A plug-in of either format, as a call that processes one block in place.
pub type Callback = Box<dyn FnMut(&mut [&mut [f32]])>;

pub fn create(format: &str, channels: usize, rate: u32) -> Callback {
    if format.eq_ignore_ascii_case("ladspa") {
        let mut plugin = ladspa_host::Ladspa::new(channels, rate).unwrap();
        Box::new(move |block| plugin.run(block, &[0, 1][..channels]))
    } else {
        let mut plugin = clap_host::Clap::new(&clap_host::LINKED, channels, rate).unwrap();
        Box::new(move |block| plugin.process_in_place(block))
    }
}
