//! Records a lesson from the microphone, for `declack learn --mic`.

use std::time::Instant;

use anyhow::Result;
use declack::Lesson;
use declack_live::audio::peak;
use declack_live::{Choice, Direction, Recorder, Rule};

use super::meter::{self, StatusLine};
use crate::console::say;

const COUNTDOWN_SECONDS: u32 = 3;

#[derive(clap::Args)]
pub struct MicArgs {
    /// Record the noise from the microphone for this long; 10 is enough
    #[arg(long, value_name = "SECONDS", conflicts_with_all = ["from", "to"])]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    mic: Option<u16>,

    /// The microphone for --mic: its name, or part of it [default: the system's]
    #[arg(long, value_name = "DEVICE", requires = "mic")]
    input: Option<String>,
}

impl MicArgs {
    /// With `--mic`, prompts, counts down and records. Returns the microphone's name.
    pub fn teach(&self, lesson: &mut Lesson) -> Result<Option<String>> {
        let Some(seconds) = self.mic else {
            return Ok(None);
        };
        let mut host = declack_live::connect()?;
        let mut choice = Choice::load(Rule::new(self.input.as_deref(), Rule::Usual));
        let device = choice.update(&host.devices(Direction::Input)?, Instant::now())?;
        lesson.begin(device.rate, 1)?;
        // It opens first, so that its faults show at once and its first pop is not learned.
        let mut microphone = Recorder::open(&*host, &device)?;
        say(format_args!(
            "Recording {seconds} s from {:?}. Type or knock as you usually do, and do not speak.",
            device.description
        ));
        let rate = device.rate as usize;
        for count in (1..=COUNTDOWN_SECONDS).rev() {
            say(format_args!("{count}..."));
            let mut left = rate;
            while left > 0 {
                left -= microphone.read(left)?.len();
            }
        }
        say("Go.");
        let mut status = StatusLine::new();
        let mut left = usize::from(seconds) * rate;
        while left > 0 {
            let block = microphone.read(left)?;
            lesson.push(&block)?;
            left -= block.len();
            status.show(format!(
                "{}  {} s left",
                meter::level(peak(&block)),
                left.div_ceil(rate)
            ));
        }
        drop(status);
        say("Done.");
        Ok(Some(device.description))
    }
}
