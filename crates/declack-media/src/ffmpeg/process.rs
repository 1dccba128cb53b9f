//! Runs ffmpeg and ffprobe.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use crate::error::{Error, Result};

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
        Err(Error::NeedsFfmpeg(format!(
            "{program} is not on the PATH; install ffmpeg (https://ffmpeg.org)"
        )))
    })
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(["-hide_banner", "-loglevel", "error"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    command
}

/// A name that ffmpeg cannot take for an option or a protocol.
pub fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Names an input, and keeps a playlist inside it from reaching the network.
pub fn input(path: &Path) -> [OsString; 4] {
    [
        "-protocol_whitelist".into(),
        "file".into(),
        "-i".into(),
        url(path),
    ]
}

/// A child process, which is ended if it is dropped.
pub struct Running {
    child: Child,
    /// A file, not a pipe, so that the child never waits for us to read it.
    log: File,
}

impl Running {
    /// Also returns the child's standard input and output.
    pub fn start(command: &mut Command) -> Result<(Self, ChildStdin, ChildStdout)> {
        let failed =
            |what: &'static str| move |error: io::Error| Error::Ffmpeg(format!("{what}: {error}"));
        let log = tempfile::tempfile()
            .map_err(failed("cannot make a temporary file for ffmpeg's messages"))?;
        let mut child = command
            .stderr(log.try_clone()?)
            .spawn()
            .map_err(failed("cannot run ffmpeg"))?;
        let (stdin, stdout) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .expect("`command` asks for both pipes");
        Ok((Self { child, log }, stdin, stdout))
    }

    /// Returns what the child logged, unless it failed. Much of that is harmless, so the caller judges.
    /// `ignored` names the decoders whose lines never count.
    pub fn wait(&mut self, ignored: &[String]) -> Result<Vec<String>> {
        let status = self.child.wait()?;
        self.log.rewind()?;
        let lines = BufReader::new((&self.log).take(LOG_BYTES))
            .split(b'\n')
            .map_while(io::Result::ok);
        let counts = |line: &String| {
            let source = line
                .strip_prefix('[')
                .and_then(|rest| rest.split_once(" @ "))
                .map(|(source, _)| source);
            !line.is_empty()
                && !line.starts_with(' ')
                && !ignored.iter().any(|name| source == Some(name))
        };
        let lines = lines
            .map(|line| String::from_utf8_lossy(&line).into_owned())
            .filter(counts);
        let complaints: Vec<_> = lines
            .map(|line| without_source(&line).replace(char::is_control, " "))
            .collect();
        match complaints.first() {
            _ if status.success() => Ok(complaints),
            Some(complaint) => Err(says(complaint)),
            None => Err(Error::Ffmpeg(format!("ffmpeg failed ({status})"))),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn says(complaint: &str) -> Error {
    Error::Ffmpeg(format!("ffmpeg says: {complaint}"))
}

/// All that a command writes to its standard output.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let (mut running, _, mut stdout) = Running::start(command)?;
    let mut bytes = Vec::new();
    stdout.read_to_end(&mut bytes)?;
    running.wait(&[]).map(|_| bytes)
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
