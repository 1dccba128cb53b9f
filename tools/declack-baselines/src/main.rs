//! Runs one baseline on a mono WAV file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use declack_baselines::{Dictionary, diffusion, graph_with_repairs, klt, mmse_spp, nmf_rpca, rpca};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

/// The methods that declack's papers compare themselves with.
#[derive(Parser)]
enum Command {
    /// Robust principal component analysis
    Rpca(Files),
    /// RPCA with a dictionary of speech
    NmfRpca {
        #[command(flatten)]
        files: Files,
        /// A dictionary from nmf-learn, at the input's rate
        #[arg(long)]
        dictionary: PathBuf,
    },
    /// Learns a dictionary for nmf-rpca: five bases from each recording of clean speech
    NmfLearn {
        output: PathBuf,
        #[arg(required = true)]
        recordings: Vec<PathBuf>,
    },
    /// The generalised subspace method, meant for 8 kHz
    Klt(Files),
    /// Noise tracking by speech presence, with the log-spectral amplitude gain
    MmseSpp(Files),
    /// The unsupervised batch method for transients: diffusion maps and non-local averaging
    Diffusion(Files),
    /// graph-2012 with only some of its repairs
    GraphSteps {
        #[command(flatten)]
        files: Files,
        #[arg(long)]
        profile: PathBuf,
        /// How many to apply; 0 is the equations as printed
        #[arg(long)]
        repairs: usize,
    },
}

#[derive(Args)]
struct Files {
    /// A mono WAV file
    input: PathBuf,
    /// Written as floats, with the input's length and no lag
    output: PathBuf,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Rpca(files) => files.clean(rpca),
        Command::NmfRpca { files, dictionary } => {
            let load = || Dictionary::from_bytes(&fs::read(&dictionary)?);
            let loaded = load().with_context(|| named(&dictionary))?;
            files.clean(|samples, rate| nmf_rpca(samples, rate, &loaded))
        }
        Command::NmfLearn { output, recordings } => learn(&output, &recordings),
        Command::Klt(files) => files.clean(klt),
        Command::MmseSpp(files) => files.clean(mmse_spp),
        Command::Diffusion(files) => files.clean(diffusion),
        Command::GraphSteps {
            files,
            profile,
            repairs,
        } => {
            let load = || anyhow::Ok(declack::Profile::from_bytes(&fs::read(&profile)?)?);
            let loaded = load().with_context(|| named(&profile))?;
            files.clean(|samples, rate| graph_with_repairs(samples, rate, &loaded, repairs))
        }
    }
}

impl Files {
    fn clean(&self, method: impl Fn(&[f32], u32) -> Result<Vec<f32>>) -> Result<()> {
        let (samples, rate) = read(&self.input).with_context(|| named(&self.input))?;
        let cleaned = method(&samples, rate).with_context(|| named(&self.input))?;
        write(&self.output, &cleaned, rate).with_context(|| named(&self.output))
    }
}

fn learn(output: &Path, recordings: &[PathBuf]) -> Result<()> {
    // Forgetting the output would otherwise overwrite the first recording.
    ensure!(
        WavReader::open(output).is_err(),
        "{} is a recording; name the dictionary first",
        named(output)
    );
    let mut dictionary = Dictionary::default();
    for path in recordings {
        let learned = read(path).and_then(|(samples, rate)| dictionary.learn(&samples, rate));
        learned.with_context(|| named(path))?;
    }
    fs::write(output, dictionary.to_bytes()).with_context(|| named(output))
}

fn named(path: &Path) -> String {
    path.display().to_string()
}

fn read(path: &Path) -> Result<(Vec<f32>, u32)> {
    let mut reader = WavReader::open(path)?;
    let spec = reader.spec();
    ensure!(
        spec.channels == 1,
        "it has {} channels, and the baselines take one",
        spec.channels
    );
    let step = 0.5f32.powi(i32::from(spec.bits_per_sample) - 1);
    let samples: hound::Result<_> = match spec.sample_format {
        SampleFormat::Float => reader.samples().collect(),
        SampleFormat::Int => reader
            .samples::<i32>()
            .map(|sample| Ok(sample? as f32 * step))
            .collect(),
    };
    Ok((samples?, spec.sample_rate))
}

fn write(path: &Path, samples: &[f32], sample_rate: u32) -> Result<()> {
    let spec = WavSpec {
        channels: 1,
        sample_rate,
        bits_per_sample: 32,
        sample_format: SampleFormat::Float,
    };
    let mut writer = WavWriter::create(path, spec)?;
    samples
        .iter()
        .try_for_each(|&sample| writer.write_sample(sample))?;
    Ok(writer.finalize()?)
}
