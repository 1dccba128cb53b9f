//! What is the same for every file of a run.

use std::num::NonZero;
use std::thread;

use anyhow::Result;
use declack::{Cleaner, Config, Method};
use declack_media::{Encoding, ReadOptions};

use super::args::CleanArgs;
use super::plan::Job;
use super::regions::Selection;
use crate::failure::Status;

pub struct Settings {
    pub config: Config,
    pub selection: Selection,
    pub read: ReadOptions,
    pub encoding: Option<Encoding>,
    pub threads: usize,
    /// A checksum of every option that shapes an output, other than the regions.
    checksum: crc32fast::Hasher,
}

impl Settings {
    pub fn new(args: &CleanArgs, is_batch: bool) -> Result<Self> {
        let selection = Selection::new(&args.regions, is_batch)?;
        let (read, encoding) = (args.read.options()?, args.sample_format);
        let mut config = args.engine.config(Method::FOR_RECORDINGS)?;
        config.controls.remove_music = args.remove_music;

        let mut checksum = crc32fast::Hasher::new();
        let options = (
            config.method,
            config.controls,
            read.raw,
            read.track.unwrap_or(0),
            encoding,
        );
        checksum.update(format!("{options:?}").as_bytes());
        for profile in &mut config.profiles {
            // A profile ends in its own CRC, which would cancel out its contents in ours.
            checksum.update(&Vec::from_iter(profile.to_bytes().into_iter().rev()));
            *profile = config.method.fit(profile);
        }
        if is_batch {
            // Options that cannot go together are refused once, not for every file.
            Cleaner::new(declack::MIN_RATE, 1, &config)
                .map_err(|error| Status::Usage.because(error))?;
        }
        let threads = args
            .jobs
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, NonZero::get);
        Ok(Self {
            config,
            selection,
            read,
            encoding,
            threads,
            checksum,
        })
    }

    /// A number that changes with any option that would change this job's outputs.
    pub fn checksum(&self, job: &Job) -> Result<u32> {
        let mut checksum = self.checksum.clone();
        checksum.update(format!("{:?}", self.selection.regions(job)?).as_bytes());
        Ok(checksum.finalize())
    }
}
