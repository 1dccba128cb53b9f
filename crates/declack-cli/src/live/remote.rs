//! `--status` and `--bypass`: requests to a declack that is already running.

use anyhow::{Context, Result};
use declack_live::control::{Address, Request, Switch};
use declack_live::{Error, Listener, Status};
use serde_json::{Map, Value, json};

use crate::console::{print, say};

const NOT_RUNNING: &str = "`declack live` is not running";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Turn {
    On,
    Off,
    Toggle,
}

/// Asks the virtual microphone's service, or else one that plays to an output.
fn ask(request: &Request) -> Result<Option<Status>, Error> {
    match Address::Microphone.ask(request)? {
        None => Address::Output.ask(request),
        answer => Ok(answer),
    }
}

pub fn bypass(turn: Turn) -> Result<()> {
    let to = match turn {
        Turn::On => Some(true),
        Turn::Off => Some(false),
        Turn::Toggle => None,
    };
    let status = ask(&Request::Switch(Switch::Bypass, to))?.context(NOT_RUNNING)?;
    say(match status.bypass {
        true => "Bypass is on: the microphone is heard as it is.",
        false => "Bypass is off: the microphone is cleaned.",
    });
    Ok(())
}

pub fn status(as_json: bool) -> Result<()> {
    let status = ask(&Request::Status)?;
    if as_json {
        let mut object = Map::from_iter([("running".into(), json!(status.is_some()))]);
        // Through text, a 32-bit number keeps its short form.
        if let Value::Object(fields) = serde_json::from_str(&serde_json::to_string(&status)?)? {
            object.extend(fields);
        }
        return print(format!("{}\n", Value::Object(object)));
    }
    print(status.map_or(format!("{NOT_RUNNING}.\n"), |status| describe(&status)))
}

fn describe(status: &Status) -> String {
    let place = match status.background {
        true => "in the background",
        false => "in a terminal",
    };
    let activity = match status {
        Status {
            microphone_open: false,
            problem: Some(_),
            ..
        } => "Silent",
        Status {
            microphone_open: false,
            ..
        } => "Idle until something records",
        Status { bypass: true, .. } => "Bypassed: the microphone is heard as it is",
        Status {
            listen_to_removed: true,
            ..
        } => "Playing what is removed",
        _ => "Cleaning",
    };
    let microphone = (status.microphone.as_ref()).map_or("none yet".into(), |it| {
        format!("{}  {}", it.description, it.id)
    });
    let files = (status.profiles.iter()).map(|path| path.display().to_string());
    let latency = status.latency_ms.map(|ms| match status.real_time {
        Some(true) => format!("{ms} ms, at real-time priority"),
        Some(false) => format!("{ms} ms, at ordinary priority"),
        None => format!("{ms} ms"),
    });
    let rows = [
        (
            "Running",
            Some(format!("{place}, as process {}", status.pid)),
        ),
        ("State", Some(activity.into())),
        ("Problem", status.problem.clone()),
        ("Microphone", Some(microphone)),
        ("Output", Some(status.output.clone())),
        ("Settings", Some(settings(status))),
        ("Profile", Some(list(files, "none"))),
        ("Listeners", Some(listeners(&status.listeners))),
        ("Latency", latency),
        ("Hits", Some(status.hits.to_string())),
        ("Dropouts", Some(status.dropouts.to_string())),
    ];
    (rows.into_iter())
        .filter_map(|(label, value)| Some(format!("{label:<12}{}\n", value?)))
        .collect()
}

fn settings(status: &Status) -> String {
    let settings = &status.settings;
    let parts = [
        Some(format!("method {}", settings.method)),
        Some((settings.limit_db).map_or("no limit".into(), |db| format!("limit {db} dB"))),
        Some(format!("sensitivity {}", settings.sensitivity)),
        (settings.keep_background).then(|| "keeping the background".into()),
        status.bypass.then(|| "bypass on".into()),
    ];
    list(parts.into_iter().flatten(), "")
}

pub fn listeners(listeners: &[Listener]) -> String {
    let name = |listener: &Listener| {
        let pause = if listener.paused { " (paused)" } else { "" };
        format!("{}{pause}", listener.application.escape_debug())
    };
    list(listeners.iter().map(name), "none")
}

fn list(items: impl Iterator<Item = String>, if_empty: &str) -> String {
    (items.reduce(|list, item| list + ", " + &item)).unwrap_or_else(|| if_empty.into())
}
