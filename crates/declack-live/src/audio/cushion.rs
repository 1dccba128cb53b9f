//! How much audio a sound server must hold, judged by the longest recent pause in feeding it.

/// Seconds held on a calm machine: the three blocks that both servers insist on, and a little more.
const LEAST: f64 = 0.018;
/// The most seconds held. More would hinder a conversation.
const MOST: f64 = 0.100;
/// What is held, in longest pauses. A machine that has paused so long will soon pause longer.
const HEADROOM: f64 = 2.0;
/// Seconds of pause beyond which no cushion would have helped, so that none is added.
const STALL: f64 = 0.2;
/// Seconds at a stream's start in which pauses say nothing about the machine.
const STARTING: f64 = 0.5;
/// Seconds for which a cushion is kept after it was last needed.
const HOLD: f64 = 10.0;
/// Seconds then given back each second: slowly enough to be resampled away unheard.
const RELEASE: f64 = 0.002;

/// Times are seconds since the stream started.
pub struct Cushion {
    seconds: f64,
    last_fed: f64,
    last_needed: f64,
}

impl Default for Cushion {
    fn default() -> Self {
        Self {
            seconds: LEAST,
            last_fed: 0.0,
            last_needed: 0.0,
        }
    }
}

impl Cushion {
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    pub fn note_fed(&mut self, now: f64) {
        let pause = now - std::mem::replace(&mut self.last_fed, now);
        if now - self.last_needed > HOLD {
            self.seconds = LEAST.max(self.seconds - RELEASE * pause);
        }
        let needed = MOST.min(HEADROOM * pause);
        if now > STARTING && pause < STALL && needed >= self.seconds {
            (self.seconds, self.last_needed) = (needed, now);
        }
    }
}
