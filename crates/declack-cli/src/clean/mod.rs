//! `declack clean`.

mod batch;
mod hits;
mod job;
mod plan;
mod removed;
mod report;

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::args::{EngineArgs, ReadArgs};
use crate::audio::{Encoding, Format};
use crate::console::say;
use crate::failure::ClosedPipe;
use crate::progress::Progress;
use crate::{manual, stdio};
pub use hits::Hits;
use job::{Cleaner, Settings};
use plan::Plan;
use report::Outcome;

#[derive(Args)]
#[command(after_help = manual::CLEAN)]
pub struct CleanArgs {
    /// Audio or video files, folders, or - for a pipe
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// The file to write, a folder for several inputs, or - for a pipe
    #[arg(short, long)]
    output: PathBuf,

    /// Replace outputs that exist. An input is never replaced
    #[arg(short, long)]
    force: bool,

    /// The outputs' format, as an extension: wav, flac, raw, mp3... [default: from the name]
    #[arg(
        long,
        value_name = "EXT",
        ignore_case = true,
        hide_possible_values = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(Format::extensions()))]
    format: Option<String>,

    /// How samples are stored [default: as in the input; s16 for lossy input]
    #[arg(long, value_name = "FORMAT")]
    sample_format: Option<Encoding>,

    /// How many files are cleaned at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    proof: ProofArgs,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Proof of what changed (for a batch, name folders)")]
struct ProofArgs {
    /// Write what was taken out: output + removed = input
    #[arg(long, value_name = "FILE")]
    removed: Option<PathBuf>,

    /// Draw spectrograms before, after and removed, with the hits marked
    #[arg(long, value_name = "FILE.png")]
    plot: Option<PathBuf>,

    /// Write the hits' times as an Audacity label track
    #[arg(long, value_name = "FILE.txt")]
    labels: Option<PathBuf>,

    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &CleanArgs) -> Result<()> {
    let read = args.read.options()?;
    let plan = Plan::new(args, read.raw.is_some())?;
    let settings = Settings {
        config: args.engine.config(declack::Method::FOR_RECORDINGS)?,
        read,
        encoding: args.sample_format,
        force: args.force,
    };
    if plan.is_batch {
        return batch::run(&plan, &settings, args);
    }

    let job = &plan.jobs[0];
    let result = {
        let progress = Progress::new(1, !args.quiet);
        Cleaner::new(&settings).clean(job, progress.share(1))
    };
    let outcome = match result {
        Err(error) if error.is::<ClosedPipe>() => return Ok(()),
        result => result.map_or_else(Outcome::Failed, Outcome::Cleaned),
    };
    report::warnings(job, &outcome).for_each(say);
    if args.proof.json {
        report::print_json(&[(job, &outcome)], job.outputs().any(stdio::is_dash))?;
    }
    match outcome {
        Outcome::Failed(error) => return Err(error),
        Outcome::Cleaned(done) if !args.quiet && !args.proof.json => say(report::line(job, &done)),
        _ => {}
    }
    Ok(())
}
