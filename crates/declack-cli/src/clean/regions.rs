//! Which parts of a recording are cleaned: `--from`, `--to`, `--only` and `--except`.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use declack::{Label, Regions};

use super::args::RegionArgs;
use super::plan::Job;
use crate::failure::in_input;
use crate::{args, stdio};

/// Room for a million labels. A larger file is something else, such as the recording.
const MAX_BYTES: u64 = 64 << 20;

pub struct Selection {
    stretch: Range<f64>,
    only: Option<Labels>,
    except: Option<Labels>,
}

enum Labels {
    /// One track for every recording. It is read once, so it may be a pipe.
    Shared(Vec<Range<f64>>),
    /// A batch's folder, with a track for each.
    Folder(PathBuf),
}

impl Selection {
    pub fn new(args: &RegionArgs, is_batch: bool) -> Result<Self> {
        let labels = |path: &PathBuf| match is_batch && path.is_dir() {
            true => Ok(Labels::Folder(path.clone())),
            false => read(path).map(Labels::Shared),
        };
        Ok(Self {
            stretch: args::stretch(args.from, args.to)?,
            only: args.only.as_ref().map(labels).transpose()?,
            except: args.except.as_ref().map(labels).transpose()?,
        })
    }

    pub fn regions(&self, job: &Job) -> Result<Regions> {
        let regions = Regions::all().only([self.stretch.clone()]);
        let regions = match &self.only {
            None => regions,
            Some(Labels::Shared(ranges)) => regions.only(ranges.clone()),
            Some(Labels::Folder(folder)) => regions.only(read(&job.label_track(folder))?),
        };
        Ok(match &self.except {
            Some(Labels::Shared(ranges)) => regions.except(ranges.clone()),
            // A recording with nothing to protect needs no track.
            Some(Labels::Folder(folder)) if job.label_track(folder).exists() => {
                regions.except(read(&job.label_track(folder))?)
            }
            _ => regions,
        })
    }
}

fn read(path: &Path) -> Result<Vec<Range<f64>>> {
    let read = || {
        let mut bytes = Vec::new();
        stdio::open(path)?
            .take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_BYTES,
            "is too large to be a label track"
        );
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(declack::read_labels(&text)?
            .iter()
            .map(Label::range)
            .collect())
    };
    read().map_err(|error: anyhow::Error| in_input(path, error))
}
