//! Profile files, and `declack info`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use declack::{Profile, ProfileError, Summary};
use declack_profiles::ReadError;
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

pub fn default_path() -> Result<PathBuf> {
    Ok(declack_profiles::default_path()?)
}

/// Reads a profile from a file, or from standard input for `-`.
pub fn load(path: &Path) -> Result<Profile> {
    let file = stdio::open(path).map_err(|error| in_input(path, error))?;
    declack_profiles::read_from(file).map_err(|error| match error {
        ReadError::Profile(ProfileError::NotAProfile) => {
            in_input(path, anyhow!("{error}; `declack learn` makes one"))
        }
        _ => in_input(path, error),
    })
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
