//! Opens the recordings that the user names, and says what to do about one that is refused.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, anyhow};
use declack_media::{Error, Format, Input, ReadOptions, is_on_disk};

use crate::failure::in_input;
use crate::stdio;

pub fn open(path: &Path, options: ReadOptions) -> Result<Input> {
    let refused = |cause: &str| in_input(path, anyhow!("{cause}"));
    if !stdio::is_dash(path) && path.is_dir() {
        return Err(refused("is a folder"));
    }
    let file = stdio::open(path).map_err(|error| in_input(path, error))?;
    if file.is_terminal() {
        return Err(refused("is a terminal; pipe audio in, or name a file"));
    }
    let name = (is_on_disk(&file) && !stdio::is_dash(path)).then_some(path);
    Input::open(file, name, options).map_err(|error| match error {
        _ if options.raw.is_none() && Format::of(path) == Some(Format::Raw) => {
            refused("has no header; describe its samples with --raw and --rate")
        }
        Error::Unsupported(cause) if name.is_none() => refused(&format!(
            "{cause}; pipe in WAV, or describe bare samples with --raw and --rate"
        )),
        error => explain(path, error),
    })
}

/// An input's error, with the option that gets past it.
pub fn explain(path: &Path, error: Error) -> anyhow::Error {
    let advice = match error {
        Error::Damaged(_) => " (--salvage uses what can be read)",
        Error::Profile => "; pass it with --profile",
        Error::SeveralTracks(_) => "; keep the input's format, or choose one with --track",
        _ => return in_input(path, error),
    };
    in_input(path, anyhow!("{error}{advice}"))
}
