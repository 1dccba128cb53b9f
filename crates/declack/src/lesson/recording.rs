//! Turns one recording's samples into the frames that a lesson searches.

use bytemuck::Zeroable;

use super::speech::Heard;
use crate::bands::{self, BANDS, Bands};
use crate::neural::{Listener, Model, Outputs};
use crate::stft::{Analyser, Framing, Spectrum, sanitise};

pub struct Recording {
    pub framing: Framing,
    /// For each channel, its product with the mix of those before it, summed so far.
    agreement: Vec<f64>,
    analyser: Analyser,
    spectrum: Spectrum,
    listener: Option<Listener>,
    pending: Vec<f32>,
    /// The frame that waits for the network's look-ahead.
    last: Bands,
    pub frames: Vec<Bands>,
    pub heard: Vec<Heard>,
    pub has_sound: bool,
}

impl Recording {
    pub fn new(rate: u32, channels: usize, listens_for_speech: bool) -> Self {
        let framing = Framing::low_delay(rate);
        Self {
            agreement: vec![0.0; channels],
            analyser: Analyser::new(&framing),
            spectrum: Spectrum::silence(&framing),
            listener: listens_for_speech.then(|| Listener::new(&framing, &Model::neural(), &[])),
            pending: vec![0.0; framing.size() - framing.hop()],
            last: [0.0; BANDS],
            frames: Vec::new(),
            heard: Vec::new(),
            has_sound: false,
            framing,
        }
    }

    pub fn channels(&self) -> usize {
        self.agreement.len()
    }

    /// Takes at most a hop of interleaved samples.
    pub fn push(&mut self, samples: &[f32]) {
        for frame in samples.chunks(self.agreement.len()) {
            let mut mixed = sanitise(frame[0]);
            for (&sample, agreement) in frame.iter().zip(&mut self.agreement).skip(1) {
                // A channel wired the other way round would cancel the rest.
                *agreement += f64::from(sanitise(sample) * mixed);
                mixed += sanitise(sample) * agreement.signum() as f32;
            }
            self.pending.push(mixed);
        }
        let Some(frame) = self.pending.get(..self.framing.size()) else {
            return;
        };
        self.analyser.analyse(frame, &mut self.spectrum);
        self.pending.drain(..self.framing.hop());
        self.has_sound |= !self.spectrum.is_silent();
        let mut outputs = Outputs::zeroed();
        if let Some(listener) = &mut self.listener
            && listener.step(&self.spectrum)
        {
            listener.read_out(&mut outputs);
        }
        self.heard.push(Heard::new(&self.last, &outputs));
        self.frames.push(self.last);
        bands::pool(self.spectrum.power(), &mut self.last);
    }
}
