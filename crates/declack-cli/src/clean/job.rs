//! Cleans one recording into its outputs.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Instant;

use anyhow::{Result, anyhow};
use declack::{Cleaner, Frame, Hits};
use declack_media::{Encoding, Format, Input, Spec, peak};

use super::pipeline::Pipeline;
use super::plan::{Job, Target};
use super::settings::Settings;
use super::sink::{Original, Sink};
use crate::failure::{Status, in_output};
use crate::pending::Pending;
use crate::plot::{self, Spectrograms};
use crate::progress::Share;
use crate::{clock, recording, stdio};

/// Float samples up to 1 dB past full scale are what a lossy codec or a filter leaves, and are
/// limited. Louder ones were recorded so, and need an output that holds them.
const MAX_LIMITED_PEAK: f32 = 1.122;

pub struct Done {
    pub spec: Spec,
    pub frames: u64,
    pub hits: Hits,
    pub elapsed_seconds: f64,
    pub salvaged: bool,
    pub warnings: Vec<String>,
}

/// Keeps its engine from one file to the next, as setting it up costs more than a short clip.
pub struct Worker<'a> {
    settings: &'a Settings,
    engine: Option<(Spec, Cleaner)>,
}

impl<'a> Worker<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            engine: None,
        }
    }

    pub fn clean(
        &mut self,
        job: &Job,
        may_replace: bool,
        threads: usize,
        mut progress: Share,
    ) -> Result<Done> {
        let started = Instant::now();
        let settings = self.settings;
        let regions = settings.selection.regions(job)?;
        let mut input = open(job, settings)?;
        let spec = input.spec();
        let new_cleaner = || {
            // The rate and channels have been checked, so an error is about the options.
            Cleaner::new(spec.rate, spec.channels, &settings.config)
                .map_err(|error| Status::Usage.because(error))
        };
        let mut cleaner = match self.engine.take() {
            Some((made_for, cleaner)) if made_for == spec => cleaner,
            _ => new_cleaner()?,
        };

        let original = stdio::metadata(&job.input);
        let create = |path: &PathBuf| Pending::create(path, may_replace, original.as_ref());
        let output_file = create(&job.output.path)?;
        let removed_file = job
            .removed
            .as_ref()
            .map(|target| create(&target.path))
            .transpose()?;
        let plot_file = job.plot.as_ref().map(create).transpose()?;
        let labels_file = job.labels.as_ref().map(create).transpose()?;

        // Handing blocks to another thread costs more than reading and writing plain samples does.
        let is_plain = input.is_uncompressed()
            && job
                .audio_outputs()
                .all(|target| matches!(target.format, Format::Wav | Format::Raw));
        let threads = if is_plain && cleaner.stretches().is_none() {
            1
        } else {
            threads
        };
        let (originals, for_sink) = mpsc::channel();
        let removed = job.removed.as_ref().zip(removed_file.as_ref());
        let mut sink = Sink::start(
            &input,
            settings.encoding,
            (&job.output, &output_file),
            removed,
            for_sink,
        )?;
        let (wants_samples, wants_bytes) = (removed.is_some(), sink.keeps_wide_samples);
        let must_fit = !sink.is_float()
            && settings.encoding.is_none()
            && input.encoding().is_some_and(Encoding::is_float);
        let read = |block: &mut Vec<f32>| {
            let more = input
                .read(block)
                .map_err(|error| recording::explain(&job.input, error))?;
            if must_fit {
                check_peak(block, &input, &job.output)?;
            }
            if more && (wants_samples || wants_bytes) {
                // If the sink has gone, the pipeline reports why.
                let _ = originals.send(Original {
                    count: block.len(),
                    samples: if wants_samples {
                        block.clone()
                    } else {
                        Vec::new()
                    },
                    stored: input
                        .wide_samples()
                        .filter(|_| wants_bytes)
                        .unwrap_or_default()
                        .to_vec(),
                });
            }
            progress.reach(&input);
            Ok(more)
        };
        let spectrograms = plot_file
            .is_some()
            .then(|| Mutex::new(Spectrograms::new(cleaner.stream(), spec.rate)));
        let observe = |frame: &Frame| {
            if let Some(spectrograms) = &spectrograms {
                spectrograms
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .observe(frame);
            }
        };
        let pipeline = Pipeline {
            threads,
            regions: &regions,
            new_cleaner: &new_cleaner,
            observe: &observe,
        };
        let hits = pipeline.run(&mut cleaner, read, |block| sink.write(block))?;
        self.engine = Some((spec, cleaner));
        let mut warnings = input.warnings();
        warnings.extend(sink.finish(input.frames_read())?);
        let seconds = input.seconds_read();
        if regions
            .iter()
            .next()
            .is_some_and(|first| first.start > 0.0 && first.start >= seconds)
        {
            warnings.push(format!(
                "it ends at {}, before the first stretch to be cleaned",
                clock::position(seconds, 2)
            ));
        }

        let mut files = Vec::from_iter(removed_file);
        if let Some(mut file) = labels_file {
            file.write_all(hits.to_labels().as_bytes())?;
            files.push(file);
        }
        if let (Some(mut file), Some(spectrograms)) = (plot_file, spectrograms) {
            let name = stdio::input_name(job.input.file_name().map_or(&job.input, Path::new));
            let spectrograms = spectrograms
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner);
            file.write_all(&plot::draw(&name, &spectrograms, &hits, seconds)?)?;
            files.push(file);
        }
        // Nothing gets its name until all is written. One that cannot be named does not cost the others.
        let named: Vec<_> = files
            .into_iter()
            .chain([output_file])
            .map(Pending::commit)
            .collect();
        named.into_iter().rev().collect::<Result<()>>()?;
        Ok(Done {
            spec,
            frames: input.frames_read(),
            hits,
            elapsed_seconds: started.elapsed().as_secs_f64(),
            salvaged: input.is_salvaged(),
            warnings,
        })
    }
}

fn open(job: &Job, settings: &Settings) -> Result<Input> {
    let mut input = recording::open(&job.input, settings.read)?;
    let formats: Vec<_> = job.audio_outputs().map(|target| target.format).collect();
    input
        .prepare_for(&formats)
        .map_err(|error| recording::explain(&job.input, error))?;
    Ok(input)
}

fn check_peak(block: &[f32], input: &Input, output: &Target) -> Result<()> {
    let peak = peak(block);
    if peak <= MAX_LIMITED_PEAK {
        return Ok(());
    }
    let (decibels, at) = (
        20.0 * peak.log10(),
        clock::position(input.seconds_read(), 0),
    );
    let cause = anyhow!(
        "cannot hold the input, which is {decibels:.1} dB past full scale near {at}; write WAV, \
         or add --sample-format s24 to have the peaks turned down"
    );
    Err(in_output(&output.path, cause))
}
