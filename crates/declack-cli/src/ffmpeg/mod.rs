//! The user's ffmpeg, for video, lossy output and rare formats. It gets arguments, never a shell.

mod codec;
mod decode;
mod mux;
mod probe;

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};

use crate::failure::Status;
pub use decode::decode;
pub use mux::Muxer;
pub use probe::Media;

/// Only the start of a log is read, in bytes: the first complaint is the cause of the rest.
const LOG_BYTES: u64 = 1 << 20;

/// Fails, saying what to install, unless both programs are on the PATH.
pub fn require() -> Result<()> {
    static MISSING: LazyLock<Option<&str>> = LazyLock::new(|| {
        ["ffmpeg", "ffprobe"]
            .into_iter()
            .find(|program| which::which(program).is_err())
    });
    MISSING.map_or(Ok(()), |program| {
        Err(Status::NoFfmpeg.because(format_args!(
            "{program} is not on the PATH; install ffmpeg (https://ffmpeg.org)"
        )))
    })
}

fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(["-hide_banner", "-loglevel", "error"])
        .stdin(Stdio::null())
        .stdout(Stdio::null());
    command
}

/// A name that ffmpeg cannot take for an option or a protocol.
fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Names an input, and keeps a playlist inside it from reaching the network.
fn input(path: &Path) -> [OsString; 4] {
    [
        "-protocol_whitelist".into(),
        "file".into(),
        "-i".into(),
        url(path),
    ]
}

/// A child process, which is ended if it is dropped.
struct Running {
    child: Child,
    /// A file, not a pipe, so that the child never waits for us to read it.
    log: File,
    /// How log lines start that do not concern us.
    harmless: Vec<String>,
}

impl Running {
    fn start(command: &mut Command, media: Option<&Media>) -> Result<Self> {
        let log =
            tempfile::tempfile().context("cannot make a temporary file for ffmpeg's messages")?;
        let child = command
            .stderr(log.try_clone()?)
            .spawn()
            .context("cannot run ffmpeg")?;
        // ffmpeg decodes a few pictures as it opens a file, and grumbles if that starts between key frames.
        let pictures = media.into_iter().flat_map(Media::video_codecs);
        let harmless = pictures
            .chain(["NULL"])
            .map(|codec| format!("[{codec} @"))
            .chain([" ".to_owned()])
            .collect();
        Ok(Self {
            child,
            log,
            harmless,
        })
    }

    /// ffmpeg exits with 0 after some errors, a full disk among them, so its log counts too.
    fn wait(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        self.log.rewind()?;
        let lines = BufReader::new((&self.log).take(LOG_BYTES))
            .split(b'\n')
            .map_while(Result::ok);
        let complaint = lines
            .map(|line| String::from_utf8_lossy(&line).into_owned())
            .find(|line| {
                !line.is_empty() && !self.harmless.iter().any(|start| line.starts_with(start))
            });
        match complaint {
            Some(line) => bail!("ffmpeg says: {}", without_source(&line)),
            None if !status.success() => bail!("ffmpeg failed ({status})"),
            None => Ok(()),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A log line without its `[mov @ 0x55d0]` or `file:name:`.
fn without_source(line: &str) -> &str {
    let rest = match line.as_bytes() {
        [b'[', ..] => line.split_once("] "),
        _ if line.starts_with("file:") => line.rsplit_once(": "),
        _ => None,
    };
    rest.map_or(line, |(_, rest)| rest).trim()
}
