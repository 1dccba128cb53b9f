//! Works out which files go where, and refuses a bad plan before any work starts.

mod batch;
mod job;
mod paths;
mod single;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use declack_media::{Format, require_ffmpeg};

use super::args::CleanArgs;
use crate::failure::Status;
use crate::{pending, stdio};
pub use job::{Job, Target};
use paths::{names_folder, resolved};

pub struct Plan {
    pub jobs: Vec<Job>,
    pub is_batch: bool,
    /// Files in the input folders that are hidden or not recordings.
    pub ignored: usize,
}

impl Plan {
    pub fn new(args: &CleanArgs, raw_input: bool) -> Result<Self> {
        let plan = match &args.inputs[..] {
            [input] if !names_folder(input) && !names_folder(&args.output) => Self {
                jobs: vec![single::job(input, args, raw_input)?],
                is_batch: false,
                ignored: 0,
            },
            _ => {
                let (jobs, ignored) = batch::jobs(args, raw_input)?;
                Self {
                    jobs,
                    is_batch: true,
                    ignored,
                }
            }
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
        let named = args.regions.only.iter().chain(&args.regions.except);
        let label_tracks: Vec<_> = named
            .flat_map(|named| self.jobs.iter().map(|job| job.label_track(named)))
            .collect();
        let inputs = self
            .jobs
            .iter()
            .map(|job| &job.input)
            .chain(&args.engine.profiles)
            .chain(&label_tracks);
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
            require_ffmpeg().map_err(|error| {
                Status::NoFfmpeg.because(format_args!(
                    "{name}: writing it needs ffmpeg, but {error}, or {advice}"
                ))
            })?;
        }
        Ok(())
    }
}
