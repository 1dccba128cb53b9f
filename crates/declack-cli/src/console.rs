//! What declack prints: results on standard output, and all else on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;

use crate::failure::in_output;
use crate::stdio;

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes a command's result to standard output.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout();
    out.write_all(text.as_ref())
        .and_then(|()| out.flush())
        .map_err(|error| in_output(Path::new("-"), error))
}

/// Prints a result's line, on standard error if an output file has taken standard output.
pub fn print_beside(line: impl Display, stdout_is_taken: bool) -> Result<()> {
    if stdout_is_taken {
        say(line);
        return Ok(());
    }
    print(format!("{line}\n"))
}

/// The line for something odd about an input that was used all the same.
pub fn warning(input: &Path, text: &str) -> String {
    format!("declack: warning: {}: {text}", stdio::input_name(input))
}

/// `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
