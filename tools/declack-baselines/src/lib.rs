//! The methods that declack's papers compare themselves with, for measurement only.
//!
//! Each takes a whole mono clip and returns one of the same length, with no lag. They are rebuilt
//! from their papers and have not been checked against their authors' programs.

mod diffusion;
mod graph_steps;
mod klt;
mod mmse_spp;
mod nmf;
mod nmf_rpca;
mod rpca;
mod spectrogram;

pub use diffusion::diffusion;
pub use graph_steps::graph_with_repairs;
pub use klt::klt;
pub use mmse_spp::mmse_spp;
pub use nmf::Dictionary;
pub use nmf_rpca::nmf_rpca;
pub use rpca::rpca;
