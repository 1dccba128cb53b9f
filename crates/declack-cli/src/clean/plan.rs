//! Works out which files go where, and refuses a bad plan before any work starts.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::CleanArgs;
use crate::audio::{Format, looks_like_audio};
use crate::failure::{Status, in_input};
use crate::{ffmpeg, pending, stdio};

/// Extensions of audio and video that is read but not written.
const READ_ONLY: [&str; 13] = [
    "ac3", "amr", "ape", "au", "dts", "mp2", "mpeg", "mpg", "spx", "tta", "vob", "weba", "wv",
];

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
        let names_folder = |path: &Path| {
            !stdio::is_dash(path)
                && (path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator))
        };
        let plan = match &args.inputs[..] {
            [input] if !names_folder(input) && !names_folder(&args.output) => Self {
                jobs: vec![single(input, args, raw_input)?],
                is_batch: false,
                ignored: 0,
            },
            _ => batch(args, raw_input)?,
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

fn single(input: &Path, args: &CleanArgs, raw_input: bool) -> Result<Job> {
    let stated = args.format.as_deref().and_then(Format::named);
    let target = |path: &PathBuf| {
        let format = match (Format::of(path).or(stated), path.extension()) {
            (Some(format), _) => format,
            (None, _) if raw_input => Format::Raw,
            (None, None) => Format::Wav,
            (None, Some(extension)) => {
                return Err(Status::Usage.because(format_args!(
                    "{}: declack does not write .{} files; name it .wav, .flac, .mp3 or .mp4, or add --format",
                    stdio::output_name(path),
                    extension.display()
                )));
            }
        };
        Ok(Target {
            path: path.clone(),
            format,
        })
    };
    let output = target(&args.output)?;
    if stated.is_some_and(|format| format != output.format) {
        let name = stdio::output_name(&output.path);
        return Err(
            Status::Usage.because(format_args!("{name}: its extension and --format disagree"))
        );
    }
    let proof = &args.proof;
    let removed = proof.removed.as_ref().map(target).transpose()?;
    Ok(Job {
        input: input.to_owned(),
        output,
        removed,
        plot: proof.plot.clone(),
        labels: proof.labels.clone(),
    })
}

fn batch(args: &CleanArgs, raw_input: bool) -> Result<Plan> {
    let proof = &args.proof;
    let folders: Vec<_> = [&args.output]
        .into_iter()
        .chain(&proof.removed)
        .chain(&proof.plot)
        .chain(&proof.labels)
        .collect();
    if args.inputs.iter().any(|input| stdio::is_dash(input)) {
        return Err(
            Status::Usage.because("a pipe is cleaned on its own, to a file or to another pipe")
        );
    }
    for folder in &folders {
        let like_file = Format::of(folder).is_some()
            || folder
                .extension()
                .is_some_and(|end| end == "png" || end == "txt");
        let slash = folder.to_string_lossy().ends_with(std::path::is_separator);
        if stdio::is_dash(folder) || !folder.is_dir() && (folder.exists() || like_file && !slash) {
            let name = stdio::output_name(folder);
            return Err(Status::Usage.because(format_args!(
                "{name}: is not a folder, which a batch is written to"
            )));
        }
    }
    let own: Vec<_> = folders
        .iter()
        .filter_map(|folder| folder.canonicalize().ok())
        .collect();

    let mut plan = Plan {
        jobs: Vec::new(),
        is_batch: true,
        ignored: 0,
    };
    for root in &args.inputs {
        // Like `cp -r`, but a lone folder's contents go straight into the output folder.
        let name = PathBuf::from(own_name(root));
        if !root.is_dir() {
            plan.jobs
                .push(batch_job(root.clone(), &name, args, raw_input));
            continue;
        }
        let base = if args.inputs.len() == 1 {
            PathBuf::new()
        } else {
            name
        };
        let walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| {
                let is_output = || {
                    entry.file_type().is_dir()
                        && entry
                            .path()
                            .canonicalize()
                            .is_ok_and(|path| own.contains(&path))
                };
                !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_output()
            });
        for entry in walk {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry)
                    if entry.file_type().is_file() && is_recording(entry.path(), raw_input) =>
                {
                    entry.into_path()
                }
                // What cannot be read becomes a job too, which fails with its name and the cause.
                Err(error) if error.loop_ancestor().is_none() => {
                    error.path().unwrap_or(root).to_owned()
                }
                _ => {
                    plan.ignored += 1;
                    continue;
                }
            };
            let relative = base.join(path.strip_prefix(root)?);
            plan.jobs.push(batch_job(path, &relative, args, raw_input));
        }
    }
    if plan.jobs.is_empty() {
        return Err(in_input(
            &args.inputs[0],
            anyhow::anyhow!("has no audio or video files in it"),
        ));
    }
    Ok(plan)
}

/// The last part of a path, also of `.` and `..`.
fn own_name(path: &Path) -> std::ffi::OsString {
    match path.components().next_back() {
        Some(Component::Normal(name)) => name.to_owned(),
        _ => resolved(path).file_name().unwrap_or_default().to_owned(),
    }
}

fn is_recording(path: &Path, raw_input: bool) -> bool {
    match Format::of(path) {
        Some(format) => (format == Format::Raw) == raw_input,
        None => !raw_input && (is_read_only(path) || looks_like_audio(path)),
    }
}

fn is_read_only(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        READ_ONLY
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    })
}

fn batch_job(input: PathBuf, relative: &Path, args: &CleanArgs, raw_input: bool) -> Job {
    // Only a known extension is replaced: the 2 of "take.2" is part of the name.
    let renamed = |extension: &str| {
        if Format::of(relative).is_some() || is_read_only(relative) {
            return relative.with_extension(extension);
        }
        PathBuf::from([relative.as_os_str(), OsStr::new(extension)].join(OsStr::new(".")))
    };
    let name = match &args.format {
        Some(extension) => renamed(extension),
        None if Format::of(relative).is_some() => relative.to_owned(),
        None => renamed(if raw_input { "raw" } else { "wav" }),
    };
    let format = Format::of(&name).unwrap_or(Format::Wav);
    let beside = |folder: &Option<PathBuf>, extension| {
        let name = [name.as_os_str(), OsStr::new(extension)].join(OsStr::new("."));
        folder.as_ref().map(|folder| folder.join(name))
    };
    Job {
        input,
        output: Target {
            path: args.output.join(&name),
            format,
        },
        removed: args.proof.removed.as_ref().map(|folder| Target {
            path: folder.join(&name),
            format,
        }),
        plot: beside(&args.proof.plot, "png"),
        labels: beside(&args.proof.labels, "txt"),
    }
}
