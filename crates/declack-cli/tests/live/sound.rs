//! What is played into the room, and what is heard of it.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::desktop::{Desktop, Process, wait_until};

const RATE: usize = 16_000;
/// Seconds of the test sound's cycle: speech in the first half, and noise all through.
const CYCLE: usize = 4;
/// The level of [`play_hiss`].
pub const HISS_DB: f32 = -30.0;

/// Keystrokes over a fan's hiss.
pub fn noise(keys_per_second: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |at: usize| {
        let since_hit = (at % (RATE / keys_per_second)) as f32 / RATE as f32;
        (0.01 + 0.2 * (-since_hit / 0.005).exp()) * (2.0 * random.f32() - 1.0)
    };
    (0..CYCLE * RATE).map(sample).collect()
}

pub fn play(desktop: &Desktop, cycle: &[f32]) -> Process {
    desktop.write("sound.f32", bytemuck::cast_slice(&cycle.repeat(60)));
    desktop.start("pacat --device=room --format=float32ne --rate=16000 --channels=1 sound.f32")
}

pub fn play_noisy_speech(desktop: &Desktop) -> Process {
    desktop.write(
        "words.txt",
        "Shall we all meet on Monday morning, around nine, in the long room?",
    );
    desktop.run("espeak-ng -f words.txt -w words.wav");
    desktop.run("sox words.wav -r 16000 words.f32 gain -n -6 trim 0 2");
    let mut sound = noise(1);
    let speech = fs::read(desktop.path("words.f32")).unwrap();
    for (sample, bytes) in sound.iter_mut().zip(speech.as_chunks().0) {
        *sample += f32::from_ne_bytes(*bytes);
    }
    play(desktop, &sound)
}

/// The levels of the speech and of the noise at `source`, in dB.
fn levels(desktop: &Desktop, source: &str) -> [f32; 2] {
    /// Seconds in which the stream starts and the engine finds the noise.
    const SETTLING: usize = 2;
    let recording = desktop.record(source, 1, SETTLING + 2 * CYCLE);
    // A busy machine leaves gaps of digital silence, which must not pass for removed noise.
    let pieces = recording[SETTLING * RATE..].chunks(RATE / 200);
    let sound = pieces.filter(|piece| piece.iter().any(|&sample| sample != 0.0));
    let powers: Vec<f32> = sound
        .map(|piece| piece.iter().map(|x| x * x).sum())
        .collect();
    assert!(powers.len() >= CYCLE * 200, "{source} was mostly silent");

    // Of whole cycles, the quieter frames are noise and the loudest are speech.
    let mut levels: Vec<f32> = (powers.chunks_exact(32))
        .map(|frame| 10.0 * frame.iter().sum::<f32>().log10())
        .collect();
    levels.sort_by(f32::total_cmp);
    [levels[levels.len() * 85 / 100], levels[levels.len() / 4]]
}

/// How many dB louder than at the microphone the speech and the noise are at `source`.
fn gains(desktop: &Desktop, source: &str) -> [f32; 2] {
    std::thread::scope(|scope| {
        let before = scope.spawn(|| levels(desktop, "room.monitor"));
        let (after, before) = (levels(desktop, source), before.join().unwrap());
        [after[0] - before[0], after[1] - before[1]]
    })
}

#[track_caller]
pub fn assert_cleaned(desktop: &Desktop, source: &str) {
    let [speech, noise] = gains(desktop, source);
    assert!(
        speech.abs() < 4.0 && noise < -10.0,
        "speech {speech} dB, noise {noise} dB"
    );
}

#[track_caller]
pub fn assert_unchanged(desktop: &Desktop, source: &str) {
    let [speech, noise] = gains(desktop, source);
    assert!(
        speech.abs() < 3.0 && noise.abs() < 3.0,
        "speech {speech} dB, noise {noise} dB"
    );
}

/// Steady noise, which is turned down by just as much as `--limit` allows.
pub fn play_hiss(desktop: &Desktop) -> Process {
    let mut random = fastrand::Rng::with_seed(2);
    let white: Vec<f32> = (0..CYCLE * RATE + 3)
        .map(|_| 2.0 * random.f32() - 1.0)
        .collect();
    // Smoothed, it loses little in the servers' resamplers.
    let scale = 10f32.powf(HISS_DB / 20.0) * 0.75f32.sqrt();
    let hiss = white
        .windows(4)
        .map(|four| scale * four.iter().sum::<f32>());
    play(desktop, &Vec::from_iter(hiss))
}

/// An application that records from the virtual microphone until it is dropped.
pub struct Call {
    pub process: Process,
    path: PathBuf,
}

impl Call {
    /// Samples in which a level is measured.
    const FRAME: usize = RATE / 10;

    pub fn start(desktop: &Desktop) -> Self {
        let path = desktop.path("call.f32");
        let mut command = desktop.command(
            "parec --client-name=call --device=declack --format=float32ne --rate=16000 \
             --channels=1 --latency-msec=30",
        );
        let process = Process::start(command.stdout(File::create(&path).unwrap()));
        Self { process, path }
    }

    /// In dB, for each frame so far.
    fn levels(&self) -> Vec<f32> {
        let level = |frame: &[u8]| {
            let samples = frame.as_chunks().0.iter().copied().map(f32::from_ne_bytes);
            10.0 * (samples.map(|x| x * x).sum::<f32>() / Self::FRAME as f32).log10()
        };
        let bytes = fs::read(&self.path).unwrap();
        bytes.chunks_exact(4 * Self::FRAME).map(level).collect()
    }

    pub fn loudest(&self) -> f32 {
        self.levels().into_iter().fold(f32::MIN, f32::max)
    }

    /// Waits for five frames in a row, from now on, whose level `fits`.
    #[track_caller]
    fn wait_for(&mut self, what: &str, fits: impl Fn(f32) -> bool) {
        let start = self.levels().len();
        wait_until(what, || {
            (self.levels()[start..].windows(5)).any(|run| run.iter().all(|&level| fits(level)))
        });
    }

    #[track_caller]
    pub fn wait_for_level(&mut self, db: f32) {
        self.wait_for(&format!("{db} dB"), |level| (level - db).abs() < 2.0);
    }

    #[track_caller]
    pub fn wait_for_silence(&mut self) {
        self.wait_for("silence", |level| level < -120.0);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let mut levels = Vec::from_iter(self.levels().iter().map(|db| db.round()));
            levels.dedup_by(|a, b| a == b || (*a - *b).abs() < 2.0);
            eprintln!("The call heard these levels: {levels:?}");
        }
    }
}
