//! A microphone's own sound, for a lesson.

use crate::open_device::{CHECK_INTERVAL, OpenDevice, Priority};
use crate::{Device, Error, Host};

/// Seconds of audio that can wait to be read.
const QUEUE_SECONDS: usize = 10;

pub struct Recorder {
    open: OpenDevice,
    queue: rtrb::Consumer<f32>,
}

impl Recorder {
    pub fn open(host: &dyn Host, device: &Device) -> Result<Self, Error> {
        let (mut producer, queue) = rtrb::RingBuffer::new(QUEUE_SECONDS * device.rate as usize);
        let open = OpenDevice::new(
            host,
            device,
            Priority::Ordinary,
            move |block: &mut [f32]| {
                let _ = producer.push_partial_slice(block);
            },
        )?;
        Ok(Self { open, queue })
    }

    /// Waits a moment, and returns up to `most` of the samples that have come.
    pub fn read(&mut self, most: usize) -> Result<Vec<f32>, Error> {
        std::thread::sleep(CHECK_INTERVAL);
        if let Some(loss) = self.open.check() {
            return Err(self.open.lost(loss));
        }
        let samples = std::iter::from_fn(|| self.queue.pop().ok());
        Ok(samples.take(most).collect())
    }
}
