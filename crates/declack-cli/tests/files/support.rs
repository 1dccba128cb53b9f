//! A scratch folder to run programs in, and plain WAV files.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const DECLACK: &str = env!("CARGO_BIN_EXE_declack");

/// Runs the engine and changes nothing, so that the output shows what was read.
pub const UNCHANGED: &str = "--method omlsa --limit 0";

pub struct Scratch(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../samples")
        .join(name)
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With talk.flac, keyboard.flac and speech.flac in it.
    pub fn with_samples() -> Self {
        let scratch = Self::new();
        for name in ["talk.flac", "keyboard.flac", "speech.flac"] {
            fs::copy(sample(name), scratch.path(name)).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Every file under a folder, in order: hidden ones too, but not a batch's ledgers.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let files = entries
            .filter(|entry| !entry.file_type().is_dir() && entry.file_name() != ".declack-done");
        files
            .map(|entry| {
                entry
                    .path()
                    .strip_prefix(&root)
                    .unwrap()
                    .to_string_lossy()
                    .replace('\\', "/")
            })
            .collect()
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command
            .env("XDG_CONFIG_HOME", self.path("config"))
            .env("HOME", self.0.path());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn declack(&self, arguments: &str) -> Run {
        self.command(DECLACK, arguments).output().unwrap().into()
    }

    pub fn without_ffmpeg(&self, arguments: &str) -> Run {
        self.command(DECLACK, arguments)
            .env("PATH", "")
            .output()
            .unwrap()
            .into()
    }

    pub fn piped(&self, arguments: &str, input: &[u8]) -> Run {
        let mut child = self
            .command(DECLACK, arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // In pieces that split samples and frames.
            scope.spawn(move || {
                input
                    .chunks(1001)
                    .try_for_each(|piece| stdin.write_all(piece))
            });
            child.wait_with_output().unwrap().into()
        })
    }

    fn tool(&self, program: &str, arguments: &str) -> Vec<u8> {
        let output = self
            .command(program, &format!("-v error {arguments}"))
            .output();
        Run::from(output.expect("these tests need ffmpeg on the PATH"))
            .ok()
            .stdout
    }

    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.tool("ffmpeg", &format!("-y {arguments}"))
    }

    pub fn ffprobe(&self, arguments: &str) -> Value {
        serde_json::from_slice(&self.tool("ffprobe", &format!("-of json {arguments}"))).unwrap()
    }

    /// The first audio track's samples, as ffmpeg decodes them.
    pub fn decoded(&self, name: &str) -> Vec<f32> {
        floats(&self.ffmpeg(&format!("-i {name} -map 0:a:0 -f f32le -")))
    }

    /// The samples of a file as declack reads it, with ffmpeg if need be.
    pub fn heard(&self, name: &str) -> Vec<f32> {
        floats(
            &self
                .declack(&format!(
                    "clean {name} -o - --format raw --sample-format f32 {UNCHANGED}"
                ))
                .ok()
                .stdout,
        )
    }

    /// One field of each stream.
    pub fn streams(&self, name: &str, field: &str) -> Vec<String> {
        let found = self.ffprobe(&format!("-show_streams {name}"));
        let text = |stream: &Value| stream[field].to_string().replace('"', "");
        found["streams"]
            .as_array()
            .unwrap()
            .iter()
            .map(text)
            .collect()
    }

    /// The samples of a file that declack reads itself.
    pub fn samples(&self, name: &str) -> Vec<f32> {
        floats(
            &self
                .without_ffmpeg(&format!(
                    "clean {name} -o - --format raw --sample-format f32 {UNCHANGED}"
                ))
                .ok()
                .stdout,
        )
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: output.stdout,
            stderr,
        }
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self.says(words)
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(
                self.stderr.contains(word),
                "no \"{word}\" in: {}",
                self.stderr
            );
        }
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&sample| f32::from_le_bytes(sample))
        .collect()
}

pub fn noise(bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(bytes as u64).fill(&mut noise);
    noise
}

/// How far `actual` is from `wanted`, in decibels below it.
pub fn snr_db(wanted: &[f32], actual: &[f32]) -> f64 {
    let energy: f64 = wanted.iter().map(|&sample| f64::from(sample).powi(2)).sum();
    let error: f64 = wanted
        .iter()
        .zip(actual)
        .map(|(a, b)| f64::from(a - b).powi(2))
        .sum();
    10.0 * (energy / error).log10()
}

pub fn chunk(id: &str, body: &[u8]) -> Vec<u8> {
    [
        id.as_bytes(),
        &(body.len() as u32).to_le_bytes(),
        body,
        &vec![0; body.len() % 2],
    ]
    .concat()
}

pub fn riff(chunks: &[&[u8]]) -> Vec<u8> {
    chunk("RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

pub fn format_chunk(tag: u16, channels: u16, rate: u32, bits: u16) -> Vec<u8> {
    let frame = channels.wrapping_mul(bits / 8);
    let short = [tag, channels, frame, bits].map(u16::to_le_bytes);
    let long = [rate, rate.wrapping_mul(frame.into())].map(u32::to_le_bytes);
    chunk(
        "fmt ",
        &[
            short[..2].as_flattened(),
            long.as_flattened(),
            short[2..].as_flattened(),
        ]
        .concat(),
    )
}

/// Mono, 16 bits, 16 kHz, with a header of 44 bytes.
pub fn plain_wav(audio: &[u8]) -> Vec<u8> {
    riff(&[&format_chunk(1, 1, 16_000, 16), &chunk("data", audio)])
}

/// The body of a WAV file's chunk.
pub fn find_chunk<'a>(wav: &'a [u8], id: &str) -> &'a [u8] {
    let mut rest = &wav[12..];
    loop {
        let size = u32::from_le_bytes(rest[4..8].try_into().unwrap()) as usize;
        if rest.starts_with(id.as_bytes()) {
            return &rest[8..rest.len().min(8 + size)];
        }
        rest = &rest[8 + size + size % 2..];
    }
}

/// Makes each file from the same 2.3 s of talk, all in one run of ffmpeg.
pub fn encode(scratch: &Scratch, files: &[(&str, &str)]) {
    let outputs: String = files
        .iter()
        .map(|(name, options)| format!(" {options} {name}"))
        .collect();
    scratch.ffmpeg(&format!("-t 2.3217 -i talk.flac {outputs}"));
}

/// A small moving picture of three seconds, as an input for ffmpeg.
pub const PICTURE: &str = "-f lavfi -i testsrc=s=32x32:r=10:d=3";

/// Two seconds at 16 kHz, silent but for a click after one.
pub fn click_track(scratch: &Scratch) {
    let mut audio = vec![0; 2 * 32_000];
    audio[2 * 16_000 + 1] = 0x70;
    scratch.write("click.wav", plain_wav(&audio));
}

#[track_caller]
pub fn assert_near(actual: f64, wanted: f64, allowed: f64, what: &str) {
    assert!(
        (actual - wanted).abs() <= allowed,
        "{what}: {actual}, not {wanted}"
    );
}
