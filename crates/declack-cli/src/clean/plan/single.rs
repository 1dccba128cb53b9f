//! One input, whose outputs are named one by one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use declack_media::Format;

use super::job::{Job, Target};
use crate::clean::args::CleanArgs;
use crate::failure::Status;
use crate::stdio;

pub fn job(input: &Path, args: &CleanArgs, raw_input: bool) -> Result<Job> {
    let stated = args.format.as_deref().and_then(Format::named);
    let target = |path: &PathBuf| {
        let format = match (Format::of(path).or(stated), path.extension()) {
            (Some(format), _) => format,
            (None, _) if raw_input => Format::Raw,
            (None, None) => Format::Wav,
            (None, Some(extension)) => {
                return Err(Status::Usage.because(format_args!(
                    "{}: declack does not write .{} files; name it .wav, .flac, .mp3 or .mp4, or add --format",
                    stdio::output_name(path),
                    extension.display()
                )));
            }
        };
        Ok(Target {
            path: path.clone(),
            format: format.for_copy_of(input),
        })
    };
    let output = target(&args.output)?;
    if stated.is_some_and(|format| format.for_copy_of(input) != output.format) {
        let name = stdio::output_name(&output.path);
        return Err(
            Status::Usage.because(format_args!("{name}: its extension and --format disagree"))
        );
    }
    let proof = &args.proof;
    let removed = proof.removed.as_ref().map(target).transpose()?;
    Ok(Job {
        input: input.to_owned(),
        output,
        removed,
        plot: proof.plot.clone(),
        labels: proof.labels.clone(),
        name: None,
    })
}
