use super::settings::Settings;
use super::stretches::cross_fade;
use crate::simd::run;
use crate::stage::Framing;
use crate::stft::sanitise;

/// One channel's samples on their way in and out: blocks become hops, and the input is delayed to
/// meet what is removed from it.
pub struct DelayLine {
    rate: u32,
    hop: usize,
    latency: usize,
    /// A ring of whole hops of input. A copy of its first hop follows it, so that no read wraps.
    history: Vec<f32>,
    /// Where the hop that is being filled starts in the ring.
    newest: usize,
    filled: usize,
    /// The hops that have been processed, counted from the start of the audio.
    steps: u64,
    /// The hop that is being played out.
    ready: Vec<f32>,
    /// The hop that was being played out before a cross-fade.
    outgoing: Vec<f32>,
    untouched: Vec<f32>,
    /// The last hop's blend, from which the next one glides.
    blend: Option<[f32; 2]>,
}

impl DelayLine {
    pub fn new(framing: &Framing, latency: usize) -> Self {
        let hop = framing.hop();
        Self {
            rate: framing.rate(),
            hop,
            latency,
            history: vec![0.0; latency.next_multiple_of(hop) + hop],
            newest: 0,
            filled: 0,
            steps: 0,
            ready: vec![0.0; hop],
            outgoing: vec![0.0; hop],
            untouched: vec![0.0; hop],
            blend: None,
        }
    }

    /// Forgets all audio, and takes the next hop for this step's.
    pub fn restart_at(&mut self, step: u64) {
        self.history.fill(0.0);
        self.ready.fill(0.0);
        (self.newest, self.filled, self.steps, self.blend) = (0, 0, step, None);
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Samples that the hop still lacks.
    pub fn room(&self) -> usize {
        self.hop - self.filled
    }

    /// Swaps every `stride`th sample for one of output. They must fit in the hop.
    pub fn exchange(&mut self, block: &mut [f32], stride: usize) {
        let count = block.len().div_ceil(stride);
        let input = &mut self.history[self.newest + self.filled..][..count];
        let output = &self.ready[self.filled..][..count];
        if stride == 1 {
            input.copy_from_slice(block);
            block.copy_from_slice(output);
        } else {
            for (frame, (input, output)) in
                block.chunks_mut(stride).zip(input.iter_mut().zip(output))
            {
                *input = std::mem::replace(&mut frame[0], *output);
            }
        }
        self.filled += count;
        if self.room() == 0 && self.newest == 0 {
            let ring = self.ring();
            self.history.copy_within(..self.hop, ring);
        }
    }

    fn ring(&self) -> usize {
        self.history.len() - self.hop
    }

    /// The hop that has just been filled.
    pub fn newest(&self) -> &[f32] {
        &self.history[self.newest..][..self.hop]
    }

    /// Makes the next hop of output.
    pub fn play(&mut self, removed: &[f32], settings: &Settings) {
        let start = (self.newest + self.hop + self.ring() - self.latency) % self.ring();
        let input = &self.history[start..][..self.hop];
        let (from, to) = (self.blend.unwrap_or(settings.blend), settings.blend);
        run!(_ => blend(input, removed, from, to, &mut self.ready));

        if let Some(regions) = &settings.regions {
            for (untouched, input) in self.untouched.iter_mut().zip(input) {
                *untouched = input * to[0];
            }
            let position = (self.steps as i64 + 1) * self.hop as i64 - self.latency as i64;
            regions.apply_at(self.rate, 1, position, &self.untouched, &mut self.ready);
        }
    }

    /// As [`Self::play`], fading from the hop that it last made.
    pub fn fade_to(&mut self, removed: &[f32], settings: &Settings) {
        std::mem::swap(&mut self.ready, &mut self.outgoing);
        self.play(removed, settings);
        cross_fade(&self.outgoing, &mut self.ready, self.hop, 1);
    }

    pub fn next_hop(&mut self, settings: &Settings) {
        self.newest = (self.newest + self.hop) % self.ring();
        (self.filled, self.blend) = (0, Some(settings.blend));
        self.steps += 1;
    }
}

/// Mixes the input with the removed signal, moving from one blend to another across the hop.
#[inline(always)]
fn blend(input: &[f32], removed: &[f32], from: [f32; 2], to: [f32; 2], out: &mut [f32]) {
    let step = [0, 1].map(|part| (to[part] - from[part]) / out.len() as f32);
    for (n, (out, (&input, removed))) in out.iter_mut().zip(input.iter().zip(removed)).enumerate() {
        let n = n as i32 as f32;
        *out = sanitise(input) * (from[0] + n * step[0]) + removed * (from[1] + n * step[1]);
    }
}
