//! Output files that appear whole or not at all.

use std::fmt::Display;
use std::fs::{self, File, Metadata, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use declack_media::{Destination, is_on_disk};
use tempfile::TempPath;

use crate::failure::{Status, in_output};
use crate::interrupt::{self, RemoveOnSignal};
use crate::{privacy, stdio};

/// How the names start of the hidden files that declack keeps beside its outputs.
pub const OWN_FILES: &str = ".declack-";

/// An output that is being written. Dropping it leaves no trace; [`Pending::commit`] names it.
pub struct Pending {
    path: PathBuf,
    file: File,
    /// `None` for a pipe or a device, which is written directly.
    staged: Option<Staged>,
}

struct Staged {
    temporary: TempPath,
    /// The output's path, with links followed.
    target: PathBuf,
    replaces: bool,
    _on_signal: RemoveOnSignal,
}

impl Pending {
    /// `-` is standard output. Nobody who may not read `original` may read the new file.
    pub fn create(path: &Path, force: bool, original: Option<&Metadata>) -> Result<Self> {
        let (file, staged) = open(path, force, original).map_err(|error| in_output(path, error))?;
        Ok(Self {
            path: path.to_owned(),
            file,
            staged,
        })
    }

    /// For writing audio. The temporary file has the output's extension.
    pub fn destination(&self) -> Result<Destination<'_>> {
        Ok(Destination {
            file: self
                .file
                .try_clone()
                .map_err(|error| in_output(&self.path, error))?,
            can_rewind: self.can_rewind(),
            path: self.staged.as_ref().map(|staged| &*staged.temporary),
        })
    }

    /// Whether a header can be filled in afterwards.
    fn can_rewind(&self) -> bool {
        let mut file = &self.file;
        #[cfg(unix)]
        if rustix::fs::fcntl_getfl(file)
            .is_ok_and(|flags| flags.contains(rustix::fs::OFlags::APPEND))
        {
            return false;
        }
        is_on_disk(file) && file.stream_position().is_ok_and(|at| at == 0)
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> Result<()> {
        self.file
            .write_all(bytes)
            .map_err(|error| in_output(&self.path, error))
    }

    pub fn commit(mut self) -> Result<()> {
        self.rename().map_err(|error| in_output(&self.path, error))
    }

    fn rename(&mut self) -> Result<()> {
        let Some(staged) = self.staged.take() else {
            return Ok(());
        };
        // Ctrl-C also stops the program that feeds our pipe, which looks like the audio's end.
        interrupt::stop_if_signalled();
        if staged.replaces {
            // The old file may go only once the new one would survive a power cut. Some mounts
            // cannot promise that.
            match self.file.sync_data() {
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
                    ) => {}
                synced => synced?,
            }
            return replace(staged.temporary, &staged.target);
        }
        match staged.temporary.persist_noclobber(&staged.target) {
            Ok(()) => Ok(()),
            Err(failed) => rename_if_free(failed.path, &staged.target),
        }
    }
}

/// For file systems that have neither a rename that never replaces nor hard links.
fn rename_if_free(temporary: TempPath, target: &Path) -> Result<()> {
    if fs::symlink_metadata(target).is_ok() {
        return Err(keep(temporary, "appeared while this was being written"));
    }
    replace(temporary, target)
}

fn replace(temporary: TempPath, target: &Path) -> Result<()> {
    temporary.persist(target).map_err(|failed| {
        keep(
            failed.path,
            format_args!("cannot be given its name: {}", failed.error),
        )
    })
}

/// Finished work is never deleted for want of a name.
fn keep(temporary: TempPath, cause: impl Display) -> anyhow::Error {
    match temporary.keep() {
        Ok(path) => anyhow!(
            "{cause}; the finished file is {}",
            stdio::output_name(&path)
        ),
        Err(_) => anyhow!("{cause}"),
    }
}

fn open(path: &Path, force: bool, original: Option<&Metadata>) -> Result<(File, Option<Staged>)> {
    if stdio::is_dash(path) {
        ensure!(
            !io::stdout().is_terminal(),
            "is a terminal; pipe it somewhere, or name a file"
        );
        return Ok((stdio::as_file(io::stdout())?, None));
    }
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        None => path.to_owned(),
        Some(about) if about.is_dir() => bail!("is a folder"),
        Some(about) if !about.is_file() => {
            return Ok((File::options().write(true).open(path)?, None));
        }
        Some(_) if !force => bail!("already exists; add --force to replace it"),
        Some(_) => path.canonicalize()?,
    };
    ensure!(
        existing.is_some() || !path.is_symlink(),
        "is a link to a file that does not exist"
    );
    let temporary = temporary_name(&std::path::absolute(&target)?);
    let (file, on_signal) = RemoveOnSignal::create(&temporary, |path| claim(path, original))?;
    let temporary = TempPath::try_from_path(temporary)?;
    // Some file systems have no permissions to set.
    let _ = privacy::adjust(&file, existing.as_ref(), original);
    Ok((
        file,
        Some(Staged {
            temporary,
            target,
            replaces: existing.is_some(),
            _on_signal: on_signal,
        }),
    ))
}

/// The same for every run, so that the next one clears away what `kill -9` left.
fn temporary_name(target: &Path) -> PathBuf {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(target.file_name());
    let name = target.with_file_name(format!("{OWN_FILES}unfinished-{hash:016x}"));
    name.with_extension(
        target
            .extension()
            .filter(|extension| extension.len() < 16)
            .unwrap_or_default(),
    )
}

/// Creates the temporary file, and holds a lock on it that tells other runs it is in use.
fn claim(temporary: &Path, original: Option<&Metadata>) -> Result<File> {
    let file = match privacy::create_new(temporary, original) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let busy = File::open(temporary)
                .is_ok_and(|old| matches!(old.try_lock(), Err(TryLockError::WouldBlock)));
            ensure!(!busy, "another declack is writing this file");
            fs::remove_file(temporary)?;
            privacy::create_new(temporary, original)?
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => bail!("its folder does not exist"),
        created => created.context("cannot be created")?,
    };
    // Windows' locks would keep ffmpeg out, and some network file systems have none.
    #[cfg(unix)]
    let _ = file.try_lock();
    Ok(file)
}

/// Refuses to go on if an output is one of the inputs, under whatever name or link.
pub fn protect<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let inputs: std::collections::HashMap<_, _> = inputs
        .into_iter()
        .filter_map(|path| Some((identity(path, || stdio::as_file(io::stdin()))?, path)))
        .collect();
    for output in outputs {
        if let Some(input) =
            identity(output, || stdio::as_file(io::stdout())).and_then(|id| inputs.get(&id))
        {
            return Err(Status::Output.because(format_args!(
                "{}: is the same file as the input {}, and an input is never replaced; choose another name",
                stdio::output_name(output),
                stdio::input_name(input)
            )));
        }
    }
    Ok(())
}

#[cfg(unix)]
fn identity(path: &Path, dash: fn() -> io::Result<File>) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    let about = if stdio::is_dash(path) {
        dash().ok()?.metadata()
    } else {
        fs::metadata(path)
    }
    .ok()?;
    about.is_file().then(|| (about.dev(), about.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path, _dash: fn() -> io::Result<File>) -> Option<PathBuf> {
    path.canonicalize().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_rename_neither_replaces_a_file_nor_loses_the_work() {
        let folder = tempfile::tempdir().unwrap();
        let (work, target) = (folder.path().join("work"), folder.path().join("out.wav"));
        let finish = |text: &str| {
            fs::write(&work, text).unwrap();
            rename_if_free(TempPath::try_from_path(&work).unwrap(), &target)
        };
        finish("first").unwrap();
        assert!(finish("second").unwrap_err().to_string().ends_with("work"));
        assert_eq!(
            [&target, &work].map(|path| fs::read_to_string(path).unwrap()),
            ["first", "second"]
        );
    }
}
