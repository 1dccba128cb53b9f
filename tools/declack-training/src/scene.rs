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
const ROLES: usize = 4;
/// The first roles, which a network may be asked to leave.
const WANTED_ROLES: usize = 2;

struct Source<'a> {
    samples: &'a [f32],
    framing: &'a Framing,
    gains: Buffer,
    analyser: Analyser,
    spectrum: Spectrum,
}

impl Source<'_> {
    fn analyse(&mut self, frame: usize) {
        let samples = &self.samples[frame * self.framing.hop()..][..self.framing.size()];
        self.analyser.analyse(samples, &mut self.spectrum);
    }
}

fn extend_with_bands(powers: &mut Vec<f32>, spectrum: &Spectrum) {
    let mut bands = [0.0; BANDS];
    pool(spectrum.power(), &mut bands);
    powers.extend(bands);
}

/// Takes the layers of speech, kept music, background and transients. Each is at 16 or 48 kHz, and
/// at least four hops longer than the frames.
///
/// Returns flat arrays with a row for each frame:
/// - the features, band by band;
/// - the mixture's spectrum to 8 kHz, real parts and then imaginary;
/// - a hop at 16 kHz of the speech, and of that with the music;
/// - band powers after each role is added, then those of the transients alone.
#[pyfunction]
pub fn mix<'py>(
    py: Python<'py>,
    frames: usize,
    roles: [Vec<Layer<'py>>; ROLES],
) -> PyResult<[Floats<'py>; 4]> {
    let (full, narrow) = (Framing::low_delay(FULL_RATE), Framing::low_delay(LOSS_RATE));
    let mut sources = [(); ROLES].map(|()| Vec::new());
    for (layers, sources) in roles.iter().zip(&mut sources) {
        for (samples, rate, gains) in layers {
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
    let is_full = roles.iter().flatten().any(|layer| layer.1 == FULL_RATE);
    let framing = if is_full { &full } else { &narrow };
    let mut features = Features::new(framing);
    let [mut mixture, mut transients] = [(); 2].map(|()| Spectrum::silence(framing));
    let mut synthesisers = [(); WANTED_ROLES].map(|()| Synthesiser::new(&narrow));
    let nothing = Buffer::zeros(narrow.bins());

    let sizes = [
        FEATURES * BANDS,
        2 * narrow.bins(),
        WANTED_ROLES * narrow.hop(),
        (ROLES + 1) * BANDS,
    ];
    let [mut inputs, mut spectra, mut wanted, mut powers] =
        sizes.map(|size| Vec::with_capacity(size * (frames + 1)));
    for frame in 0..=frames {
        mixture.clear();
        transients.clear();
        for (role, sources) in sources.iter_mut().enumerate() {
            for source in sources {
                source.analyse(frame);
                mixture.add(&source.spectrum, &source.gains);
                if role == ROLES - 1 {
                    transients.add(&source.spectrum, &source.gains);
                }
            }
            if let Some(synthesiser) = synthesisers.get_mut(role) {
                wanted.extend_from_slice(synthesiser.removed(&mixture, [&nothing, &[]], 1.0));
            }
            extend_with_bands(&mut powers, &mixture);
        }
        extend_with_bands(&mut powers, &transients);
        spectra.extend_from_slice(&mixture.re()[..narrow.bins()]);
        spectra.extend_from_slice(&mixture.im()[..narrow.bins()]);
        let values = features.step(&mixture);
        // The first step only fills the look-ahead.
        if frame > 0 {
            let by_band: [[f32; FEATURES]; BANDS] = std::array::from_fn(|band| {
                std::array::from_fn(|feature| values[feature * BANDS + band])
            });
            inputs.extend_from_slice(by_band.as_flattened());
        }
    }
    let mut arrays = [inputs, spectra, wanted, powers];
    arrays
        .iter_mut()
        .zip(sizes)
        .for_each(|(array, size)| array.truncate(size * frames));
    Ok(arrays.map(|array| array.into_pyarray(py)))
}
