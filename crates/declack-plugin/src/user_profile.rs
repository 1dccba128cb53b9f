//! The profile that a new plug-in starts with.

use std::path::PathBuf;

use declack::Profile;

/// The file that `DECLACK_PROFILE` names, or else the default profile if there is one.
pub fn load() -> Result<Option<Profile>, declack_profiles::Error> {
    let named = std::env::var_os("DECLACK_PROFILE").filter(|name| !name.is_empty());
    let path = named
        .map(PathBuf::from)
        .or_else(declack_profiles::find_default);
    path.as_deref().map(declack_profiles::read).transpose()
}
