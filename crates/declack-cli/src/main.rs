//! The `declack` command.

mod args;
mod clean;
mod clock;
mod console;
mod failure;
mod interrupt;
mod learn;
mod live;
mod manual;
mod pending;
mod plot;
mod privacy;
mod profile;
mod progress;
mod recording;
mod stdio;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use failure::{ClosedPipe, Status};

/// Removes keystrokes, knocks and background noise from speech
#[derive(Parser)]
#[command(name = "declack", version, max_term_width = 100, after_help = manual::OVERVIEW)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Clean recordings, videos, folders or a pipe
    Clean(clean::CleanArgs),
    /// Learn your own keyboard or other noise from a recording of it
    Learn(learn::LearnArgs),
    /// Clean a microphone as you speak
    Live(live::LiveArgs),
    /// Describe a profile
    Info(profile::InfoArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command into a folder
    Man {
        /// Such as ~/.local/share/man/man1
        folder: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Clean(args) => clean::run(&args),
        Command::Learn(args) => learn::run(&args),
        Command::Live(args) => live::run(&args),
        Command::Info(args) => profile::info(&args),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man { folder } => manual::man(Cli::command(), folder.as_deref()),
    };
    match result {
        Err(error) if !error.is::<ClosedPipe>() => {
            console::say(format_args!("declack: {error:#}"));
            ExitCode::from(Status::of(&error) as u8)
        }
        _ => ExitCode::SUCCESS,
    }
}
