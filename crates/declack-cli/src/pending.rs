//! Output files that appear whole or not at all.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempPath;

use crate::failure::{Status, in_output};
use crate::interrupt::{self, Doomed};
use crate::stdio;

const EXISTS: &str = "already exists; add --force to replace it";

/// An output that is being written. Dropping it leaves no trace; [`Pending::commit`] names it.
pub struct Pending {
    path: PathBuf,
    pub file: BufWriter<File>,
    /// `None` for a pipe or a device, which is written directly.
    staged: Option<Staged>,
}

struct Staged {
    temporary: TempPath,
    /// The output's path, with links followed.
    target: PathBuf,
    replaces: bool,
    _doomed: Doomed,
}

impl Pending {
    /// `-` is standard output.
    pub fn create(path: &Path, force: bool) -> Result<Self> {
        let (file, staged) = open(path, force).map_err(|error| in_output(path, error))?;
        Ok(Self {
            path: path.to_owned(),
            file: BufWriter::new(file),
            staged,
        })
    }

    /// Where another program should write. It has the output's extension.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.staged.as_ref().map(|staged| &*staged.temporary)
    }

    /// Whether a header can be filled in afterwards.
    pub fn can_rewind(&self) -> bool {
        let mut file = self.file.get_ref();
        #[cfg(unix)]
        if rustix::fs::fcntl_getfl(file)
            .is_ok_and(|flags| flags.contains(rustix::fs::OFlags::APPEND))
        {
            return false;
        }
        file.metadata().is_ok_and(|about| about.is_file())
            && file.stream_position().is_ok_and(|at| at == 0)
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> Result<()> {
        self.file
            .write_all(bytes)
            .and_then(|()| self.file.flush())
            .map_err(|error| in_output(&self.path, error))
    }

    pub fn commit(mut self) -> Result<()> {
        self.rename().map_err(|error| in_output(&self.path, error))
    }

    fn rename(&mut self) -> Result<()> {
        self.file.flush()?;
        let Some(staged) = self.staged.take() else {
            return Ok(());
        };
        // Ctrl-C also stops the program that feeds our pipe, which looks like the audio's end.
        interrupt::stop_if_signalled();
        if staged.replaces {
            // The old file may go only once the new one would survive a power cut.
            self.file.get_ref().sync_data()?;
            return Ok(staged
                .temporary
                .persist(&staged.target)
                .map_err(|failed| failed.error)?);
        }
        match staged.temporary.persist_noclobber(&staged.target) {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => bail!(EXISTS),
            result => Ok(result.map_err(|failed| failed.error)?),
        }
    }
}

fn open(path: &Path, force: bool) -> Result<(File, Option<Staged>)> {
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
        Some(_) if !force => bail!(EXISTS),
        Some(_) => path.canonicalize()?,
    };
    ensure!(
        existing.is_some() || !path.is_symlink(),
        "is a link to a file that does not exist"
    );
    let temporary = temporary_name(&std::path::absolute(&target)?);
    let (file, doomed) = Doomed::create(&temporary, claim)?;
    let temporary = TempPath::try_from_path(temporary)?;
    if let Some(about) = &existing {
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(about.permissions());
    }
    Ok((
        file,
        Some(Staged {
            temporary,
            target,
            replaces: existing.is_some(),
            _doomed: doomed,
        }),
    ))
}

/// The same for every run, so that the next one clears away what `kill -9` left.
fn temporary_name(target: &Path) -> PathBuf {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(target.file_name());
    let name = target.with_file_name(format!(".declack-unfinished-{hash:016x}"));
    name.with_extension(
        target
            .extension()
            .filter(|extension| extension.len() < 16)
            .unwrap_or_default(),
    )
}

/// Creates the temporary file, and holds a lock on it that tells other runs it is in use.
fn claim(temporary: &Path) -> Result<File> {
    let file = match File::create_new(temporary) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let busy = File::open(temporary)
                .is_ok_and(|old| matches!(old.try_lock(), Err(TryLockError::WouldBlock)));
            ensure!(!busy, "another declack is writing this file");
            fs::remove_file(temporary)?;
            File::create_new(temporary)?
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
