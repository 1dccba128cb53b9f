//! A session on a host whose devices the test controls.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use declack::Config;
use declack_live::audio::bridge::Pace;
use declack_live::{Callback, Device, Direction, Error, Health, Host, Kind, Loss, Session};

type Opened = (Device, Box<dyn Callback>, Arc<Health>);

#[derive(Default)]
struct Headset {
    rate: u32,
    /// Listings that it will yet be missing from.
    away: u32,
    streams: RefCell<Vec<Opened>>,
}

impl Headset {
    fn device(&self, direction: Direction) -> Device {
        Device {
            direction,
            id: "headset".into(),
            description: "Headset".into(),
            serial: 0,
            rate: self.rate,
            kind: Kind::Real,
            is_default: true,
        }
    }

    fn start_session(&self) -> Session {
        let [input, output] = [Direction::Input, Direction::Output].map(|way| self.device(way));
        Session::start(self, &input, &output, &Config::default()).unwrap()
    }
}

impl Host for Headset {
    fn devices(&mut self, direction: Direction) -> Result<Vec<Device>, Error> {
        let is_there = self.away == 0;
        self.away = self.away.saturating_sub(1);
        Ok(Vec::from_iter(is_there.then(|| self.device(direction))))
    }

    fn start(
        &self,
        device: &Device,
        callback: Box<dyn Callback>,
        health: Arc<Health>,
    ) -> Result<Box<dyn Any>, Error> {
        (self.streams.borrow_mut()).push((device.clone(), callback, health));
        Ok(Box::new(()))
    }

    fn pace(&self) -> Pace {
        Pace {
            block: 0.01,
            output_waits: false,
        }
    }
}

fn headset() -> Headset {
    Headset {
        rate: 48_000,
        ..Headset::default()
    }
}

#[test]
fn a_device_that_changes_its_rate_is_opened_again() {
    for side in [0, 1] {
        let mut headset = headset();
        let session = headset.start_session();
        headset.streams.take()[side].2.end(Loss::Reconfigured);
        (headset.rate, headset.away) = (16_000, 2);
        let mut session = session.reopen_if_reconfigured(&mut headset).unwrap();
        let mut streams = headset.streams.take();
        assert_eq!(
            Vec::from_iter(streams.iter().map(|it| it.0.rate)),
            [16_000; 2]
        );
        streams[0].1.process(&mut [0.25; 160]);
        assert_eq!(session.read().unwrap().input, [0.25; 160]);
    }
}

#[test]
fn a_device_that_has_gone_is_named() {
    let mut headset = headset();
    let session = headset.start_session();
    headset.streams.take()[0]
        .2
        .end(Loss::Gone("unplugged".into()));
    let mut session = session.reopen_if_reconfigured(&mut headset).unwrap();
    let error = session.read().err().unwrap();
    assert_eq!(error.to_string(), r#"lost the input "Headset": unplugged"#);
}

#[test]
fn changes_reach_the_audio_thread_without_its_allocating_or_freeing() {
    let headset = headset();
    let mut session = headset.start_session();
    let mut streams = headset.streams.take();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..4 {
        let bypass = round % 2 == 1;
        let mut controls = declack::Controls::default();
        if bypass {
            controls.output = declack::Output::Bypass;
        }
        session.set_controls(controls);
        session.set_profiles(&[]).unwrap();
        let mut block = [0.0; 480];
        let heap = allocation_counter::measure(|| {
            for _ in 0..150 {
                block.fill_with(|| 0.1 * (random.f32() - 0.5));
                streams[0].1.process(&mut block);
                streams[1].1.process(&mut [0.0; 480]);
            }
        });
        assert_eq!((heap.count_total, heap.count_current), (0, 0));
        assert_eq!(declack_live::audio::peak(&block) > 0.04, bypass);
    }
}
