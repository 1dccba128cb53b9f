//! What a batch knows of its earlier runs, so that it skips only finished work and replaces only
//! its own.
//!
//! Each output folder has a hidden file with a line of JSON for each output: which contents it was
//! made from, with which options, and what it held when it was finished. The last line counts.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::plan::Job;
use crate::failure::{in_input, in_output};
use crate::pending::OWN_FILES;

/// A file's contents, in short.
#[derive(Clone)]
pub struct Stamp {
    bytes: u64,
    checksum: u64,
    /// If the file system still says this of the file, it need not be read to know it again.
    signature: String,
}

struct Entry {
    input: Stamp,
    options: u64,
    output: Stamp,
    salvaged: bool,
}

pub struct Ledger(HashMap<PathBuf, Entry>);

pub enum Verdict {
    Done,
    /// Any outputs that exist are earlier results of this same recording, or empty.
    Clean {
        may_replace: bool,
    },
}

fn signature(about: &Metadata) -> String {
    // A recorder without a clock gives each recording the same time, so the time alone is not enough.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (about.dev(), about.ino(), about.ctime(), about.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = about.created().ok();
    let modified = about
        .modified()
        .ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{:?} {identity:?}", modified.unwrap_or_default())
}

/// Of a file's first `bytes`.
fn checksum(path: &Path, bytes: u64) -> io::Result<u64> {
    let (mut file, mut hasher) = (File::open(path)?.take(bytes), crc32fast::Hasher::new());
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().into()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

impl Stamp {
    /// `None` for a pipe, which cannot be read twice.
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        let Some(about) = Some(fs::metadata(path)?).filter(Metadata::is_file) else {
            return Ok(None);
        };
        Ok(Some(Self {
            bytes: about.len(),
            checksum: checksum(path, about.len())?,
            signature: signature(&about),
        }))
    }

    /// Whether the file starts with these contents, as one does whose copying has since finished.
    fn starts(&self, path: &Path) -> bool {
        let is_untouched =
            |about: &Metadata| about.len() == self.bytes && signature(about) == self.signature;
        fs::metadata(path).is_ok_and(|about| {
            let has_checksum =
                || checksum(path, self.bytes).is_ok_and(|checksum| checksum == self.checksum);
            about.is_file() && about.len() >= self.bytes && (is_untouched(&about) || has_checksum())
        })
    }

    fn has_size_of(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|about| about.len() == self.bytes)
    }

    fn to_json(&self) -> Value {
        json!([self.bytes, self.checksum, self.signature])
    }

    fn from_json(value: &Value) -> Option<Self> {
        Some(Self {
            bytes: value[0].as_u64()?,
            checksum: value[1].as_u64()?,
            signature: value[2].as_str()?.to_owned(),
        })
    }
}

fn ledger_beside(output: &Path) -> PathBuf {
    output.with_file_name(format!("{OWN_FILES}done"))
}

/// A file's name in ASCII, whatever bytes it has.
fn name_of(output: &Path) -> String {
    output
        .file_name()
        .unwrap_or_default()
        .as_encoded_bytes()
        .escape_ascii()
        .to_string()
}

impl Ledger {
    /// A line that cannot be read leaves its output unknown, which is safe.
    pub fn read(jobs: &[Job]) -> Self {
        let mut folders = HashMap::<_, HashMap<_, _>>::new();
        for output in jobs.iter().flat_map(Job::outputs) {
            folders
                .entry(ledger_beside(output))
                .or_default()
                .insert(name_of(output), output);
        }
        let mut entries = HashMap::new();
        for (ledger, outputs) in folders {
            let parse = |line: &[u8]| {
                let line: Value = serde_json::from_slice(line).ok()?;
                let entry = Entry {
                    input: Stamp::from_json(&line["input"])?,
                    options: line["options"].as_u64()?,
                    output: Stamp::from_json(&line["output"])?,
                    salvaged: line["salvaged"].as_bool()?,
                };
                Some((outputs.get(line["name"].as_str()?)?.to_path_buf(), entry))
            };
            entries.extend(
                fs::read(ledger)
                    .unwrap_or_default()
                    .split(|&byte| byte == b'\n')
                    .filter_map(parse),
            );
        }
        Self(entries)
    }

    /// Fails if an output exists that is not known to be this input's.
    pub fn judge(&self, job: &Job, options: u32) -> Result<Verdict> {
        let (mut is_done, mut may_replace) = (true, false);
        for output in job.outputs() {
            let Ok(about) = fs::metadata(output) else {
                is_done = false;
                continue;
            };
            may_replace = true;
            let entry = self
                .0
                .get(output)
                .filter(|entry| entry.output.has_size_of(output) && entry.output.starts(output));
            match entry {
                Some(entry) if entry.input.starts(&job.input) => {
                    is_done &= entry.options == u64::from(options)
                        && !entry.salvaged
                        && entry.input.has_size_of(&job.input);
                }
                _ if about.len() == 0 => is_done = false,
                _ => {
                    fs::metadata(&job.input).map_err(|error| in_input(&job.input, error))?;
                    let cause = match entry {
                        Some(_) => "was made from another recording, or this one has changed since",
                        None => "already exists, and is not known to be this recording's result",
                    };
                    return Err(in_output(
                        output,
                        anyhow!("{cause}; choose another folder, or add --force to replace it"),
                    ));
                }
            }
        }
        Ok(if is_done {
            Verdict::Done
        } else {
            Verdict::Clean { may_replace }
        })
    }
}

/// Notes a job's finished outputs. `input` was taken before the work began.
pub fn record(job: &Job, input: &Stamp, options: u32, salvaged: bool) -> io::Result<()> {
    for output in job.outputs() {
        let Some(stamp) = Stamp::of(output)? else {
            continue;
        };
        let line = json!({
            "name": name_of(output),
            "input": input.to_json(),
            "options": options,
            "output": stamp.to_json(),
            "salvaged": salvaged,
        });
        // One write for each line, so that threads and other runs do not mix theirs.
        let mut ledger = File::options()
            .append(true)
            .create(true)
            .open(ledger_beside(output))?;
        ledger.write_all(format!("{line}\n").as_bytes())?;
    }
    Ok(())
}
