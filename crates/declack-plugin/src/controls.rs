//! The controls, as the plain numbers that hosts deal in. LADSPA has all but the last.

use std::ffi::CStr;

use declack::{Controls, Output};

/// Hosts need a finite range, so the top of the limit's range stands for no limit.
pub const NO_LIMIT_DB: f32 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    Limit,
    KeepBackground,
    ListenToRemoved,
    Bypass,
    Sensitivity,
}

/// One value for each of [`Control::ALL`].
pub type Values = [f32; Control::ALL.len()];

impl Control {
    pub const ALL: [Self; 5] = [
        Self::Limit,
        Self::KeepBackground,
        Self::ListenToRemoved,
        Self::Bypass,
        Self::Sensitivity,
    ];

    pub const fn name(self) -> &'static CStr {
        match self {
            Self::Limit => c"Limit (dB)",
            Self::KeepBackground => c"Keep background",
            Self::ListenToRemoved => c"Listen to removed",
            Self::Bypass => c"Bypass",
            Self::Sensitivity => c"Sensitivity",
        }
    }

    pub const fn is_switch(self) -> bool {
        !matches!(self, Self::Limit | Self::Sensitivity)
    }

    /// The top of the range; every range starts at 0.
    pub const fn max(self) -> f32 {
        match self {
            Self::Limit => NO_LIMIT_DB,
            _ => 1.0,
        }
    }

    pub const fn default(self) -> f32 {
        match self {
            Self::Limit => NO_LIMIT_DB,
            Self::Sensitivity => 0.5,
            _ => 0.0,
        }
    }

    /// The nearest value in range: hosts may send any number at all.
    pub fn clamp(self, value: f32) -> f32 {
        if value.is_nan() {
            self.default()
        } else {
            value.clamp(0.0, self.max())
        }
    }
}

/// What the library is to do, given the host's values.
pub fn interpret(values: Values) -> Controls {
    let value = |control: Control| control.clamp(values[control as usize]);
    let is_on = |control| value(control) > 0.0;
    Controls {
        limit_db: match value(Control::Limit) {
            NO_LIMIT_DB => f32::INFINITY,
            limit => limit,
        },
        sensitivity: value(Control::Sensitivity),
        keep_background: is_on(Control::KeepBackground),
        output: if is_on(Control::Bypass) {
            Output::Bypass
        } else if is_on(Control::ListenToRemoved) {
            Output::Removed
        } else {
            Output::Cleaned
        },
        ..Controls::default()
    }
}
