//! A picture of 256 colours with a built-in font, so that it needs nothing from the system.

use std::convert::Infallible;

use anyhow::Result;
use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_10X20;
use embedded_graphics::pixelcolor::Gray8;
use embedded_graphics::prelude::*;
pub use embedded_graphics::text::Alignment;
use embedded_graphics::text::{Baseline, Text, TextStyleBuilder};

/// Colours 0 to `SHADES - 1` run from quiet to loud.
pub const SHADES: u8 = 250;
pub const PAPER: u8 = 250;
pub const INK: u8 = 251;
pub const LANE: u8 = 252;
pub const MARK: u8 = 253;

pub const LETTER_WIDTH: usize = 10;

/// Black through purple and orange to pale yellow: always brighter, so it reads in grey too.
const RAMP: [[f32; 3]; 6] = [
    [0.0, 0.0, 8.0],
    [58.0, 16.0, 108.0],
    [142.0, 40.0, 124.0],
    [222.0, 76.0, 96.0],
    [252.0, 160.0, 104.0],
    [252.0, 250.0, 196.0],
];

pub struct Canvas {
    width: usize,
    pixels: Vec<u8>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self {
            width,
            pixels: vec![PAPER; width * height],
        }
    }

    pub fn set(&mut self, x: usize, y: usize, colour: u8) {
        self.pixels[y * self.width + x] = colour;
    }

    pub fn fill(&mut self, x: usize, y: usize, width: usize, height: usize, colour: u8) {
        for row in y..y + height {
            self.pixels[row * self.width + x..][..width].fill(colour);
        }
    }

    /// `y` is the middle of the line.
    pub fn text(&mut self, text: &str, x: usize, y: usize, alignment: Alignment) {
        let font = MonoTextStyle::new(&FONT_10X20, Gray8::new(INK));
        let style = TextStyleBuilder::new()
            .alignment(alignment)
            .baseline(Baseline::Middle)
            .build();
        let Ok(_) =
            Text::with_text_style(text, Point::new(x as i32, y as i32), font, style).draw(self);
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        let shades = (0..SHADES).flat_map(|shade| {
            let place = f32::from(shade) / f32::from(SHADES) * (RAMP.len() - 1) as f32;
            let (low, high) = (RAMP[place as usize], RAMP[place as usize + 1]);
            [0, 1, 2].map(|part| (low[part] + (high[part] - low[part]) * place.fract()) as u8)
        });
        let others = [
            [255, 255, 255],
            [30, 30, 36],
            [232, 236, 240],
            [0, 130, 160],
        ];

        let mut png = Vec::new();
        let Size { width, height } = self.size();
        let mut encoder = png::Encoder::new(&mut png, width, height);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(
            shades
                .chain(others.into_iter().flatten())
                .collect::<Vec<_>>(),
        );
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        writer.finish()?;
        Ok(png)
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        Size::new(self.width as u32, (self.pixels.len() / self.width) as u32)
    }
}

impl DrawTarget for Canvas {
    /// The grey level stands for a place in the palette.
    type Color = Gray8;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Gray8>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(point, colour) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            self.set(point.x as usize, point.y as usize, colour.luma());
        }
        Ok(())
    }
}
