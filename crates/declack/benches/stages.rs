//! The time that each stage takes on one 10 ms frame, as a Markdown table.

use std::hint::black_box;
use std::time::Instant;

use declack::internals::*;
use declack::stage::{Framing, Spectrum};
use declack::{Config, Method, Model, Stream};

const RATES: [u32; 5] = [8_000, 16_000, 44_100, 48_000, 96_000];
const FRAMES: usize = 64;

/// Noise with a click every fifth of a second, and its spectra.
struct Input {
    framing: Framing,
    samples: Vec<f32>,
    spectra: Vec<Spectrum>,
}

impl Input {
    fn new(rate: u32) -> Self {
        let (framing, mut rng) = (Framing::low_delay(rate), fastrand::Rng::with_seed(1));
        let level = |n: usize| 0.001 + 0.3 * (-200.0 * (n as f32 / rate as f32 % 0.2)).exp();
        let samples: Vec<f32> = (0..2 * rate as usize)
            .map(|n| (rng.f32() - 0.5) * level(n))
            .collect();
        let mut spectra = Vec::new();
        each_spectrum(&samples[..FRAMES * framing.hop()], &framing, |spectrum| {
            spectra.push(spectrum.clone())
        });
        Self {
            framing,
            samples,
            spectra,
        }
    }

    fn frame(&self, index: usize, len: usize) -> &[f32] {
        &self.samples[index * self.framing.hop()..][..len]
    }
}

/// Prints a row: the best microseconds per frame at each rate, of the step that `prepare` makes.
fn row<'a, Step: FnMut(usize)>(
    name: &str,
    inputs: &'a [Input],
    prepare: impl Fn(&'a Input) -> Step,
) {
    print!("| {name} |");
    for input in inputs {
        let mut step = prepare(input);
        let round = |_| {
            let start = Instant::now();
            (0..FRAMES).for_each(&mut step);
            start.elapsed()
        };
        let best = (0..100).map(round).min().unwrap_or_default();
        print!(" {:.2} |", best.as_secs_f64() * 1e6 / FRAMES as f64);
    }
    println!();
}

fn main() {
    let inputs = RATES.map(Input::new);
    println!(
        "| µs per frame |{}",
        RATES
            .map(|rate| format!(" {} kHz |", rate as f32 / 1000.0))
            .concat()
    );
    println!("|---|{}", "--:|".repeat(RATES.len()));
    row("The two FFTs alone", &inputs, |input| {
        let (mut planner, half) = (rustfft::FftPlanner::<f32>::new(), input.framing.size() / 2);
        let both = [
            planner.plan_fft_forward(half),
            planner.plan_fft_inverse(half),
        ];
        let (mut values, mut scratch) = (
            vec![Default::default(); half],
            vec![Default::default(); 2 * half],
        );
        move |_| {
            both.iter()
                .for_each(|fft| fft.process_with_scratch(black_box(&mut values), &mut scratch))
        }
    });
    row("Analysis", &inputs, |input| {
        let (mut analyser, mut spectrum) =
            (Analyser::new(&input.framing), input.spectra[0].clone());
        move |frame| {
            analyser.analyse(
                input.frame(frame, input.framing.size()),
                black_box(&mut spectrum),
            )
        }
    });
    row("Synthesis", &inputs, |input| {
        let (mut synthesiser, gains) = (
            Synthesiser::new(&input.framing),
            Buffer::zeros(input.framing.bins()),
        );
        move |frame| {
            _ = black_box(synthesiser.removed(&input.spectra[frame % 4], [&gains, &[]], 0.0))
        }
    });
    row("IMCRA", &inputs, |input| {
        let mut imcra = Imcra::new(input.framing.bins());
        move |frame| imcra.update(input.spectra[frame].power())
    });
    row("OM-LSA", &inputs, |input| {
        let (bins, noise) = (input.framing.bins(), input.spectra[10].power());
        let (mut omlsa, mut gains) = (OmLsa::new(bins, 256), Buffer::zeros(bins));
        move |frame| {
            omlsa.gains(
                input.spectra[frame].power(),
                noise,
                Evidence::None,
                black_box(&mut gains),
            )
        }
    });
    row("Graph filter", &inputs, |input| {
        let mut estimator = TransientEstimator::new(&input.framing, &[]);
        move |frame| estimator.step(&input.spectra[frame])
    });
    row("Network's features", &inputs, |input| {
        let mut features = Features::new(&input.framing);
        move |frame| _ = black_box(features.step(&input.spectra[frame]))
    });
    row(
        "`neural`'s features and network, taught",
        &inputs,
        |input| {
            let profile =
                observe(&input.samples, input.framing.rate()).expect("the input has clicks");
            let mut listener = Listener::new(&input.framing, &Model::neural(), &[profile]);
            move |frame| _ = black_box(listener.step(&input.spectra[frame]))
        },
    );
    for method in [Method::Studio, Method::Neural, Method::Graph, Method::OmLsa] {
        row(&format!("All of `{method}`"), &inputs, |input| {
            let config = Config {
                method,
                ..Config::default()
            };
            let mut stream =
                Stream::new(input.framing.rate(), 1, &config).expect("the rate is valid");
            let mut block = vec![0.0; input.framing.hop()];
            move |frame| {
                block.copy_from_slice(input.frame(frame, input.framing.hop()));
                _ = stream.process(black_box(&mut block));
            }
        });
    }
}
