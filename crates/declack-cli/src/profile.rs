//! Profile files, and `declack info`.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use declack::{Profile, ProfileError, Summary};
use serde_json::{Value, json};

use crate::console::print;
use crate::failure::in_input;
use crate::stdio;

#[derive(Args)]
pub struct InfoArgs {
    /// The profile [default: your default profile]
    #[arg(value_name = "FILE.declack")]
    profile: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The profile that live use and the plug-ins take when none is named.
pub fn default_path() -> Result<PathBuf> {
    Ok(dirs::config_dir()
        .context("there is no folder for your settings")?
        .join("declack")
        .join("default.declack"))
}

pub fn load(path: &Path) -> Result<Profile> {
    let read = || {
        // One byte too many shows a file too large.
        let mut bytes = Vec::new();
        stdio::open(path)?
            .take(Profile::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Profile::from_bytes(&bytes).map_err(|error| match error {
            ProfileError::NotAProfile => anyhow!("{error}; `declack learn` makes one"),
            _ => error.into(),
        })
    };
    read().map_err(|error: anyhow::Error| in_input(path, error))
}

pub fn info(args: &InfoArgs) -> Result<()> {
    let path = args.profile.clone().map_or_else(default_path, Ok)?;
    if args.profile.is_none() && !path.exists() {
        let cause = anyhow!("you have no default profile; `declack learn` without -o makes it");
        return Err(in_input(&path, cause));
    }
    let summary = load(&path)?.summary();
    if args.json {
        return print(format!("{}\n", to_json(&path, &summary)));
    }
    let Summary {
        hits,
        hits_found,
        lesson_seconds,
        bandwidth_hz,
        hit_ms,
        centre_hz,
        above_floor_db,
    } = summary;
    print(format!(
        "Profile      {}\n\
         Hits         {hits} kept, of {hits_found} found in {lesson_seconds:.1} s\n\
         Typical hit  {hit_ms:.0} ms long, centred on {centre_hz:.0} Hz, {above_floor_db:.0} dB above the room\n\
         Bandwidth    {bandwidth_hz:.0} Hz\n",
        stdio::input_name(&path)
    ))
}

pub fn to_json(path: &Path, summary: &Summary) -> Value {
    let rounded = |value: f32| (f64::from(value) * 100.0).round() / 100.0;
    json!({
        "profile": path.to_string_lossy(),
        "hits": summary.hits,
        "hits_found": summary.hits_found,
        "lesson_seconds": rounded(summary.lesson_seconds),
        "hit_ms": rounded(summary.hit_ms),
        "centre_hz": rounded(summary.centre_hz),
        "above_floor_db": rounded(summary.above_floor_db),
        "bandwidth_hz": rounded(summary.bandwidth_hz),
    })
}
