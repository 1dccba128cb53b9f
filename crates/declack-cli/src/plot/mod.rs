//! `--plot`: spectrograms before, after and removed, under a lane that marks the hits.

mod canvas;
mod spectrograms;

use anyhow::Result;
use declack::Hits;

use crate::clock;
use canvas::{Alignment, Canvas, INK, LANE, LETTER_WIDTH, MARK, SHADES};
pub use spectrograms::Spectrograms;
use spectrograms::{PANEL_WIDTH, PANELS};

// The layout, in pixels.
const PANEL_HEIGHT: usize = 240;
const LEFT: usize = 76;
const RIGHT: usize = 110;
const LANE_TOP: usize = 44;
const LANE_HEIGHT: usize = 28;
const CAPTION: usize = 36;
const BOTTOM: usize = 62;
const TICK: usize = 5;

/// From the loudest colour to black, in decibels: enough to show a quiet room under speech.
const RANGE_DB: f32 = 80.0;

fn panel_top(panel: usize) -> usize {
    LANE_TOP + LANE_HEIGHT + CAPTION + panel * (PANEL_HEIGHT + CAPTION)
}

/// The picture, as a PNG file.
pub fn draw(name: &str, spectrograms: &Spectrograms, hits: &Hits, seconds: f64) -> Result<Vec<u8>> {
    let bottom = panel_top(PANELS - 1) + PANEL_HEIGHT;
    let mut canvas = Canvas::new(LEFT + PANEL_WIDTH + RIGHT, bottom + BOTTOM);
    let facts = format!("{}, hits removed: {}", clock::length(seconds), hits.len());
    let name: String = name
        .chars()
        .take(PANEL_WIDTH / LETTER_WIDTH - facts.len() - 4)
        .collect();
    canvas.text(&name, LEFT, LANE_TOP / 2, Alignment::Left);
    canvas.text(&facts, LEFT + PANEL_WIDTH, LANE_TOP / 2, Alignment::Right);

    let seconds = seconds.max(0.01);
    draw_hits(&mut canvas, hits, seconds);
    let panels: [_; PANELS] =
        std::array::from_fn(|panel| pixel_powers(spectrograms, panel, seconds));
    let loudest = panels[0].iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for (panel, (caption, powers)) in ["Before", "After", "Removed"]
        .into_iter()
        .zip(&panels)
        .enumerate()
    {
        let top = panel_top(panel);
        canvas.text(caption, LEFT + PANEL_WIDTH / 2, top - 13, Alignment::Center);
        for (index, power) in powers.iter().enumerate() {
            let colour = shade(10.0 * (power / loudest).log10());
            canvas.set(
                LEFT + index / PANEL_HEIGHT,
                top + PANEL_HEIGHT - 1 - index % PANEL_HEIGHT,
                colour,
            );
        }
        draw_frequency_axis(&mut canvas, top, spectrograms.top_hz());
    }
    draw_time_axis(&mut canvas, bottom, seconds);
    draw_scale(&mut canvas);
    canvas.to_png()
}

fn shade(db: f32) -> u8 {
    ((1.0 + db / RANGE_DB) * f32::from(SHADES - 1)) as u8
}

/// A panel's power by pixel, in columns from the bottom up. Height goes with the square root of
/// frequency, which gives speech room without squeezing the clicks above it.
fn pixel_powers(spectrograms: &Spectrograms, panel: usize, seconds: f64) -> Vec<f32> {
    let time = |x: usize| seconds * x as f64 / PANEL_WIDTH as f64;
    let bin = |y: usize| {
        (y as f32 / PANEL_HEIGHT as f32).powi(2) * spectrograms.top_hz() / spectrograms.bin_hz
    };
    let rows: Vec<_> = (0..PANEL_HEIGHT)
        .map(|y| bin(y).round() as usize..=bin(y + 1).round() as usize)
        .collect();
    let mut powers = Vec::with_capacity(PANEL_WIDTH * PANEL_HEIGHT);
    for x in 0..PANEL_WIDTH {
        let spectrum = spectrograms.spectrum(panel, time(x)..time(x + 1));
        powers.extend(
            rows.iter()
                .map(|bins| &spectrum[bins.clone()])
                .map(|bins| bins.iter().sum::<f32>() / bins.len() as f32),
        );
    }
    powers
}

/// A bar's height is the share of its time that hits fill, so an hour's typing does not merge
/// into one block.
fn draw_hits(canvas: &mut Canvas, hits: &Hits, seconds: f64) {
    let mut filled = [0.0; PANEL_WIDTH];
    for hit in hits.iter() {
        let [start, end] = [hit.start, hit.end].map(|time| time / seconds * PANEL_WIDTH as f64);
        for (x, filled) in filled
            .iter_mut()
            .enumerate()
            .take(end.ceil() as usize)
            .skip(start as usize)
        {
            *filled += end.min(x as f64 + 1.0) - start.max(x as f64);
        }
    }
    let fullest = filled.iter().copied().fold(0.0, f64::max);
    canvas.text(
        "Hits",
        LEFT - 2 * TICK,
        LANE_TOP + LANE_HEIGHT / 2,
        Alignment::Right,
    );
    canvas.fill(LEFT, LANE_TOP, PANEL_WIDTH, LANE_HEIGHT, LANE);
    for (x, filled) in filled
        .into_iter()
        .enumerate()
        .filter(|(_, filled)| *filled > 0.0)
    {
        let height = ((filled / fullest * LANE_HEIGHT as f64).round() as usize).max(TICK);
        canvas.fill(LEFT + x, LANE_TOP + LANE_HEIGHT - height, 1, height, MARK);
    }
}

fn draw_frequency_axis(canvas: &mut Canvas, top: usize, top_hz: f32) {
    const LINE_HEIGHT: usize = 20;
    canvas.text("kHz", LEFT - 2 * TICK, top - 16, Alignment::Right);
    let mut free = 0;
    for khz in [0.0, 0.25, 1.0, 2.0, 4.0, 8.0, 16.0]
        .into_iter()
        .filter(|khz| khz * 1000.0 <= top_hz)
    {
        let height = ((khz * 1000.0 / top_hz).sqrt() * (PANEL_HEIGHT - 1) as f32) as usize;
        if height >= free {
            let y = top + PANEL_HEIGHT - 1 - height;
            canvas.fill(LEFT - TICK, y, TICK, 1, INK);
            canvas.text(
                &khz.to_string(),
                LEFT - 2 * TICK,
                y.clamp(top + 4, top + PANEL_HEIGHT - 4),
                Alignment::Right,
            );
            free = height + LINE_HEIGHT;
        }
    }
}

fn draw_time_axis(canvas: &mut Canvas, bottom: usize, seconds: f64) {
    const MOST_LABELS: f64 = 12.0;
    let steps = [
        0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0,
        600.0, 900.0, 1800.0,
    ];
    let hours = (seconds / MOST_LABELS / 3600.0).ceil() * 3600.0;
    let step = steps
        .into_iter()
        .find(|step| seconds / step <= MOST_LABELS)
        .unwrap_or(hours);
    for time in (0..=(seconds / step + 1e-9) as usize).map(|count| count as f64 * step) {
        let x = LEFT + (time / seconds * (PANEL_WIDTH - 1) as f64).round() as usize;
        for panel in 0..PANELS {
            canvas.fill(x, panel_top(panel) + PANEL_HEIGHT, 1, TICK, INK);
        }
        let label = if seconds < 60.0 {
            ((time * 100.0).round() / 100.0).to_string()
        } else {
            clock::position(time, 0)
        };
        canvas.text(&label, x, bottom + 18, Alignment::Center);
    }
    let unit = if seconds < 60.0 {
        "s"
    } else if seconds < 3600.0 {
        "min:s"
    } else {
        "h:min:s"
    };
    canvas.text(
        &format!("Time ({unit})"),
        LEFT + PANEL_WIDTH / 2,
        bottom + 44,
        Alignment::Center,
    );
}

/// The colours' key, in decibels below the loudest point.
fn draw_scale(canvas: &mut Canvas) {
    const WIDTH: usize = 18;
    let (x, top) = (LEFT + PANEL_WIDTH + 22, panel_top(0));
    canvas.text("dB", x, top - 16, Alignment::Left);
    for y in 0..PANEL_HEIGHT {
        canvas.fill(
            x,
            top + y,
            WIDTH,
            1,
            shade(-RANGE_DB * y as f32 / PANEL_HEIGHT as f32),
        );
    }
    for quarter in 0..=4 {
        let y = top + quarter * (PANEL_HEIGHT - 1) / 4;
        canvas.fill(x + WIDTH, y, TICK, 1, INK);
        canvas.text(
            &(0.0 - RANGE_DB * quarter as f32 / 4.0).to_string(),
            x + WIDTH + 2 * TICK,
            y,
            Alignment::Left,
        );
    }
}
