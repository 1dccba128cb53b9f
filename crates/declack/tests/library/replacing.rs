//! A running stream takes a new profile.

use declack::{Config, Controls, Error, Method, Replacement, Stream};

use crate::audio::*;

fn new(channels: usize, config: &Config) -> Stream {
    Stream::new(RATE, channels, config).unwrap()
}

#[test]
fn a_new_profile_fades_in_after_a_second_with_no_allocation_or_free() {
    // Whole hops, so that a stream that starts here has the same frames.
    const HOP: usize = 220;
    const AT: usize = 150 * HOP;
    let mut untaught = Config::default();
    untaught.controls.limit_db = 20.0;
    let mut stream = new(1, &untaught);
    let [mut superseded, mut next] =
        [Config::default(), taught(Method::Neural)].map(|it| Replacement::from(new(1, &it)));
    let mut output = TALK.to_vec();
    assert_no_alloc::assert_no_alloc(|| {
        stream.process(&mut output[..AT / 2]).unwrap();
        stream.replace(&mut superseded).unwrap();
        stream.process(&mut output[AT / 2..AT]).unwrap();
        stream.replace(&mut next).unwrap();
        stream.process_channel(0, &mut output[AT..]).unwrap();
    });
    assert_eq!(assert_no_alloc::violation_count(), 0);

    let old = streamed(&mut new(1, &untaught), &TALK, &[512]);
    let mut fresh = new(1, &taught(Method::Neural));
    fresh.set_controls(untaught.controls).unwrap();
    let fresh = [&[0.0; AT][..], &streamed(&mut fresh, &TALK[AT..], &[512])].concat();
    let fade = AT + 101 * HOP + stream.latency();
    assert!(output[..fade] == old[..fade]);
    assert!(output[fade + HOP..] == fresh[fade + HOP..] && fresh[fade..] != old[fade..]);
    for (at, age) in (fade..fade + HOP).zip(0..) {
        let share = (age as f32 + 0.5) / HOP as f32;
        assert!((output[at] - old[at] * (1.0 - share) - fresh[at] * share).abs() < 1e-6);
    }
}

#[test]
fn before_any_audio_or_after_a_reset_it_takes_over_at_once() {
    let (input, config) = (&TALK[..SECOND], taught(Method::Neural));
    let expected = streamed(&mut new(1, &config), input, &[512]);
    for heard in [0, 1000] {
        let mut stream = new(1, &Config::default());
        streamed(&mut stream, &input[..heard], &[512]);
        stream.replace(&mut new(1, &config).into()).unwrap();
        if heard > 0 {
            stream.reset();
        }
        assert!(streamed(&mut stream, input, &[512]) == expected);
    }
}

#[test]
fn a_replacement_must_fit_and_serves_once() {
    let mut stream = new(1, &Config::default());
    for unlike in [new(2, &Config::default()), new(1, &taught(Method::OmLsa))] {
        assert_eq!(stream.replace(&mut unlike.into()), Err(Error::UnlikeStream));
    }
    let mut next = Stream::neural(RATE, 1, &[], Controls::default())
        .unwrap()
        .into();
    assert_eq!(stream.replace(&mut next), Ok(()));
    assert_eq!(stream.replace(&mut next), Err(Error::SpentReplacement));
}
