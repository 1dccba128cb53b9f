//! Each baseline through the program, on a synthetic voice in white noise.

use std::f32::consts::{PI, TAU};
use std::path::Path;
use std::process::{Command, Output};

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

const METHODS: [&[&str]; 4] = [
    &["rpca"],
    &["nmf-rpca", "--dictionary", "voice.bases"],
    &["klt"],
    &["mmse-spp"],
];

/// Two seconds at 8 kHz, with three short vowels.
fn vowels() -> Vec<f32> {
    let mut samples = vec![0.0; 16_000];
    for (start, pitch) in [(3_000, 120.0), (7_500, 170.0), (12_000, 145.0)] {
        for (n, sample) in samples[start..start + 1_600].iter_mut().enumerate() {
            let harmonic = |k: u8| (TAU * pitch * f32::from(k) * n as f32 / 8_000.0).sin();
            *sample = 0.05 * (2..6).map(harmonic).sum::<f32>() * (PI * n as f32 / 1_600.0).sin();
        }
    }
    samples
}

fn write(path: &Path, samples: &[f32], sample_rate: u32) {
    let spec = WavSpec {
        channels: 1,
        sample_rate,
        bits_per_sample: 16,
        sample_format: SampleFormat::Int,
    };
    let mut writer = WavWriter::create(path, spec).unwrap();
    for sample in samples {
        writer.write_sample((sample * 32_768.0) as i16).unwrap();
    }
}

fn run(folder: &Path, words: &[&str]) -> Output {
    let program = env!("CARGO_BIN_EXE_declack-baselines");
    Command::new(program)
        .current_dir(folder)
        .args(words)
        .output()
        .unwrap()
}

/// A folder with `voice.wav` and its dictionary.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("voice.wav"), &vowels(), 8_000);
    assert!(
        run(folder.path(), &["nmf-learn", "voice.bases", "voice.wav"])
            .status
            .success()
    );
    folder
}

fn cleaned(folder: &Path, method: &[&str], samples: &[f32]) -> Vec<f32> {
    write(&folder.join("in.wav"), samples, 8_000);
    let done = run(folder, &[method, &["in.wav", "out.wav"]].concat());
    assert!(
        done.status.success(),
        "{method:?}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    let reader = WavReader::open(folder.join("out.wav")).unwrap();
    reader.into_samples().map(Result::unwrap).collect()
}

#[test]
fn each_lowers_the_error_with_no_lag() {
    let (folder, speech, mut rng) = (folder(), vowels(), fastrand::Rng::with_seed(1));
    let noisy: Vec<f32> = speech
        .iter()
        .map(|sample| sample + 0.05 * (rng.f32() - rng.f32()))
        .collect();
    // The error's share, whatever the level: NMF-RPCA's sparsity shrinks the speech too.
    let dot = |a: &[f32], b: &[f32]| -> f32 { a.iter().zip(b).map(|(a, b)| a * b).sum() };
    let error = |found: &[f32]| {
        dot(found, found) * dot(&speech, &speech) / dot(found, &speech).powi(2) - 1.0
    };
    for method in METHODS {
        let output = cleaned(folder.path(), method, &noisy);
        assert_eq!(output.len(), noisy.len());
        let gain = 10.0 * (error(&noisy) / error(&output)).log10();
        assert!(gain > 4.0, "{method:?} gains {gain:.1} dB");
    }
}

#[test]
fn silent_and_empty_files_come_back_as_they_were() {
    let folder = folder();
    for method in METHODS {
        for silence in [vec![], vec![0.0; 1], vec![0.0; 4_000]] {
            assert_eq!(
                cleaned(folder.path(), method, &silence),
                silence,
                "{method:?}"
            );
        }
    }
}

#[test]
fn mistakes_are_named_with_their_file() {
    let folder = folder();
    write(&folder.path().join("wide.wav"), &vowels(), 16_000);
    write(&folder.path().join("slow.wav"), &vowels(), 100);
    for (words, file, cause) in [
        ("klt slow.wav out.wav", "slow.wav", "100 Hz"),
        ("rpca voice.bases out.wav", "voice.bases", "WAVE"),
        (
            "nmf-rpca wide.wav out.wav --dictionary voice.bases",
            "wide.wav",
            "8000 Hz",
        ),
        (
            "nmf-rpca voice.wav out.wav --dictionary wide.wav",
            "wide.wav",
            "not a dictionary",
        ),
        (
            "nmf-learn voice.wav voice.wav",
            "voice.wav",
            "is a recording",
        ),
    ] {
        let done = run(folder.path(), &words.split(' ').collect::<Vec<_>>());
        let message = String::from_utf8_lossy(&done.stderr);
        assert!(
            !done.status.success() && message.contains(file) && message.contains(cause),
            "{message}"
        );
    }
}
