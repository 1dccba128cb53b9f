//! Finds the profile that the user taught with `declack learn`.

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use declack::Profile;

/// The file that `DECLACK_PROFILE` names, or else the default profile if there is one.
pub fn load() -> Result<Option<Profile>, String> {
    path()
        .map(|path| read(&path).map_err(|cause| format!("{}: {cause}", path.display())))
        .transpose()
}

fn path() -> Option<PathBuf> {
    match std::env::var_os("DECLACK_PROFILE") {
        Some(named) if !named.is_empty() => Some(named.into()),
        _ => Some(dirs::config_dir()?.join("declack/default.declack")).filter(|path| path.exists()),
    }
}

fn read(path: &Path) -> Result<Profile, Box<dyn Error>> {
    Ok(Profile::from_bytes(&read_bounded(File::open(path)?)?)?)
}

/// Reads just enough for [`Profile::from_bytes`] to refuse what is too long to be a profile.
pub fn read_bounded(source: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(Profile::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
