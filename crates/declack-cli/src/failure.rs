//! What went wrong, and the exit status that tells a script so.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use declack_media::Error as MediaError;

use crate::stdio;

/// The documented exit statuses, other than 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Other = 1,
    Usage = 2,
    Input = 3,
    Output = 4,
    NoFfmpeg = 5,
    Lesson = 6,
}

#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
}

/// The reader of our output has gone away, as `head` does. That is no fault.
#[derive(Debug)]
pub struct ClosedPipe;

impl Status {
    pub fn of(error: &anyhow::Error) -> Self {
        error
            .downcast_ref::<Failure>()
            .map_or(Self::Other, |failure| failure.status)
    }

    pub fn because(self, message: impl Display) -> anyhow::Error {
        Failure {
            status: self,
            message: format!("{message:#}"),
        }
        .into()
    }
}

/// `cause`, blamed on a file that is read. A cause that has a status keeps it.
pub fn in_input(path: &Path, cause: impl Into<anyhow::Error>) -> anyhow::Error {
    let cause = cause.into();
    let status = match (Status::of(&cause), cause.downcast_ref()) {
        (_, Some(MediaError::NeedsFfmpeg(_))) => Status::NoFfmpeg,
        (Status::Other, _) => Status::Input,
        (status, _) => status,
    };
    status.because(format_args!("{}: {cause:#}", stdio::input_name(path)))
}

/// `cause`, blamed on a file that is written.
pub fn in_output(path: &Path, cause: impl Into<anyhow::Error>) -> anyhow::Error {
    let cause = cause.into();
    let failed_call = match cause.downcast_ref() {
        Some(MediaError::Io(error)) => Some(error),
        _ => cause.downcast_ref::<io::Error>(),
    };
    if failed_call.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ClosedPipe.into();
    }
    Status::Output.because(format_args!("{}: {cause:#}", stdio::output_name(path)))
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the output pipe was closed")
    }
}

impl std::error::Error for Failure {}
impl std::error::Error for ClosedPipe {}
