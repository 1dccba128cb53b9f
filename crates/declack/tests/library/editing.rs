//! Hits, labels, and cleaning only where the editor says.

use declack::{
    Cleaner, Config, Ending, LabelError, Method, Output, Regions, parse_time, read_labels,
};
use proptest::prelude::*;

use crate::audio::*;

fn clean_within(regions: Regions, input: &[f32], config: &Config) -> Ending {
    let mut cleaner = Cleaner::new(RATE, 1, config).unwrap();
    cleaner.set_regions(regions);
    in_blocks(&mut cleaner, input, &[1000])
}

fn ranges(track: &str) -> Vec<std::ops::Range<f64>> {
    let labels = read_labels(track).unwrap_or_else(|error| panic!("{track:?}: {error}"));
    labels.iter().map(|label| label.range()).collect()
}

fn frame(seconds: f64) -> usize {
    (seconds * f64::from(RATE)).round() as usize
}

#[test]
fn outside_a_region_the_output_is_the_input_and_inside_it_is_cleaned() {
    let (mut input, mut config) = (TALK.to_vec(), taught(Method::Neural));
    (input[100], input[101]) = (1e-20, f32::NAN);
    let everywhere = clean(&input, &config);
    let regions = Regions::all().only([1.0..4.0]).except([2.0..3.0]);
    let ending = clean_within(regions.clone(), &input, &config);
    let mut afterwards = everywhere.clone();
    regions.apply(RATE, 1, 0, &input, &mut afterwards);
    assert!(ending.samples == afterwards);

    config.controls.output = Output::Removed;
    let removed = clean_within(regions.clone(), &input, &config).samples;
    input[101] = 0.0;
    assert!(snr_db(&input, &plus(&ending.samples, &removed)) > 120.0);

    for kept in [0..SECOND, 2 * SECOND..3 * SECOND, 4 * SECOND..input.len()] {
        assert!(ending.samples[kept.clone()] == input[kept]);
    }
    let inside = frame(1.005)..frame(1.995);
    assert!(ending.samples[inside.clone()] == everywhere[inside]);
    assert!(!ending.hits.is_empty());
    for hit in ending.hits.iter() {
        assert!(regions.contains(hit.start.midpoint(hit.end)), "{hit:?}");
    }
}

#[test]
fn deleting_a_label_undoes_that_removal_and_no_other() {
    for method in [Method::FOR_RECORDINGS, Method::Neural, Method::Graph] {
        let config = keeping_background(method);
        let all = clean_within(Regions::all(), &TALK, &config);
        let mut labels = ranges(&all.hits.to_labels());
        assert!(labels.len() > 10, "{method}");
        let deleted = labels.remove(5);
        let deleted = frame(deleted.start)..frame(deleted.end);

        let mut expected = all.samples.clone();
        expected[deleted.clone()].copy_from_slice(&TALK[deleted]);
        let edited = clean_within(Regions::all().only(labels), &TALK, &config);
        assert!(expected != all.samples, "{method}");
        assert!(edited.samples == expected, "{method}");
        assert_eq!(edited.hits.len(), all.hits.len() - 1, "{method}");
    }
}

#[test]
fn labels_say_where_and_how_strong_each_hit_was() {
    let mut input = hiss(4 * SECOND, 1e-4, 1);
    let bursts = [(1, -20.0f32), (2, -32.0), (3, -44.0)];
    for (second, level_db) in bursts {
        let burst = hiss(SECOND / 10, 10f32.powf(level_db / 20.0), 2);
        for (n, (sample, burst)) in input[second * SECOND..].iter_mut().zip(burst).enumerate() {
            *sample += burst * (n as f32 / -300.0).exp();
        }
    }
    let hits = clean_within(Regions::all(), &input, &taught(Method::Neural)).hits;
    let labels = read_labels(&hits.to_labels()).unwrap();
    assert_eq!(hits.len(), 3);
    for (index, (hit, (second, level_db))) in hits.iter().zip(bursts).enumerate() {
        assert!((hit.start - second as f64).abs() < 0.03, "{hit:?}");
        // The burst dies away within a frame, which brings its RMS level down by about 5 dB.
        assert!((hit.level_db - level_db + 5.0).abs() < 3.0, "{hit:?}");
        let text = format!("hit {} ({:.0} dBFS)", index + 1, hit.level_db);
        assert_eq!(labels[index].text, text);
    }
}

#[test]
fn with_a_limit_of_zero_there_are_no_hits() {
    let mut config = taught(Method::Neural);
    config.controls.limit_db = 0.0;
    assert!(clean_within(Regions::all(), &TALK, &config).hits.is_empty());
}

#[test]
fn more_sensitivity_finds_more() {
    let input = plus(&SPEECH, &scaled(&plus(&TALK, &scaled(&SPEECH, -1.0)), 0.1));
    let input = plus(&input, &hiss(input.len(), 1e-3, 3));
    for method in QUICK.into_iter().filter(|it| it.finds_transients()) {
        let seconds = [0.0, 0.5, 1.0].map(|sensitivity| {
            let mut config = keeping_background(method);
            config.controls.sensitivity = sensitivity;
            let hits = clean_within(Regions::all(), &input, &config).hits;
            hits.iter().map(|hit| hit.end - hit.start).sum::<f64>()
        });
        assert!(seconds.is_sorted_by(|a, b| a < b), "{method}: {seconds:?}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn regions_match_a_plain_reference(
        only in prop::collection::vec((0..900usize, 0..400usize), 0..4),
        except in prop::collection::vec((0..900usize, 0..100usize), 0..4),
        block in 1..300usize,
    ) {
        const FADE: usize = 40;
        let seconds = |&(start, len): &(usize, usize)| start as f64 / 8e3..(start + len) as f64 / 8e3;
        let regions = Regions::all().only(only.iter().map(seconds)).except(except.iter().map(seconds));
        let mut shares = vec![1.0; 2 * 1000];
        for (index, cleaned) in shares.chunks_mut(2 * block).enumerate() {
            regions.apply(8_000, 2, (index * block) as u64, &vec![0.0; cleaned.len()], cleaned);
        }

        let within = |ranges: &[(usize, usize)], at| ranges.iter().any(|&(start, len)| (start..start + len).contains(&at));
        let is_kept = |at: &usize| !within(&only, *at) || within(&except, *at);
        for at in 0..1000usize {
            let nearby = (at.saturating_sub(FADE)..=at + FADE).filter(is_kept);
            let expected = match nearby.map(|kept| kept.abs_diff(at)).min() {
                None => 1.0,
                Some(0) => 0.0,
                Some(distance) => (90.0 * (distance as f32 - 0.5) / FADE as f32).to_radians().sin().powi(2),
            };
            prop_assert!((shares[2 * at] - expected).abs() < 1e-6 && shares[2 * at] == shares[2 * at + 1]);
        }
    }
}

#[test]
fn label_tracks_are_read_as_people_save_them() {
    for track in [
        "1.500000\t2.250000\thit 1\n65.000000\t70.000000\t\n",
        "\u{feff}1.5\t2.25\tone; two, three\r\n65\t70\t\"unclosed\r\n\r\n",
        "1.5\t2.25\ta\r65\t70\tb",
        "1,500000\t2,250000\ta\n\\\t100,0\t4000,0\n65,000000\t70,000000\tb\n",
        "Start,End,Label\n1.5,2.25,\"a, b\"\n,,\n65,70,c;d\n",
        "sep=;\nEpisode 12;;\nAnfang;Ende;Text\n1,5;2,25;a\n65;70;b\n",
        "\"1,5\",\"2,25\",\"a\"\n\"65\",\"7.0E+01\",\"b\"\n",
        ",start,end,label\n0,1.5,2.25,a\n1,65.0,70.0,b\n",
        "# By hand\n 1.5   2.25  a cough\n1:05 0:01:10\n",
    ] {
        assert_eq!(ranges(track), [1.5..2.25, 65.0..70.0], "{track:?}");
    }
    for track in ["1,234.5\t2,000.0", "1.234,5;2\u{a0}000", "\"1,234.5\",2000"] {
        assert_eq!(ranges(track).pop(), Some(1234.5..2000.0), "{track:?}");
    }
    assert_eq!(ranges(""), []);
    assert_eq!(ranges("1\t1\tchapter\n2\t3\n"), [1.0..1.0, 2.0..3.0]);
}

#[test]
fn a_broken_label_track_is_refused_by_its_line() {
    for (track, wrong) in [
        ("1\t2\ta\n3\tfour\tb\n", 2),
        ("one\t2\ta\n3\t4\tb\n", 1),
        ("\t2\ta\n3\t4\tb\n", 1),
        ("1\t2\n\nNaN\tinf\n", 3),
        ("1.500.000\t2.250.000\ta\n3\t4\tb\n", 1),
        ("1\t2\n3.5\n", 2),
        ("#REF!\t2\ta\n3\t4\tb\n", 1),
        ("RIFF and so on", 1),
    ] {
        let error = read_labels(track).unwrap_err();
        assert!(
            matches!(error, LabelError::NotALabel { line, .. } if line == wrong),
            "{track:?}: {error}"
        );
    }
    assert_eq!(read_labels("1\t2\n4\t3\n"), Err(LabelError::Backwards(2)));
    assert_eq!(read_labels("1\t1\ta\n"), Err(LabelError::OnlyPoints));
}

#[test]
fn times_are_read_as_people_type_them() {
    assert_eq!(parse_time("65.5"), Ok(65.5));
    assert_eq!(parse_time("1:05"), Ok(65.0));
    assert_eq!(parse_time("1:02:03.5"), Ok(3723.5));
    for wrong in ["", "-1", "1:75", "1:2:3:4", "inf", "1e3", "1,5", ":5"] {
        assert!(parse_time(wrong).is_err(), "{wrong}");
    }
}
