//! A lesson taken from a running session's microphone.

use std::fs::{self, File};
use std::io::Write;

use declack::{Lesson, Summary};

use crate::{Device, Error};

/// Ten seconds of typing are enough to learn a keyboard.
const SECONDS: usize = 10;

pub struct LiveLesson {
    lesson: Lesson,
    pub microphone: Device,
    samples_left: usize,
}

impl LiveLesson {
    pub fn begin(microphone: &Device) -> Result<Self, Error> {
        let mut lesson = Lesson::new();
        lesson.begin(microphone.rate, 1)?;
        Ok(Self {
            lesson,
            microphone: microphone.clone(),
            samples_left: SECONDS * microphone.rate as usize,
        })
    }

    pub fn push(&mut self, samples: &[f32]) -> Result<(), Error> {
        let samples = &samples[..samples.len().min(self.samples_left)];
        self.samples_left -= samples.len();
        Ok(self.lesson.push(samples)?)
    }

    pub fn seconds_left(&self) -> usize {
        self.samples_left.div_ceil(self.microphone.rate as usize)
    }

    /// Makes the result the default profile. The one before is kept as `previous.declack`, as a
    /// key is easily pressed by mistake.
    pub fn finish(self) -> Result<Summary, Error> {
        let profile = self.lesson.finish()?;
        let path = declack_profiles::default_path()?;
        let save = || {
            fs::create_dir_all(path.with_file_name(""))?;
            let unfinished = path.with_extension("new");
            let mut file = File::create(&unfinished)?;
            file.write_all(&profile.to_bytes())?;
            file.sync_data()?;
            if path.exists() {
                fs::copy(&path, path.with_file_name("previous.declack"))?;
            }
            fs::rename(unfinished, &path)
        };
        save().map_err(Error::in_file(&path))?;
        Ok(profile.summary())
    }
}
