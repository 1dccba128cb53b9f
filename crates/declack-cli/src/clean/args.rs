//! The options of `declack clean`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use declack_media::{Encoding, Format};

use crate::args::{EngineArgs, ReadArgs};
use crate::manual;

#[derive(Args)]
#[command(after_help = manual::CLEAN)]
pub struct CleanArgs {
    /// Audio or video files, folders, or - for a pipe
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,

    /// The file to write, a folder for several inputs, or - for a pipe
    #[arg(short, long)]
    pub output: PathBuf,

    /// Replace outputs that exist. An input is never replaced
    #[arg(short, long)]
    pub force: bool,

    /// The outputs' format, as an extension: wav, flac, raw, mp3... [default: from the name]
    #[arg(
        long,
        value_name = "EXT",
        ignore_case = true,
        hide_possible_values = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(Format::extensions()))]
    pub format: Option<String>,

    /// How samples are stored [default: as in the input; s16 for lossy input]
    #[arg(long, value_name = "FORMAT")]
    pub sample_format: Option<Encoding>,

    /// How many cores to use, on one file or on several [default: all]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,

    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,

    #[command(flatten)]
    pub engine: EngineArgs,

    /// Remove music too, which the studio method otherwise keeps
    #[arg(long, help_heading = "What is removed")]
    pub remove_music: bool,

    #[command(flatten)]
    pub regions: RegionArgs,

    #[command(flatten)]
    pub proof: ProofArgs,

    #[command(flatten)]
    pub read: ReadArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Where it is removed (elsewhere the output is the input)")]
pub struct RegionArgs {
    /// Start at this time, such as 65 or 1:05
    #[arg(long, value_name = "TIME", value_parser = declack::parse_time)]
    pub from: Option<f64>,

    /// Stop at this time
    #[arg(long, value_name = "TIME", value_parser = declack::parse_time)]
    pub to: Option<f64>,

    /// Clean only inside the labels of an Audacity label track, or a batch's folder of them
    #[arg(long, value_name = "LABELS")]
    pub only: Option<PathBuf>,

    /// Clean only outside these labels
    #[arg(long, value_name = "LABELS")]
    pub except: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Proof of what changed (for a batch, name folders)")]
pub struct ProofArgs {
    /// Write what was taken out: output + removed = input
    #[arg(long, value_name = "FILE")]
    pub removed: Option<PathBuf>,

    /// Draw spectrograms before, after and removed, with the hits marked
    #[arg(long, value_name = "FILE.png")]
    pub plot: Option<PathBuf>,

    /// Write the hits' times and strengths as an Audacity label track
    #[arg(long, value_name = "FILE.txt")]
    pub labels: Option<PathBuf>,

    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}
