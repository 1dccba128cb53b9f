//! `-` as a file name, and the standard streams as plain, unbuffered files.

use std::fs::{File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::fd::AsFd as Borrowed;
#[cfg(windows)]
use std::os::windows::io::AsHandle as Borrowed;
use std::path::Path;

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn input_name(path: &Path) -> String {
    name(path, "standard input")
}

pub fn output_name(path: &Path) -> String {
    name(path, "standard output")
}

fn name(path: &Path, dash: &str) -> String {
    if is_dash(path) {
        return dash.to_owned();
    }
    // A file's name must not be able to steer the terminal or start a new line.
    path.to_string_lossy().replace(char::is_control, "\u{fffd}")
}

pub fn as_file(stream: impl Borrowed) -> io::Result<File> {
    #[cfg(unix)]
    let borrowed = stream.as_fd();
    #[cfg(windows)]
    let borrowed = stream.as_handle();
    borrowed.try_clone_to_owned().map(File::from)
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<File> {
    if is_dash(path) {
        as_file(io::stdin())
    } else {
        File::open(path)
    }
}

/// What the file system says of an input, unless that is a pipe.
pub fn metadata(path: &Path) -> Option<Metadata> {
    let about = if is_dash(path) {
        as_file(io::stdin()).and_then(|file| file.metadata())
    } else {
        path.metadata()
    };
    about.ok().filter(Metadata::is_file)
}
