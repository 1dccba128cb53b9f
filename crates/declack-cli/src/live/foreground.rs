//! A service in a terminal, with its meter and its keys.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::Result;
use declack_live::control::{Request, Switch};
use declack_live::{Error, Service, Status};

use super::keys::Keys;
use super::meter::{self, StatusLine};
use crate::clock;
use crate::console::say;
use crate::interrupt::stop_flag;

const KEYS: &str = "Keys: b bypass, k keep background, r hear what is removed, l lesson, q quit.";
const ESCAPE: char = '\x1b';
/// Users type here to try declack, and in a lesson. Keys do nothing until that has paused this long.
const PAUSE: Duration = Duration::from_secs(2);

/// Runs the service until it fails or is stopped.
pub fn watch(service: &mut Service) -> Result<()> {
    let stop = stop_flag()?;
    let start = Instant::now();
    let mut keys = Keys::open();
    let mut line = StatusLine::new();
    let mut last_typing: Option<Instant> = None;
    let mut announced = String::new();
    while !stop.load(Relaxed) && service.step()? {
        let status = service.status();
        let news = news(&status);
        if news != announced {
            line.say(&news);
            if announced.is_empty() && keys.is_some() {
                line.say(KEYS);
            }
            announced = news;
        }
        match service.take_lesson_outcome() {
            Some(Ok(summary)) => line.say(format_args!(
                "Learned from {} hits. This is now your default profile.",
                summary.hits_found
            )),
            Some(Err(error)) => line.say(format_args!("Nothing was learned: {error}")),
            None => {}
        }
        line.show(meter::levels(
            service.reading(),
            &status,
            service.lesson_seconds_left(),
        ));
        if service.lesson_seconds_left().is_some() {
            last_typing = Some(Instant::now());
        }
        match keys.as_mut().and_then(Keys::pressed) {
            Some(ESCAPE) => service.cancel_lesson(),
            Some(_) if last_typing.is_some_and(|time| time.elapsed() < PAUSE) => {
                last_typing = Some(Instant::now())
            }
            Some('q') => break,
            Some(key @ ('b' | 'k' | 'r' | 'l')) => {
                press(service, key).unwrap_or_else(|error| line.say(error))
            }
            Some(key) if !key.is_control() => last_typing = Some(Instant::now()),
            _ => {}
        }
    }
    drop(line);
    let (status, reading) = (service.status(), service.reading());
    say(format_args!(
        "Stopped after {}. Hits: {}. Dropouts: {}. Latency: {} ms, of which cleaning takes {} ms.",
        clock::length(start.elapsed().as_secs_f64()),
        status.hits,
        status.dropouts,
        reading.latency.as_millis(),
        reading.engine_latency.as_millis(),
    ));
    Ok(())
}

fn press(service: &mut Service, key: char) -> Result<(), Error> {
    let switch = match key {
        'b' => Switch::Bypass,
        'k' => Switch::KeepBackground,
        'r' => Switch::ListenToRemoved,
        _ => return service.start_lesson(),
    };
    service.carry_out(Request::Switch(switch, None))
}

/// What is going on, in words that change only when that does.
fn news(status: &Status) -> String {
    let cleaning = (status.microphone.as_ref()).filter(|_| status.microphone_open);
    let cleaning = cleaning.map(|microphone| {
        format!(
            "Cleaning {:?} into {:?}, {}. Ctrl-C stops.",
            microphone.description,
            status.output,
            match status.profiles.is_empty() {
                true => "untaught",
                false => "with your profile",
            }
        )
    });
    let mut lines =
        vec![cleaning.unwrap_or_else(|| format!("{:?} is silent for now.", status.output))];
    lines.extend(
        status
            .problem
            .iter()
            .map(|problem| format!("declack: {problem}")),
    );
    lines.join("\n")
}
