//! Finds and reads the user's profiles, for the command and the plug-ins.

#![warn(missing_docs)]

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use declack::{Profile, ProfileError};

/// A profile's file cannot be found or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user has no home, and so no default profile.
    #[error("there is no folder for your settings")]
    NoFolder,
    /// The file cannot be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: ReadError,
    },
}

/// Why bytes did not give a profile.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// They could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// They are not a valid profile.
    #[error(transparent)]
    Profile(#[from] ProfileError),
}

/// The file of the profile that live use and the plug-ins take when none is named.
pub fn default_path() -> Result<PathBuf, Error> {
    let folder = dirs::config_dir().ok_or(Error::NoFolder)?;
    Ok(folder.join("declack").join("default.declack"))
}

/// The default profile's file, if the user has taught one.
pub fn find_default() -> Option<PathBuf> {
    default_path().ok().filter(|path| path.exists())
}

/// Reads a profile's file.
pub fn read(path: &Path) -> Result<Profile, Error> {
    let read = || read_from(File::open(path)?);
    read().map_err(|cause| Error::File {
        path: path.to_owned(),
        cause,
    })
}

/// Reads a profile that lasts to the end of `source`. An endless source is refused.
pub fn read_from(source: impl Read) -> Result<Profile, ReadError> {
    // One byte too many is enough for the library to refuse it as too large.
    let mut bytes = Vec::new();
    source
        .take(Profile::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(Profile::from_bytes(&bytes)?)
}
