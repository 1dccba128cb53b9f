//! Questions about paths.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::stdio;

/// Whether a path is a folder, or is written as one.
pub fn names_folder(path: &Path) -> bool {
    !stdio::is_dash(path)
        && (path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator))
}

/// One spelling of a path, whether or not the file exists yet.
pub fn resolved(path: &Path) -> PathBuf {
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

/// The path with a further extension.
pub fn appended(path: &Path, extension: &str) -> PathBuf {
    [path.as_os_str(), OsStr::new(extension)]
        .join(OsStr::new("."))
        .into()
}
