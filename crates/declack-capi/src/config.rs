//! What to remove, and how.

use std::ffi::{CStr, c_char};

use declack::{Config, Controls, Output};

use crate::pointer::required;
use crate::status::guarded;
use crate::{DeclackProfile, DeclackStatus};

/// A method, taught noises and controls. Wherever one is read, null means the defaults.
pub struct DeclackConfig(pub(crate) Config);

/// What comes out.
#[repr(C)]
pub enum DeclackOutput {
    Cleaned = 0,
    /// What was taken out: the input minus the cleaned signal.
    Removed = 1,
    /// The input, with the stream's delay.
    Bypass = 2,
}

pub(crate) fn config_or_default(config: Option<&DeclackConfig>) -> Config {
    config.map(|config| config.0.clone()).unwrap_or_default()
}

/// `output` is an integer because C can pass any value as an enum, which Rust must not hold.
pub(crate) fn controls(
    limit_db: f32,
    keep_background: bool,
    output: u32,
) -> Result<Controls, DeclackStatus> {
    let output = match output {
        n if n == DeclackOutput::Cleaned as u32 => Output::Cleaned,
        n if n == DeclackOutput::Removed as u32 => Output::Removed,
        n if n == DeclackOutput::Bypass as u32 => Output::Bypass,
        n => {
            let cause = format_args!("{n} is not a DeclackOutput");
            return Err(DeclackStatus::BadArgument.because(cause));
        }
    };
    Ok(Controls {
        limit_db,
        keep_background,
        output,
        ..Controls::default()
    })
}

/// The defaults: the default method, nothing taught, no limit. Never null.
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

/// `limit_db` is the most that anything is turned down: INFINITY for no limit, 0 to change nothing.
/// `keep_background` removes transients only. `output` is a DeclackOutput. The first two are checked
/// against the method when the configuration is used.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_set_controls(
    config: Option<&mut DeclackConfig>,
    limit_db: f32,
    keep_background: bool,
    output: u32,
) -> DeclackStatus {
    guarded(|| {
        required(config, "config")?.0.controls = controls(limit_db, keep_background, output)?;
        Ok(())
    })
}
