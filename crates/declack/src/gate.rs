/// Decides from a score when a hit is sounding. It opens high and closes low, so that speech
/// rarely opens it and a hit's tail keeps it open.
#[derive(Clone, Copy)]
pub struct Gate {
    opens_at: f32,
    closes_at: f32,
    is_open: bool,
}

impl Gate {
    pub const fn new(opens_at: f32, closes_at: f32) -> Self {
        Self {
            opens_at,
            closes_at,
            is_open: false,
        }
    }

    pub fn update(&mut self, score: f32) -> bool {
        self.is_open = score
            > if self.is_open {
                self.closes_at
            } else {
                self.opens_at
            };
        self.is_open
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }
}
