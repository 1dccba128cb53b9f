//! A progress bar with the time left, shown on a terminal only.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use declack_media::Input;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{clock, console};

/// Steps of the bar for each unit of work.
const STEPS: u64 = 10_000;

pub struct Progress {
    bar: Option<ProgressBar>,
}

/// One file's part of the bar. Dropping it counts the file as done.
pub struct Share<'a> {
    bar: Option<&'a ProgressBar>,
    steps: u64,
    done: u64,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .expect("the template is valid")
        .progress_chars("=> ")
}

impl Progress {
    pub fn new(work: u64, wanted: bool) -> Self {
        let bar = (wanted && io::stderr().is_terminal()).then(|| {
            ProgressBar::new(work.saturating_mul(STEPS))
                .with_style(style("[{wide_bar}] {percent:>3}%, {eta} left"))
                .with_finish(ProgressFinish::AndClear)
        });
        Self { bar }
    }

    pub fn share(&self, work: u64) -> Share<'_> {
        Share {
            bar: self.bar.as_ref(),
            steps: work.saturating_mul(STEPS),
            done: 0,
        }
    }

    /// Prints a line without tearing the bar.
    pub fn say(&self, line: impl Display) {
        match &self.bar {
            Some(bar) => bar.suspend(|| console::say(line)),
            None => console::say(line),
        }
    }
}

impl Share<'_> {
    pub fn reach(&mut self, input: &Input) {
        let Some(bar) = self.bar else { return };
        if let Some(frames) = input.likely_frames() {
            let done =
                ((input.frames_read() as f64 / frames as f64).min(1.0) * self.steps as f64) as u64;
            bar.inc(done - std::mem::replace(&mut self.done, done));
        } else if bar.length() == Some(self.steps) {
            // A pipe of unknown length is all the work there is, so there is no time left to show.
            if bar.message().is_empty() {
                bar.set_style(style("{msg} done"));
            }
            bar.set_message(clock::position(input.seconds_read(), 0));
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        if let Some(bar) = self.bar {
            bar.inc(self.steps - self.done);
        }
    }
}
