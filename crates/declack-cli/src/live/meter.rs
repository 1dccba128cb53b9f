//! The status line: redrawn in place on a terminal, and printed now and then into a log.

use std::fmt::Display;
use std::time::{Duration, Instant};

use declack_live::audio::peak;
use declack_live::{Reading, Status};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::say;

/// The level at which a bar is empty, in dB below full scale.
const FLOOR_DB: f32 = -60.0;
const BAR_WIDTH: usize = 10;
/// The wait for a log's first line. Each wait is twice the last, so a long run logs little.
const FIRST_LOG_WAIT: Duration = Duration::from_secs(1);

pub struct StatusLine {
    terminal: ProgressBar,
    start: Instant,
    next_log: Duration,
}

impl StatusLine {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        Self {
            terminal: ProgressBar::no_length().with_style(style),
            start: Instant::now(),
            next_log: FIRST_LOG_WAIT,
        }
    }

    /// Prints a line that stays, above the meter.
    pub fn say(&self, line: impl Display) {
        self.terminal.suspend(|| say(line));
    }

    pub fn show(&mut self, line: String) {
        if !self.terminal.is_hidden() {
            self.terminal.set_message(line);
        } else if self.start.elapsed() >= self.next_log {
            self.next_log = 2 * self.start.elapsed();
            say(line);
        }
    }
}

pub fn level(peak: f32) -> String {
    let db = (20.0 * peak.log10()).clamp(-99.0, 0.0);
    let lit = ((1.0 - db / FLOOR_DB) * BAR_WIDTH as f32).ceil() as usize;
    format!("[{:.<BAR_WIDTH$}] {db:3.0} dB", "#".repeat(lit))
}

/// The meter, with a star if a hit is being removed just now.
pub fn levels(reading: &Reading, status: &Status, lesson_seconds_left: Option<usize>) -> String {
    let input = level(peak(&reading.input));
    if let Some(seconds) = lesson_seconds_left {
        return format!("in {input}  Type or knock, and do not speak: {seconds} s left");
    }
    let switches = [
        (status.bypass, "BYPASS  "),
        (status.listen_to_removed, "REMOVED  "),
        (status.settings.keep_background, "KEEP  "),
    ];
    format!(
        "{}in {input}  out {} {} hits {}  latency {} ms",
        String::from_iter(switches.map(|(is_on, label)| if is_on { label } else { "" })),
        level(reading.output_peak),
        if reading.hits > 0 { '*' } else { ' ' },
        status.hits,
        reading.latency.as_millis(),
    )
}
