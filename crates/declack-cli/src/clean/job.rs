//! Cleans one recording, a block at a time.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use declack::{Config, Stream};

use super::Hits;
use super::plan::{Job, Target};
use super::removed::Removed;
use crate::audio::{Encoding, Input, Output, ReadOptions, Spec};
use crate::failure::{Status, in_input};
use crate::ffmpeg::Media;
use crate::pending::Pending;
use crate::plot::{self, Spectrograms};
use crate::progress::Share;
use crate::stdio;

pub struct Settings {
    pub config: Config,
    pub read: ReadOptions,
    pub encoding: Option<Encoding>,
    pub force: bool,
}

pub struct Done {
    pub spec: Spec,
    pub frames: u64,
    pub hits: Hits,
    pub elapsed_seconds: f64,
    pub salvaged: bool,
    pub warnings: Vec<String>,
}

/// Keeps its engine from one file to the next, as setting it up costs more than a short clip.
pub struct Cleaner<'a> {
    settings: &'a Settings,
    engine: Option<(Spec, Stream)>,
}

impl<'a> Cleaner<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            engine: None,
        }
    }

    pub fn clean(&mut self, job: &Job, mut progress: Share) -> Result<Done> {
        let started = Instant::now();
        let settings = self.settings;
        let (mut input, original) = open(job, settings.read)?;
        let spec = input.spec;
        let stream = self.stream(spec)?;

        let create = |path: &PathBuf| Pending::create(path, settings.force);
        let mut output_file = create(&job.output.path)?;
        let mut removed_file = job
            .removed
            .as_ref()
            .map(|target| create(&target.path))
            .transpose()?;
        let plot_file = job.plot.as_ref().map(create).transpose()?;
        let labels_file = job.labels.as_ref().map(create).transpose()?;

        let encoding = settings.encoding.or(input.encoding);
        let Target { path, format } = &job.output;
        let mut output = Output::start(
            path,
            &mut output_file,
            *format,
            encoding,
            &input,
            original.as_ref(),
        )?;
        let mut removed = None;
        if let (Some(Target { path, format }), Some(file)) = (&job.removed, &mut removed_file) {
            let file = Output::start(
                path,
                file,
                *format,
                encoding.map(Encoding::linear),
                &input,
                original.as_ref(),
            )?;
            removed = Some(Removed::new(file, output.encoding));
        }
        let mut hits = Hits::new(stream.hop(), spec.rate);
        let mut spectrograms = plot_file
            .is_some()
            .then(|| Spectrograms::new(stream, spec.rate));

        // The engine's delay is dropped from the start, and pushed out by silence at the end.
        let delay = stream.latency() * spec.channels;
        let mut to_drop = delay;
        let mut block = Vec::new();
        let mut more = true;
        while more {
            more = input.read(&mut block)?;
            output.remember(&input);
            if let Some(removed) = &mut removed {
                removed.remember(&block);
            }
            if !more {
                block.resize(delay, 0.0);
            }
            stream.process_observed(&mut block, &mut |frame| {
                hits.observe(frame);
                if let Some(spectrograms) = &mut spectrograms {
                    spectrograms.observe(frame);
                }
            })?;
            let cleaned = &block[to_drop.min(block.len())..];
            to_drop = to_drop.saturating_sub(block.len());
            output.write(cleaned)?;
            if let Some(removed) = &mut removed {
                removed.write(cleaned)?;
            }
            progress.reach(&input);
        }
        output.finish()?;
        let clipped = removed.map(Removed::finish).transpose()?.flatten();
        hits.end_at(input.frames_read);

        let mut files = Vec::from_iter(removed_file);
        if let Some(mut file) = labels_file {
            file.write_all(hits.audacity_labels().as_bytes())?;
            files.push(file);
        }
        if let (Some(mut file), Some(spectrograms)) = (plot_file, spectrograms) {
            let name = stdio::input_name(job.input.file_name().map_or(&job.input, Path::new));
            file.write_all(&plot::draw(
                &name,
                &spectrograms,
                &hits,
                input.seconds_read(),
            )?)?;
            files.push(file);
        }
        // Nothing gets its name until all is written, and the output comes last.
        files
            .into_iter()
            .chain([output_file])
            .try_for_each(Pending::commit)?;

        let left_out = original
            .zip(format.container())
            .and_then(|(media, container)| media.left_out_of(container));
        Ok(Done {
            spec,
            frames: input.frames_read,
            hits,
            elapsed_seconds: started.elapsed().as_secs_f64(),
            salvaged: input.damage.is_some(),
            warnings: [input.warning(), clipped, left_out]
                .into_iter()
                .flatten()
                .collect(),
        })
    }

    fn stream(&mut self, spec: Spec) -> Result<&mut Stream> {
        let stream = match self.engine.take() {
            Some((made_for, mut stream)) if made_for == spec => {
                stream.reset();
                stream
            }
            // The rate and channels have been checked, so an error is about the options.
            _ => Stream::new(spec.rate, spec.channels, &self.settings.config)
                .map_err(|error| Status::Usage.because(error))?,
        };
        Ok(&mut self.engine.insert((spec, stream)).1)
    }
}

/// Opens the input, and asks ffprobe about it too if ffmpeg will copy its tags or its picture.
fn open(job: &Job, options: ReadOptions) -> Result<(Input, Option<Media>)> {
    let containers = || {
        job.audio_outputs()
            .filter_map(|target| target.format.container())
    };
    let is_named_file =
        || options.raw.is_none() && !stdio::is_dash(&job.input) && job.input.is_file();
    let input = Input::open(&job.input, options)?;
    if containers().next().is_none() || !is_named_file() {
        return Ok((input, None));
    }
    let media =
        Media::probe(&job.input, options.track).map_err(|error| in_input(&job.input, error))?;
    if media.has_company() && containers().any(|container| container.holds_video) {
        return Ok((input.in_sync(&media)?, Some(media)));
    }
    Ok((input, Some(media)))
}
