//! Mixes a scene in the spectral domain, where each layer's equaliser costs one multiplication.

use declack::internals::{Analyser, BANDS, Buffer, FEATURES, Features, Synthesiser, pool};
use declack::stage::{Framing, Spectrum};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::Floats;

/// Samples, their rate, and a gain for each bin.
type Layer<'py> = (PyReadonlyArray1<'py, f32>, u32, PyReadonlyArray1<'py, f32>);

const FULL_RATE: u32 = 48_000;
/// The loss resynthesises audio at this rate, and uses band powers above its top.
const LOSS_RATE: u32 = 16_000;

struct Source<'a> {
    samples: &'a [f32],
    framing: &'a Framing,
    gains: Buffer,
    analyser: Analyser,
    spectrum: Spectrum,
}

impl Source<'_> {
    fn add_to(&mut self, frame: usize, mixture: &mut Spectrum) {
        let samples = &self.samples[frame * self.framing.hop()..][..self.framing.size()];
        self.analyser.analyse(samples, &mut self.spectrum);
        mixture.add(&self.spectrum, &self.gains);
    }
}

/// Returns flat arrays with a row for each of `frames` frames:
/// the features, band by band; the mixture's complex spectrum to 8 kHz; the speech at 16 kHz; and
/// the band powers of the speech, of that with the background, and of everything.
///
/// Layers are at 16 or 48 kHz, and at least four hops longer than the frames.
#[pyfunction]
pub fn mix<'py>(
    py: Python<'py>,
    frames: usize,
    speech: Vec<Layer<'py>>,
    background: Vec<Layer<'py>>,
    transients: Vec<Layer<'py>>,
) -> PyResult<[Floats<'py>; 4]> {
    let (full, narrow) = (Framing::low_delay(FULL_RATE), Framing::low_delay(LOSS_RATE));
    let roles = [&speech, &background, &transients];
    let mut sources = [(); 3].map(|()| Vec::new());
    for (layers, sources) in roles.iter().zip(&mut sources) {
        for (samples, rate, gains) in *layers {
            let framing = if *rate == FULL_RATE { &full } else { &narrow };
            sources.push(Source {
                samples: samples.as_slice()?,
                framing,
                gains: Buffer::padded(gains.as_slice()?),
                analyser: Analyser::new(framing),
                spectrum: Spectrum::silence(framing),
            });
        }
    }
    let is_full = roles
        .iter()
        .copied()
        .flatten()
        .any(|layer| layer.1 == FULL_RATE);
    let framing = if is_full { &full } else { &narrow };
    let (mut features, mut mixture) = (Features::new(framing), Spectrum::silence(framing));
    let (mut synthesiser, nothing) = (Synthesiser::new(&narrow), Buffer::zeros(narrow.bins()));

    let sizes = [FEATURES * BANDS, 2 * narrow.bins(), narrow.hop(), 3 * BANDS];
    let [mut inputs, mut spectra, mut clean, mut powers] =
        sizes.map(|size| Vec::with_capacity(size * (frames + 1)));
    for frame in 0..=frames {
        mixture.clear();
        for (role, sources) in sources.iter_mut().enumerate() {
            sources
                .iter_mut()
                .for_each(|source| source.add_to(frame, &mut mixture));
            if role == 0 {
                clean.extend_from_slice(synthesiser.removed(&mixture, [&nothing, &[]], 1.0));
            }
            let mut bands = [0.0; BANDS];
            pool(mixture.power(), &mut bands);
            powers.extend(bands);
        }
        let bins = mixture.re().iter().zip(mixture.im()).take(narrow.bins());
        spectra.extend(bins.flat_map(|(&re, &im)| [re, im]));
        let values = features.step(&mixture);
        // The first step only fills the look-ahead.
        if frame > 0 {
            let by_band: [[f32; FEATURES]; BANDS] = std::array::from_fn(|band| {
                std::array::from_fn(|feature| values[feature * BANDS + band])
            });
            inputs.extend_from_slice(by_band.as_flattened());
        }
    }
    let mut arrays = [inputs, spectra, clean, powers];
    arrays
        .iter_mut()
        .zip(sizes)
        .for_each(|(array, size)| array.truncate(size * frames));
    Ok(arrays.map(|array| array.into_pyarray(py)))
}
