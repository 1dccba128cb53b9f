//! One recording, and the files that are made from it.

use std::path::{Path, PathBuf};

use declack_media::Format;

use super::paths::appended;

pub struct Job {
    pub input: PathBuf,
    pub output: Target,
    pub removed: Option<Target>,
    pub plot: Option<PathBuf>,
    pub labels: Option<PathBuf>,
    /// In a batch, the output's path inside the output folder.
    pub name: Option<PathBuf>,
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

    /// The label track that a `--only` or `--except` names for this job. In a batch, a folder holds
    /// one for each job, named as `--labels` names them.
    pub fn label_track(&self, named: &Path) -> PathBuf {
        match &self.name {
            Some(name) if named.is_dir() => named.join(appended(name, "txt")),
            _ => named.to_owned(),
        }
    }

    pub fn audio_outputs(&self) -> impl Iterator<Item = &Target> {
        [&self.output].into_iter().chain(&self.removed)
    }
}
