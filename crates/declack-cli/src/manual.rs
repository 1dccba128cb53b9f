//! Examples for the help, shell completions and man pages.

use std::path::Path;

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use crate::console::print;
use crate::failure::in_output;

pub const OVERVIEW: &str = "\
Examples:
  declack clean talk.wav -o clean.wav
  declack learn typing.wav -o keyboard.declack
  declack clean talk.wav -o clean.wav --profile keyboard.declack

Exit status:
  0  Done, or the output pipe was closed
  1  Some files of a batch failed, or another error
  2  The command line is wrong
  3  An input or a profile is missing, damaged or past a limit
  4  An output exists, is an input, or cannot be written
  5  ffmpeg is needed, but missing or too old
  6  The recording cannot be learned from";

pub const CLEAN: &str = "\
Examples:
  Clean a recording, a video, or a folder:
    declack clean talk.wav -o clean.wav
    declack clean lecture.mp4 -o clean.mp4
    declack clean takes/ -o cleaned/ --format flac

  Take out only the clicks of a keyboard you have taught, and see what changed:
    declack clean talk.wav -o clean.wav --profile keyboard.declack --keep-background \\
      --removed clicks.wav --plot proof.png --labels clicks.txt

  Clean one stretch, or undo some removals by deleting their lines from the labels:
    declack clean talk.wav -o clean.wav --from 1:05 --to 1:20
    declack clean talk.wav -o fewer.wav --keep-background --only clicks.txt

  Use pipes:
    ffmpeg -v error -i talk.mkv -f wav - | declack clean - -o - | lame - clean.mp3
    declack clean - -o - --raw s16le --rate 16000 < in.pcm > out.pcm";

pub const LEARN: &str = "\
Examples:
  From ten seconds of typing, without speech:
    declack learn typing.wav -o keyboard.declack

  From a stretch of the recording that you want to clean:
    declack learn talk.wav --from 1:05 --to 1:20 -o keyboard.declack

  From the hits in the pauses between words:
    declack learn talk.wav --find -o keyboard.declack";

pub fn completions(mut command: Command, shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "declack", &mut script);
    print(script)
}

pub fn man(command: Command, folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        return print(page);
    };
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .map_err(|error| in_output(folder, error))
}
