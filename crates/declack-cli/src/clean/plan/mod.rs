//! Works out which files go where, and refuses a bad plan before any work starts.

mod batch;
mod single;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::CleanArgs;
use crate::audio::Format;
use crate::failure::Status;
use crate::{ffmpeg, pending, stdio};

pub struct Plan {
    pub jobs: Vec<Job>,
    pub is_batch: bool,
    /// Files in the input folders that are not recordings.
    pub ignored: usize,
}

pub struct Job {
    pub input: PathBuf,
    pub output: Target,
    pub removed: Option<Target>,
    pub plot: Option<PathBuf>,
    pub labels: Option<PathBuf>,
}

pub struct Target {
    pub path: PathBuf,
    pub format: Format,
}

impl Job {
    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        let audio = self.audio_outputs().map(|target| &target.path);
        audio
            .chain(&self.plot)
            .chain(&self.labels)
            .map(PathBuf::as_path)
    }

    pub fn audio_outputs(&self) -> impl Iterator<Item = &Target> {
        [&self.output].into_iter().chain(&self.removed)
    }
}

impl Plan {
    pub fn new(args: &CleanArgs, raw_input: bool) -> Result<Self> {
        let plan = match &args.inputs[..] {
            [input] if !names_folder(input) && !names_folder(&args.output) => Self {
                jobs: vec![single::job(input, args, raw_input)?],
                is_batch: false,
                ignored: 0,
            },
            _ => batch::plan(args, raw_input)?,
        };
        plan.check(args)?;
        Ok(plan)
    }

    fn check(&self, args: &CleanArgs) -> Result<()> {
        let mut claimed = HashMap::new();
        for (job, output) in self
            .jobs
            .iter()
            .flat_map(|job| job.outputs().map(move |output| (job, output)))
        {
            let is_device = !self.is_batch && output.metadata().is_ok_and(|about| !about.is_file());
            // A batch's paths share their start, so they can be compared as they are.
            let key = if self.is_batch {
                output.to_owned()
            } else {
                resolved(output)
            };
            let Some(other) = claimed.insert(key, &job.input).filter(|_| !is_device) else {
                continue;
            };
            let (name, first, second) = (
                stdio::output_name(output),
                stdio::input_name(other),
                stdio::input_name(&job.input),
            );
            return Err(Status::Usage.because(if first == second {
                format!("{name} would be written twice; give each output its own name")
            } else {
                format!("{first} and {second} would both be written to {name}; rename one, or clean them separately")
            }));
        }
        let inputs = self
            .jobs
            .iter()
            .map(|job| &job.input)
            .chain(&args.engine.profiles);
        pending::protect(
            inputs.map(PathBuf::as_path),
            self.jobs.iter().flat_map(Job::outputs),
        )?;

        let mut targets = self.jobs.iter().flat_map(Job::audio_outputs);
        if let Some(target) = targets.find(|target| matches!(target.format, Format::Ffmpeg(_))) {
            let advice = if self.is_batch {
                "add --format flac"
            } else {
                "write WAV or FLAC"
            };
            let name = stdio::output_name(&target.path);
            ffmpeg::require().map_err(|error| {
                Status::NoFfmpeg.because(format_args!(
                    "{name}: writing it needs ffmpeg, but {error}, or {advice}"
                ))
            })?;
        }
        Ok(())
    }
}

/// Whether a path is a folder, or is written as one.
fn names_folder(path: &Path) -> bool {
    !stdio::is_dash(path)
        && (path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator))
}

/// One spelling of a path, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let through_folder = || {
        Some(
            std::path::absolute(path)
                .ok()?
                .parent()?
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    path.canonicalize()
        .ok()
        .or_else(through_folder)
        .unwrap_or_else(|| path.to_owned())
}
