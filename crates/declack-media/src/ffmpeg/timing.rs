//! What a file's timestamps say, which is how ffmpeg's work is checked. All times are in seconds.

use std::io::{self, BufRead, BufReader};
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::process::Command;

use super::probe::{Media, is_picture, number};
use super::process::{Running, command, input, output};
use crate::error::Result;
use crate::timeline::MIN_GAP;

/// In the formats of broadcasts and camcorders, ffmpeg takes a longer step for a clock that was
/// set, and closes it.
const CLOCK_JUMP: f64 = 10.0;

/// A shorter pause between clips is the usual difference between their sound and their picture.
const LONG_PAUSE: f64 = 1.0;

/// How far two measures of one length may differ: two packets of the slowest codec.
pub const SLACK: f64 = 0.6;

/// What the audio's packets show without being decoded.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// From the first packet to the last, without jumps of the clock.
    pub length: f64,
    /// The longest gap in the sound while the picture runs on.
    longest_dropout: f64,
    /// Whether the clock goes back in a format in which ffmpeg does not mend that.
    pub restarts: bool,
    /// The least step by which the picture's clock goes back, where clips were joined.
    shortest_clip: Option<f64>,
}

/// One line of ffprobe's answer.
struct Row(String);

impl Row {
    fn text(&self, name: &str) -> Option<&str> {
        self.0
            .split('|')
            .find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.text(name)?.parse().ok()
    }
}

/// A row for each packet or frame. ffprobe is ended when they are dropped.
fn rows(
    path: &Path,
    streams: Option<&str>,
    entries: &str,
) -> Result<impl Iterator<Item = Row> + use<>> {
    let mut command = command("ffprobe");
    command.args(
        streams
            .into_iter()
            .flat_map(|streams| ["-select_streams", streams]),
    );
    command
        .args(["-of", "compact=p=0", "-show_entries", entries])
        .args(input(path));
    let (running, _, stdout) = Running::start(&mut command)?;
    Ok(BufReader::new(stdout)
        .lines()
        .map_while(io::Result::ok)
        .map(move |line| {
            let _ = &running;
            Row(line)
        }))
}

const PACKETS: &str = "packet=stream_index,dts_time,duration_time,flags";

/// The least and the most that an audio track, counted from 0, of a file just written may last.
pub fn written_length(path: &Path, track: usize) -> Result<RangeInclusive<f64>> {
    /// No codec's packet is longer. Some formats misstate the last one's length, or leave it out.
    const LONGEST_PACKET: f64 = 10.0;
    let (mut start, mut length) = (None, 0.0..=0.0);
    for row in rows(path, Some(&format!("a:{track}")), PACKETS)? {
        if let Some(time) = row.number("dts_time") {
            let elapsed = time - *start.get_or_insert(time);
            let stated = row
                .number("duration_time")
                .filter(|&seconds| seconds < LONGEST_PACKET);
            length = elapsed + stated.unwrap_or(0.0)..=elapsed + stated.unwrap_or(LONGEST_PACKET);
        }
    }
    Ok(length)
}

impl Timing {
    pub fn scan(media: &Media) -> Result<Self> {
        let picture = media
            .streams
            .iter()
            .position(is_picture)
            .filter(|_| media.has_loose_clock());
        let only_audio = picture.is_none().then(|| media.chosen.to_string());
        let mut timing = Self::default();
        let (mut last_sound, mut last_picture, mut picture_ran) = (None, None, 0.0);
        for row in rows(&media.path, only_audio.as_deref(), PACKETS)? {
            let stream = row.number("stream_index").map(|index| index as usize);
            // An edit list marks the packets that it leaves out.
            let is_played = row.text("flags").is_some_and(|flags| !flags.contains('D'));
            let Some(time) = row.number("dts_time").filter(|_| is_played) else {
                continue;
            };
            if stream == picture {
                let step = time - last_picture.replace(time).unwrap_or(time);
                if step < -SLACK {
                    timing.shortest_clip = Some(
                        timing
                            .shortest_clip
                            .map_or(-step, |shortest| shortest.min(-step)),
                    );
                }
                picture_ran += if (0.0..CLOCK_JUMP).contains(&step) {
                    step
                } else {
                    0.0
                };
            } else if stream == Some(media.chosen) {
                let step = time - last_sound.replace(time).unwrap_or(time);
                let is_dropout = std::mem::take(&mut picture_ran) > step / 2.0;
                if step < -SLACK {
                    timing.restarts = !media.has_loose_clock();
                } else if step < CLOCK_JUMP || is_dropout || !media.has_loose_clock() {
                    timing.length += step;
                }
                if is_dropout {
                    timing.longest_dropout = timing.longest_dropout.max(step);
                }
            }
        }
        Ok(timing)
    }

    /// Where a picture that was joined from clips runs on long after a clip's sound has ended, on
    /// the timeline that ffmpeg makes of the audio and these other streams.
    pub(super) fn pauses_between_clips(
        &self,
        media: &Media,
        others: &[usize],
    ) -> Result<Vec<Range<f64>>> {
        if self.shortest_clip.is_none() || others.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = command("ffmpeg");
        self.configure(&mut command);
        command.args(input(&media.path)).args([
            "-map",
            &format!("0:{}", media.chosen),
            "-f",
            "framecrc",
            "pipe:1",
        ]);
        media.read_along(&mut command, 0, others);
        let listing = output(&mut command)?;
        let listing = String::from_utf8_lossy(&listing);
        let ticks = listing
            .lines()
            .find_map(|line| line.strip_prefix("#tb 0: 1/")?.parse().ok())
            .unwrap_or(f64::INFINITY);
        let packets = listing.lines().filter_map(|line| {
            let field =
                |index| Some(line.split(',').nth(index)?.trim().parse::<f64>().ok()? / ticks);
            Some(field(2)?..field(2)? + field(3)?)
        });
        let between = packets
            .clone()
            .zip(packets.skip(1))
            .map(|(earlier, later)| earlier.end..later.start);
        Ok(between
            .filter(|pause| pause.end - pause.start > LONG_PAUSE)
            .collect())
    }

    /// Tells ffmpeg which steps are jumps of the clock. A dropout of the sound is none. At a join, a
    /// clip's last packets may come after the next has begun, and so seem to jump by a clip's length.
    pub fn configure(&self, command: &mut Command) {
        let below_a_clip = self
            .shortest_clip
            .map_or(CLOCK_JUMP, |clip| CLOCK_JUMP.min(0.75 * clip));
        let least_jump = below_a_clip.max(self.longest_dropout + SLACK);
        command.args(["-dts_delta_threshold", &least_jump.to_string()]);
    }
}

impl Media {
    /// Whether the format's clock may wrap, jump or start again.
    fn has_loose_clock(&self) -> bool {
        ["mpegts", "mpeg", "ogg"]
            .iter()
            .any(|format| self.is_in(format))
    }

    /// The time that ffmpeg moves to zero when it reads these other streams with the audio.
    fn shift(&self, others: &[usize]) -> f64 {
        let read = others
            .iter()
            .chain([&self.chosen])
            .filter(|_| self.has_loose_clock());
        let earliest = read
            .filter_map(|&index| number(&self.streams[index]["start_time"]))
            .reduce(f64::min);
        earliest
            .or(number(&self.format["start_time"]))
            .unwrap_or(0.0)
    }

    /// Has ffmpeg read these streams of its input number `input` too, and throw them away. How it
    /// mends a loose clock depends on which streams it reads and which it decodes, and every run must agree.
    pub(super) fn read_along(&self, command: &mut Command, input: usize, streams: &[usize]) {
        if self.has_loose_clock() && !streams.is_empty() {
            command.args(
                streams
                    .iter()
                    .flat_map(|stream| ["-map".to_owned(), format!("{input}:{stream}")]),
            );
            if streams != [self.chosen] {
                command.args(["-c", "copy"]);
            }
            command.args(["-f", "null", "-"]);
        }
    }

    /// How long before zero the file starts. That is an encoder's delay, which is not played.
    pub(super) fn preroll(&self) -> f64 {
        if self.has_loose_clock() {
            0.0
        } else {
            (-self.shift(&[])).max(0.0)
        }
    }

    /// How long after the earliest of these other streams the sound starts. It may be negative.
    pub(super) fn lateness(&self, others: &[usize]) -> Result<f64> {
        let first = self.frames()?.next();
        Ok(first.map_or(0.0, |frame| {
            frame.start - self.shift(others) - self.preroll()
        }))
    }

    /// Where the first hole lies between frames that can be decoded, and how long it is.
    pub(super) fn first_hole(&self) -> Result<Option<(f64, f64)>> {
        let (mut elapsed, mut last_end) = (0.0, None);
        for frame in self.frames()? {
            let hole = frame.start - last_end.replace(frame.end).unwrap_or(frame.start);
            if hole > MIN_GAP && (hole < CLOCK_JUMP || !self.has_loose_clock()) {
                return Ok(Some((elapsed, hole)));
            }
            elapsed += frame.end - frame.start;
        }
        Ok(None)
    }

    /// The length that the header states for the sound, in formats in which that is no estimate.
    pub(super) fn promised_length(&self) -> Option<f64> {
        let stating = [
            "aiff", "ape", "asf", "caf", "flv", "mxf", "rm", "tak", "tta", "wav", "wv",
        ];
        let is_alone = self.streams.len() == 1;
        let stated = number(&self.audio()["duration"])
            .or(number(&self.format["duration"]).filter(|_| is_alone));
        stated.filter(|_| stating.iter().any(|format| self.is_in(format)))
    }

    /// When each decoded frame of the audio starts and ends.
    fn frames(&self) -> Result<impl Iterator<Item = Range<f64>> + use<>> {
        let rate = number(&self.audio()["sample_rate"]).unwrap_or(1.0);
        let rows = rows(
            &self.path,
            Some(&self.chosen.to_string()),
            "frame=best_effort_timestamp_time,nb_samples",
        )?;
        Ok(rows.filter_map(move |row| {
            let start = row.number("best_effort_timestamp_time")?;
            Some(start..start + row.number("nb_samples")? / rate)
        }))
    }
}
