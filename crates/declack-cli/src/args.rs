//! Options that several commands share.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use declack::{Config, Controls, Link, Method};
use declack_media::{Encoding, MAX_CHANNELS, ReadOptions, Spec};

use crate::failure::Status;
use crate::profile;

#[derive(Args)]
#[command(next_help_heading = "What is removed")]
pub struct EngineArgs {
    /// A noise taught with `declack learn`; repeat it for several
    #[arg(short, long = "profile", value_name = "FILE")]
    pub profiles: Vec<PathBuf>,

    #[arg(short, long, value_name = "NAME", value_parser = method(), help = method_help())]
    pub method: Option<Method>,

    /// Remove only keystrokes and knocks, and leave the room's tone as it is
    #[arg(short, long)]
    pub keep_background: bool,

    /// The most that anything is turned down; 0 changes nothing
    #[arg(long, value_name = "DB", value_parser = decibels, allow_negative_numbers = true)]
    pub limit: Option<f32>,

    /// From 0 to 1: higher takes more sounds for hits, lower leaves more to the room [default: 0.5]
    #[arg(long, value_name = "X", value_parser = fraction, allow_negative_numbers = true)]
    pub sensitivity: Option<f32>,

    /// Clean the channels together, as of one scene, or apart, as of separate microphones
    #[arg(long, value_name = "HOW", default_value_t, value_parser = link())]
    pub link: Link,
}

impl EngineArgs {
    pub fn controls(&self) -> Controls {
        let default = Controls::default();
        Controls {
            limit_db: self.limit.unwrap_or(default.limit_db),
            keep_background: self.keep_background,
            sensitivity: self.sensitivity.unwrap_or(default.sensitivity),
            link: self.link,
            ..default
        }
    }

    /// Reads the profiles. `default` is the method if none is named.
    pub fn config(&self, default: Method) -> Result<Config> {
        let profiles = self.profiles.iter().map(|path| profile::load(path));
        Ok(Config {
            method: self.method.unwrap_or(default),
            profiles: profiles.collect::<Result<_>>()?,
            controls: self.controls(),
        })
    }
}

fn method_help() -> String {
    let (clean, live) = (Method::FOR_RECORDINGS, Method::FOR_STREAMS);
    format!("How the noise is found [default: {clean} for clean, {live} for live]")
}

fn link() -> impl TypedValueParser<Value = Link> {
    PossibleValuesParser::new(Link::ALL.iter().map(|link| link.name()))
        .try_map(|name| name.parse::<Link>())
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    let number = text.trim().parse().ok();
    number
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("give a number from 0 to 1, such as 0.7")
}

pub fn method() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.iter().map(|method| method.name()))
        .try_map(|name| name.parse::<Method>())
}

fn decibels(text: &str) -> Result<f32, &'static str> {
    let number = text
        .to_ascii_lowercase()
        .trim_end_matches("db")
        .trim()
        .parse()
        .ok();
    number
        .filter(|&db: &f32| db >= 0.0)
        .ok_or("give the decibels as a number, 0 or more, such as 12")
}

#[derive(Args)]
#[command(next_help_heading = "How the input is read")]
pub struct ReadArgs {
    /// The input is bare little-endian samples of this kind
    #[arg(long, value_name = "FORMAT", requires = "rate")]
    raw: Option<Encoding>,

    /// The sample rate of --raw input
    #[arg(long, value_name = "HZ", requires = "raw")]
    rate: Option<u32>,

    /// The number of channels of --raw input [default: 1]
    #[arg(long, value_name = "N", requires = "raw", value_parser = clap::value_parser!(u8).range(1..=MAX_CHANNELS as i64))]
    channels: Option<u8>,

    /// Which audio track, in a file that has several [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    track: Option<u16>,

    /// Use what can be read of a truncated or damaged file
    #[arg(long)]
    salvage: bool,
}

impl ReadArgs {
    pub fn options(&self) -> Result<ReadOptions> {
        let spec = self
            .rate
            .map(|rate| Spec::new(rate, self.channels.unwrap_or(1).into(), 0))
            .transpose();
        let spec =
            spec.map_err(|error| Status::Usage.because(format_args!("--raw input: {error}")))?;
        Ok(ReadOptions {
            raw: spec.zip(self.raw),
            track: self.track.map(|track| usize::from(track) - 1),
            salvage: self.salvage,
        })
    }
}

/// The seconds between `--from` and `--to`.
pub fn stretch(from: Option<f64>, to: Option<f64>) -> Result<Range<f64>> {
    let stretch = from.unwrap_or(0.0)..to.unwrap_or(f64::INFINITY);
    if stretch.is_empty() {
        return Err(Status::Usage.because("--to must be later than --from"));
    }
    Ok(stretch)
}
