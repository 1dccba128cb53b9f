//! The `ldlsd` method: the paper's two algorithms as published.

mod ladmap;
mod mixture;
mod presence;
pub mod proximal;
mod stage;

pub use stage::LdlsdStage;
