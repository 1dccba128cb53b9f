//! What happened to each file, for people and for scripts.

use anyhow::Result;
use serde_json::{Value, json};

use super::job::Done;
use super::plan::Job;
use crate::console::{counted, print_beside, warning};
use crate::failure::Status;
use crate::{clock, stdio};

pub enum Outcome {
    Cleaned(Done),
    /// An earlier run finished it.
    Skipped,
    Failed(anyhow::Error),
}

#[derive(Default)]
pub struct Totals {
    pub cleaned: usize,
    pub skipped: usize,
    pub failed: usize,
    pub seconds: f64,
    pub hits: usize,
}

impl Totals {
    pub fn of(results: &[(&Job, &Outcome)]) -> Self {
        let mut totals = Self::default();
        for (_, outcome) in results {
            match outcome {
                Outcome::Cleaned(done) => {
                    totals.cleaned += 1;
                    totals.seconds += done.spec.seconds(done.frames);
                    totals.hits += done.hits.len();
                }
                Outcome::Skipped => totals.skipped += 1,
                Outcome::Failed(_) => totals.failed += 1,
            }
        }
        totals
    }
}

pub fn work(seconds: f64, hits: usize, elapsed_seconds: f64) -> String {
    let speed = seconds / elapsed_seconds;
    format!(
        "{}, {} removed, {speed:.0}x real time",
        clock::length(seconds),
        counted(hits, "hit")
    )
}

pub fn line(job: &Job, done: &Done) -> String {
    let work = work(
        done.spec.seconds(done.frames),
        done.hits.len(),
        done.elapsed_seconds,
    );
    format!(
        "{} -> {}: {work}",
        stdio::input_name(&job.input),
        stdio::output_name(&job.output.path)
    )
}

pub fn warnings(job: &Job, outcome: &Outcome) -> impl Iterator<Item = String> {
    let warnings = if let Outcome::Cleaned(done) = outcome {
        &done.warnings[..]
    } else {
        &[]
    };
    warnings.iter().map(|text| warning(&job.input, text))
}

/// Goes to standard error if audio has taken standard output.
pub fn print_json(
    results: &[(&Job, &Outcome)],
    ignored: usize,
    stdout_is_taken: bool,
) -> Result<()> {
    let Totals {
        cleaned,
        skipped,
        failed,
        ..
    } = Totals::of(results);
    // File by file, because a tree of values for a whole batch's hits would be large.
    let files: Vec<_> = results
        .iter()
        .map(|(job, outcome)| file(job, outcome).to_string())
        .collect();
    let text = format!(
        r#"{{"cleaned":{cleaned},"skipped":{skipped},"failed":{failed},"ignored":{ignored},"files":[{}]}}"#,
        files.join(",")
    );
    print_beside(text, stdout_is_taken)
}

fn file(job: &Job, outcome: &Outcome) -> Value {
    let (input, output) = (
        job.input.to_string_lossy(),
        job.output.path.to_string_lossy(),
    );
    let rounded = |seconds: f64| (seconds * 1e6).round() / 1e6;
    match outcome {
        Outcome::Skipped => json!({ "input": input, "output": output, "status": "skipped" }),
        Outcome::Failed(error) => json!({
            "input": input,
            "output": output,
            "status": "failed",
            "error": format!("{error:#}"),
            "exit_status": Status::of(error) as u8,
        }),
        Outcome::Cleaned(done) => {
            let times: Vec<_> = done
                .hits
                .iter()
                .map(|hit| [rounded(hit.start), rounded(hit.end)])
                .collect();
            let levels: Vec<_> = done
                .hits
                .iter()
                .map(|hit| (f64::from(hit.level_db) * 10.0).round() / 10.0)
                .collect();
            json!({
                "input": input,
                "output": output,
                "status": "cleaned",
                "rate": done.spec.rate,
                "channels": done.spec.channels,
                "frames": done.frames,
                "seconds": rounded(done.spec.seconds(done.frames)),
                "elapsed_seconds": rounded(done.elapsed_seconds),
                "salvaged": done.salvaged,
                "warnings": done.warnings,
                "hits": times.len(),
                "hit_times": times,
            "hit_levels_db": levels,
            })
        }
    }
}
