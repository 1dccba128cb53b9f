//! The profiles in use, read again whenever their files change.

use std::path::PathBuf;
use std::time::SystemTime;

use declack::Profile;

/// A file's time and length, or `None` if it is missing or is a pipe.
type Stamp = Option<(SystemTime, u64)>;

pub struct Profiles {
    /// With none, the default profile is used if there is one.
    named: Vec<PathBuf>,
    /// The files as they were when last read, with or without success.
    seen: Vec<(PathBuf, Stamp)>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) loaded: Vec<Profile>,
    /// Why the last reading failed. The profiles from before it stay in use.
    pub(crate) fault: Option<declack_profiles::Error>,
}

impl Profiles {
    /// Reads each file with `read`, which may take pipes as well.
    pub fn read_with<E>(
        named: &[PathBuf],
        read: impl Fn(&std::path::Path) -> Result<Profile, E>,
    ) -> Result<Self, E> {
        let seen = look_at(named);
        let files: Vec<PathBuf> = seen.iter().map(|(path, _)| path.clone()).collect();
        Ok(Self {
            named: named.to_vec(),
            loaded: (files.iter().map(|path| read(path))).collect::<Result<_, _>>()?,
            files,
            seen,
            fault: None,
        })
    }

    /// Reads what it can, and keeps any fault to be reported.
    pub fn read_or_none(named: &[PathBuf]) -> Self {
        let mut profiles = Self {
            named: named.to_vec(),
            seen: Vec::new(),
            files: Vec::new(),
            loaded: Vec::new(),
            fault: None,
        };
        profiles.refresh();
        profiles
    }

    /// Says whether there are new profiles.
    pub(crate) fn refresh(&mut self) -> bool {
        let now = look_at(&self.named);
        if now == self.seen {
            return false;
        }
        match Self::read_with(&self.named, declack_profiles::read) {
            Ok(fresh) => *self = fresh,
            Err(fault) => (self.seen, self.fault) = (now, Some(fault)),
        }
        self.fault.is_none()
    }
}

fn look_at(named: &[PathBuf]) -> Vec<(PathBuf, Stamp)> {
    let files = match named {
        [] => Vec::from_iter(declack_profiles::find_default()),
        _ => named.to_vec(),
    };
    let stamp = |path: &PathBuf| {
        let about = path.metadata().ok().filter(|about| about.is_file())?;
        Some((about.modified().ok()?, about.len()))
    };
    (files.iter().map(|path| (path.clone(), stamp(path)))).collect()
}
