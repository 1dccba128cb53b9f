//! The controls, set in a configuration or in a running stream.

use declack::{Controls, Link, Output};

use crate::pointer::required;
use crate::status::guarded;
use crate::{DeclackConfig, DeclackStatus, DeclackStream};

/// What comes out.
#[repr(C)]
pub enum DeclackOutput {
    Cleaned = 0,
    /// What was taken out: the input minus the cleaned signal.
    Removed = 1,
    /// The input, with the stream's delay.
    Bypass = 2,
}

/// Whether channels are cleaned together, so that what is left of the noise holds still.
#[repr(C)]
pub enum DeclackLink {
    /// Together while they hear one scene, and apart while they hear different things.
    Auto = 0,
    Together = 1,
    Apart = 2,
}

type Edited = Result<(), DeclackStatus>;

/// C can pass any integer as an enum, which Rust must not hold. `values` are in the enum's order.
fn variant<T: Copy>(number: u32, values: [T; 3], name: &str) -> Result<T, DeclackStatus> {
    let refuse = || DeclackStatus::BadArgument.because(format_args!("{number} is not a {name}"));
    values.get(number as usize).copied().ok_or_else(refuse)
}

fn set_main(controls: &mut Controls, limit_db: f32, keep_background: bool, output: u32) -> Edited {
    let outputs = [Output::Cleaned, Output::Removed, Output::Bypass];
    controls.output = variant(output, outputs, "DeclackOutput")?;
    (controls.limit_db, controls.keep_background) = (limit_db, keep_background);
    Ok(())
}

fn set_link(controls: &mut Controls, link: u32) -> Edited {
    let links = [Link::Auto, Link::Together, Link::Apart];
    controls.link = variant(link, links, "DeclackLink")?;
    Ok(())
}

fn set<T>(control: &mut T, value: T) -> Edited {
    *control = value;
    Ok(())
}

fn edit_config(
    config: Option<&mut DeclackConfig>,
    edit: impl FnOnce(&mut Controls) -> Edited,
) -> DeclackStatus {
    guarded(|| edit(&mut required(config, "config")?.0.controls))
}

fn edit_stream(
    stream: Option<&mut DeclackStream>,
    edit: impl FnOnce(&mut Controls) -> Edited,
) -> DeclackStatus {
    guarded(|| {
        let stream = &mut required(stream, "stream")?.0;
        let mut controls = stream.controls();
        edit(&mut controls)?;
        Ok(stream.set_controls(controls)?)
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
    edit_config(config, |it| set_main(it, limit_db, keep_background, output))
}

/// The method "studio" keeps music unless this is set.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_set_remove_music(
    config: Option<&mut DeclackConfig>,
    remove_music: bool,
) -> DeclackStatus {
    edit_config(config, |it| set(&mut it.remove_music, remove_music))
}

/// How readily a sound is taken for a hit: from 0 to 1, and 0.5 by default. It is checked when the
/// configuration is used.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_set_sensitivity(
    config: Option<&mut DeclackConfig>,
    sensitivity: f32,
) -> DeclackStatus {
    edit_config(config, |it| set(&mut it.sensitivity, sensitivity))
}

/// `link` is a DeclackLink.
#[unsafe(no_mangle)]
pub extern "C" fn declack_config_set_link(
    config: Option<&mut DeclackConfig>,
    link: u32,
) -> DeclackStatus {
    edit_config(config, |it| set_link(it, link))
}

/// This and the next three change a running stream's controls, without a click. Their arguments are
/// those of the `declack_config_` functions above.
#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_set_controls(
    stream: Option<&mut DeclackStream>,
    limit_db: f32,
    keep_background: bool,
    output: u32,
) -> DeclackStatus {
    edit_stream(stream, |it| set_main(it, limit_db, keep_background, output))
}

#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_set_remove_music(
    stream: Option<&mut DeclackStream>,
    remove_music: bool,
) -> DeclackStatus {
    edit_stream(stream, |it| set(&mut it.remove_music, remove_music))
}

#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_set_sensitivity(
    stream: Option<&mut DeclackStream>,
    sensitivity: f32,
) -> DeclackStatus {
    edit_stream(stream, |it| set(&mut it.sensitivity, sensitivity))
}

#[unsafe(no_mangle)]
pub extern "C" fn declack_stream_set_link(
    stream: Option<&mut DeclackStream>,
    link: u32,
) -> DeclackStatus {
    edit_stream(stream, |it| set_link(it, link))
}
