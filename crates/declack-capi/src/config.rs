//! What to remove, and how.

use std::ffi::{CStr, c_char};

use declack::Config;

use crate::pointer::required;
use crate::status::guarded;
use crate::{DeclackProfile, DeclackStatus};

/// A method, taught noises and controls. Wherever one is read, null means the defaults.
pub struct DeclackConfig(pub(crate) Config);

pub(crate) fn config_or_default(config: Option<&DeclackConfig>) -> Config {
    config.map(|config| config.0.clone()).unwrap_or_default()
}

/// The defaults: nothing taught, no limit, and the best method for the use, which is "studio" for a
/// clip or a cleaner and "neural" for a stream. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_new() -> Box<DeclackConfig> {
    Box::new(DeclackConfig(Config::default()))
}

/// Null is allowed. Streams made from the configuration stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_free(config: Option<Box<DeclackConfig>>) {
    drop(config);
}

/// Picks a method by the name that `declack clean --method` takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn declack_config_set_method(
    config: Option<&mut DeclackConfig>,
    name: *const c_char,
) -> DeclackStatus {
    guarded(|| {
        let config = required(config, "config")?;
        required((!name.is_null()).then_some(()), "name")?;
        // SAFETY: the caller promises a zero-terminated string.
        config.0.method = unsafe { CStr::from_ptr(name) }.to_string_lossy().parse()?;
        Ok(())
    })
}

/// Adds a taught noise. The configuration keeps its own copy, so `profile` may be freed.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_add_profile(
    config: Option<&mut DeclackConfig>,
    profile: Option<&DeclackProfile>,
) -> DeclackStatus {
    guarded(|| {
        let profiles = &mut required(config, "config")?.0.profiles;
        profiles.push(required(profile, "profile")?.0.clone());
        Ok(())
    })
}
