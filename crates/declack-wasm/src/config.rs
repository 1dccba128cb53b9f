//! Setting up what the next stream or cleaner is made with.

use declack::{Link, Output, Profile};

use crate::exchange::call;

/// In the order of `OUTPUTS` in `options.ts`.
const OUTPUTS: [Output; 3] = [Output::Cleaned, Output::Removed, Output::Bypass];

/// Takes the method's name from the bytes, and forgets the profiles.
#[unsafe(no_mangle)]
extern "C" fn config_begin() -> isize {
    call(|it| {
        it.config.method = str::from_utf8(&it.bytes)?.parse()?;
        it.config.profiles.clear();
        Ok(0)
    })
}

/// Adds the profile in the bytes.
#[unsafe(no_mangle)]
extern "C" fn config_add_profile() -> isize {
    call(|it| {
        it.config.profiles.push(Profile::from_bytes(&it.bytes)?);
        Ok(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn config_controls(
    limit_db: f32,
    keep_background: bool,
    remove_music: bool,
    sensitivity: f32,
    link: usize,
    output: usize,
) -> isize {
    call(|it| {
        let controls = &mut it.config.controls;
        controls.limit_db = limit_db;
        controls.keep_background = keep_background;
        controls.remove_music = remove_music;
        controls.sensitivity = sensitivity;
        controls.link = *Link::ALL.get(link).ok_or("there is no such link")?;
        controls.output = *OUTPUTS.get(output).ok_or("there is no such output")?;
        Ok(0)
    })
}
