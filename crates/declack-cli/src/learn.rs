//! `declack learn`: recordings of a noise in, a profile out.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use declack::{LearnError, Lesson, Method, Summary};

use crate::args::{self, ReadArgs};
use crate::console::{print_beside, warning};
use crate::failure::{Status, in_input, in_output};
use crate::live::MicArgs;
use crate::pending::{self, Pending};
use crate::progress::Progress;
use crate::{clock, manual, profile, recording, stdio};

#[derive(Args)]
#[command(after_help = manual::LEARN)]
pub struct LearnArgs {
    /// Recordings of the noise, or - for a pipe
    #[arg(value_name = "RECORDING", required_unless_present = "mic")]
    recordings: Vec<PathBuf>,

    #[command(flatten)]
    mic: MicArgs,

    /// The profile to write [default: your default profile, which live use and the plug-ins take]
    #[arg(short, long, value_name = "FILE.declack")]
    output: Option<PathBuf>,

    /// Start at this time, such as 65 or 1:05
    #[arg(long, value_name = "TIME", value_parser = declack::parse_time)]
    from: Option<f64>,

    /// Stop at this time
    #[arg(long, value_name = "TIME", value_parser = declack::parse_time)]
    to: Option<f64>,

    /// The recording has speech too: learn from the hits in its pauses
    #[arg(long)]
    find: bool,

    /// Also store what this method fits to the hits, so that it starts at once [graph, lowrank]
    #[arg(short, long, value_name = "NAME", value_parser = args::method(), hide_possible_values = true)]
    method: Option<Method>,

    /// Replace an existing profile
    #[arg(short, long)]
    force: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    read: ReadArgs,
}

pub fn run(args: &LearnArgs) -> Result<()> {
    let stretch = args::stretch(args.from, args.to)?;
    let output = args.output.clone().map_or_else(default_output, Ok)?;
    pending::protect(args.recordings.iter().map(PathBuf::as_path), [&*output])?;
    let mut file = Pending::create(&output, args.force, None)?;

    let mut lesson = if args.find {
        Lesson::in_pauses()
    } else {
        Lesson::new()
    };
    for path in &args.recordings {
        teach(&mut lesson, path, &stretch, args)?;
    }
    let microphone = args.mic.teach(&mut lesson)?;
    let profile = lesson.finish().map_err(|error| {
        let names: Vec<_> = args
            .recordings
            .iter()
            .map(|path| stdio::input_name(path))
            .chain(microphone)
            .collect();
        let advice = match error {
            LearnError::MostlySpeech => ", or add --find to learn from the hits in its pauses",
            _ => "",
        };
        Status::Lesson.because(format_args!("{}: {error}{advice}", names.join(", ")))
    })?;
    let fitted = args.method.map(|method| method.fit(&profile));
    file.write_all(&fitted.as_ref().unwrap_or(&profile).to_bytes())?;
    file.commit()?;

    let summary = profile.summary();
    let line = if args.json {
        profile::to_json(&output, &summary).to_string()
    } else {
        describe(&output, &summary)
    };
    print_beside(line, stdio::is_dash(&output))
}

fn default_output() -> Result<PathBuf> {
    let path = profile::default_path()?;
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .map_err(|error| in_output(&path, error))?;
    Ok(path)
}

fn teach(lesson: &mut Lesson, path: &Path, stretch: &Range<f64>, args: &LearnArgs) -> Result<()> {
    let mut input = recording::open(path, args.read.options()?)?;
    let spec = input.spec();
    let (from, to) = (spec.frames(stretch.start), spec.frames(stretch.end));
    lesson
        .begin(spec.rate, spec.channels)
        .map_err(|error| in_input(path, error))?;

    let progress = Progress::new(1, true);
    let mut share = progress.share(1);
    let mut block = Vec::new();
    while input.frames_read() < to
        && input
            .read(&mut block)
            .map_err(|error| recording::explain(path, error))?
    {
        let start = input.frames_read() - (block.len() / spec.channels) as u64;
        let sample =
            |frame: u64| (frame.clamp(start, input.frames_read()) - start) as usize * spec.channels;
        lesson
            .push(&block[sample(from)..sample(to)])
            .map_err(|error| in_input(path, error))?;
        share.reach(&input);
    }
    if from > 0 && input.frames_read() <= from {
        let [length, from] =
            [input.seconds_read(), spec.seconds(from)].map(|time| clock::position(time, 2));
        return Err(in_input(
            path,
            anyhow!("it ends at {length}, before --from {from}"),
        ));
    }
    for text in input.warnings() {
        progress.say(warning(path, &text));
    }
    Ok(())
}

fn describe(output: &Path, summary: &Summary) -> String {
    format!(
        "{}: learned from {} hits in {}; a typical one lasts {:.0} ms and stands {:.0} dB above the room",
        stdio::output_name(output),
        summary.hits_found,
        clock::length(summary.lesson_seconds.into()),
        summary.hit_ms,
        summary.above_floor_db
    )
}
