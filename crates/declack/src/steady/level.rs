/// How far the level moves towards a louder frame, and towards a quieter one. So it rises within a
/// word, and outlasts a pause.
const ATTACK: f32 = 0.06;
const RELEASE: f32 = 0.004;

/// A recording's running level. Features are taken relative to it, so that gain does not matter.
#[derive(Clone, Copy, Default)]
pub struct Level {
    ln: f32,
    frames: f32,
}

impl Level {
    /// Takes a frame's positive power. Leave out digital silence.
    #[inline]
    pub fn update(&mut self, power: f32) {
        let ln = power.ln();
        let share = if ln > self.ln { ATTACK } else { RELEASE };
        self.frames += 1.0;
        self.ln += (ln - self.ln) * share.max(1.0 / self.frames);
    }

    pub fn is_known(self) -> bool {
        self.frames > 0.0
    }

    #[inline]
    pub fn ln(self) -> f32 {
        self.ln
    }
}
