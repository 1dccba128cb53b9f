//! Finds a batch's recordings, and gives each its place in the output folders.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow};
use declack_media::{Format, has_sound};
use walkdir::{DirEntry, WalkDir};

use super::job::{Job, Target};
use super::paths::{appended, names_folder, resolved};
use crate::clean::args::CleanArgs;
use crate::failure::{Status, in_input};
use crate::pending::OWN_FILES;
use crate::stdio;

/// Extensions of audio and video that is read but not written.
const READ_ONLY: [&str; 14] = [
    "ac3", "amr", "ape", "au", "dts", "mp2", "mpeg", "mpg", "sph", "spx", "tta", "vob", "weba",
    "wv",
];

/// Photographs and documents, which come by the thousand. Asking ffprobe about each would be slow.
const NEVER_SOUND: [&str; 14] = [
    "arw", "cr2", "cr3", "dng", "gif", "heic", "jpeg", "jpg", "nef", "pdf", "png", "tif", "tiff",
    "webp",
];

/// The jobs, and how many files in the folders are passed over.
pub fn jobs(args: &CleanArgs, raw_input: bool) -> Result<(Vec<Job>, usize)> {
    if args.inputs.iter().any(|input| stdio::is_dash(input)) {
        return Err(
            Status::Usage.because("a pipe is cleaned on its own, to a file or to another pipe")
        );
    }
    let outputs = output_folders(args)?;
    let (mut jobs, mut ignored) = (Vec::new(), 0);
    for root in &args.inputs {
        // Like `cp -r`, but a lone folder's contents go straight into the output folder.
        let name = PathBuf::from(own_name(root));
        if !root.is_dir() {
            jobs.push(job(root.clone(), &name, args, raw_input));
            continue;
        }
        let base = if args.inputs.len() == 1 {
            PathBuf::new()
        } else {
            name
        };
        for entry in walk(root, &outputs) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry)
                    if entry.file_type().is_file()
                        && !is_hidden(entry.path(), root)
                        && is_recording(entry.path(), raw_input) =>
                {
                    entry.into_path()
                }
                // What cannot be read becomes a job too, which fails with its name and the cause.
                Err(error)
                    if error.loop_ancestor().is_none()
                        && !error.path().is_some_and(|path| is_hidden(path, root)) =>
                {
                    error.path().unwrap_or(root).to_owned()
                }
                _ => {
                    ignored += 1;
                    continue;
                }
            };
            let relative = base.join(path.strip_prefix(root)?);
            jobs.push(job(path, &relative, args, raw_input));
        }
    }
    if jobs.is_empty() {
        return Err(in_input(
            &args.inputs[0],
            anyhow!("has no audio or video files in it"),
        ));
    }
    Ok((jobs, ignored))
}

/// Refuses an output that looks like a file, and returns the true paths of the folders that exist.
fn output_folders(args: &CleanArgs) -> Result<Vec<PathBuf>> {
    let proof = &args.proof;
    let folders = [&args.output]
        .into_iter()
        .chain(&proof.removed)
        .chain(&proof.plot)
        .chain(&proof.labels);
    let mut existing = Vec::new();
    for folder in folders {
        let like_file = stdio::is_dash(folder)
            || folder.exists()
            || Format::of(folder).is_some()
            || folder
                .extension()
                .is_some_and(|end| end == "png" || end == "txt");
        if like_file && !names_folder(folder) {
            let name = stdio::output_name(folder);
            return Err(Status::Usage.because(format_args!(
                "{name}: is not a folder, which a batch is written to"
            )));
        }
        existing.extend(folder.canonicalize());
    }
    Ok(existing)
}

/// All that is under `root`, except declack's own files and what lies in one of the `outputs`.
fn walk(root: &Path, outputs: &[PathBuf]) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let is_output = |entry: &DirEntry| {
        entry.file_type().is_dir()
            && entry
                .path()
                .canonicalize()
                .is_ok_and(|path| outputs.contains(&path))
    };
    let is_own = |entry: &DirEntry| {
        entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(OWN_FILES.as_bytes())
    };
    let all = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .min_depth(1);
    all.into_iter()
        .filter_entry(move |entry| !is_own(entry) && !is_output(entry))
}

fn is_hidden(path: &Path, root: &Path) -> bool {
    let mut parts = path.strip_prefix(root).unwrap_or(path).iter();
    parts.any(|part| part.as_encoded_bytes().starts_with(b"."))
}

/// The last part of a path, also of `.` and `..`.
fn own_name(path: &Path) -> OsString {
    match path.components().next_back() {
        Some(Component::Normal(name)) => name.to_owned(),
        _ => resolved(path).file_name().unwrap_or_default().to_owned(),
    }
}

fn is_recording(path: &Path, raw_input: bool) -> bool {
    match Format::of(path) {
        Some(format) => (format == Format::Raw) == raw_input,
        None => {
            !raw_input
                && (has_extension(path, &READ_ONLY)
                    || !has_extension(path, &NEVER_SOUND) && has_sound(path))
        }
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    })
}

fn job(input: PathBuf, relative: &Path, args: &CleanArgs, raw_input: bool) -> Job {
    // Only a known extension is replaced: the 2 of "take.2" is part of the name.
    let renamed = |extension: &str| {
        if Format::of(relative).is_some() || has_extension(relative, &READ_ONLY) {
            return relative.with_extension(extension);
        }
        appended(relative, extension)
    };
    let name = match &args.format {
        Some(extension) => renamed(extension),
        None if Format::of(relative).is_some() => relative.to_owned(),
        None => renamed(if raw_input { "raw" } else { "wav" }),
    };
    let format = Format::of(&name).unwrap_or(Format::Wav).for_copy_of(&input);
    let beside = |folder: &Option<PathBuf>, extension| {
        folder
            .as_ref()
            .map(|folder| folder.join(appended(&name, extension)))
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
        name: Some(name),
    }
}
