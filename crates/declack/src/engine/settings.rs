use crate::{Controls, Error, Method, Output, Regions};

/// The controls in the form that processing uses.
pub struct Settings {
    pub controls: Controls,
    pub least_gain: f32,
    /// The output's shares of the input and of the removed signal.
    pub blend: [f32; 2],
    /// Where a recording is cleaned, if not everywhere.
    pub regions: Option<Regions>,
}

impl Settings {
    /// `method` is `None` for a stage of the user's own.
    pub fn new(method: Option<Method>, controls: Controls) -> Result<Self, Error> {
        if controls.limit_db.is_nan() || controls.limit_db < 0.0 {
            return Err(Error::Limit(controls.limit_db));
        }
        if !(0.0..=1.0).contains(&controls.sensitivity) {
            return Err(Error::Sensitivity(controls.sensitivity));
        }
        if let Some(method) = method
            && controls.keep_background
            && !method.finds_transients()
        {
            return Err(Error::CannotKeepBackground(method));
        }
        Ok(Self {
            controls,
            least_gain: 10f32.powf(-controls.limit_db.min(200.0) / 20.0),
            blend: match controls.output {
                Output::Cleaned => [1.0, -1.0],
                Output::Removed => [0.0, 1.0],
                Output::Bypass => [1.0, 0.0],
            },
            regions: None,
        })
    }
}
