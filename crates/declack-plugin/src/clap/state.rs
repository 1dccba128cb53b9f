//! What is saved in the host's project: a tag, each control as a little-endian `f32`, then the
//! profile's bytes if there is one.

use std::io::{BufRead, BufReader, Read, Write};

use clack_extensions::state::PluginStateImpl;
use clack_plugin::prelude::PluginError;
use clack_plugin::stream::{InputStream, OutputStream};

use super::main_thread::MainThread;
use crate::controls::Control;

/// Names the layout and its version.
const TAG: [u8; 8] = *b"declack2";
/// The first layout, which has only the controls that come before the sensitivity.
const FIRST_TAG: [u8; 8] = *b"declack1";

impl PluginStateImpl for MainThread<'_> {
    fn save(&self, output: &mut OutputStream) -> Result<(), PluginError> {
        output.write_all(&TAG)?;
        let controls = self.shared.params.controls().map(f32::to_le_bytes);
        output.write_all(controls.as_flattened())?;
        if let Some(profile) = self.settled_profile() {
            output.write_all(&profile.to_bytes())?;
        }
        Ok(())
    }

    /// Changes nothing unless the whole state is valid.
    fn load(&self, input: &mut InputStream) -> Result<(), PluginError> {
        let mut tag = [0; TAG.len()];
        input.read_exact(&mut tag)?;
        let count = match tag {
            TAG => Control::ALL.len(),
            FIRST_TAG => Control::Sensitivity as usize,
            _ => return Err(PluginError::Message("not a state that this declack saved")),
        };
        let mut controls = Control::ALL.map(|control| control.default().to_le_bytes());
        input.read_exact(controls[..count].as_flattened_mut())?;
        let mut rest = BufReader::new(input);
        let profile = match rest.fill_buf()? {
            [] => None,
            _ => Some(declack_profiles::read_from(rest)?),
        };

        for (control, bytes) in Control::ALL.into_iter().zip(controls) {
            self.shared.params.set(control, f32::from_le_bytes(bytes));
        }
        self.restore(profile);
        Ok(())
    }
}
