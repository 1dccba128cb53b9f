"""What a voice does besides talk. The corpus has little of it, so most is modelled."""

from __future__ import annotations

import numpy as np
import soxr
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from numpy.random import Generator
from scipy import fft, ndimage, signal
from sounds import (
    at_speed,
    by_length,
    db,
    excerpt,
    faded,
    log_uniform,
    phase_of,
    pick,
    resonator,
    unit,
    wander,
    white,
)

CONTROL_RATE = 200  # Pitch and loudness are drawn at this rate.
STEP = SPEECH_RATE // CONTROL_RATE
FORMANTS = ((270, 950), (850, 2500), (2300, 3200), (3200, 4100), (4200, 5300))


def smooth(control: Audio, count: int) -> Audio:
    """From the control rate to the samples'."""
    ramp = np.arange(STEP, dtype=np.float32) / STEP
    control = np.asarray(control, np.float32)
    return np.resize(control[:-1, None] + np.diff(control)[:, None] * ramp, count)


def unsteadiness(steps: int, rng: Generator) -> Audio:
    """A voice's vibrato, drift and jitter, as a logarithm of pitch."""
    seconds = steps / CONTROL_RATE
    cycles = np.cumsum(rng.uniform(4.3, 7) * (1 + 0.05 * wander(steps, 2 * seconds, rng))) / CONTROL_RATE
    vibrato = pick([0, log_uniform(0.005, 0.09, rng)], rng, [2, 3]) * np.sin(2 * np.pi * cycles)
    drift = log_uniform(0.002, 0.025, rng) * wander(steps, 3 * seconds, rng)
    return np.asarray(vibrato + drift + log_uniform(0.0002, 0.006, rng) * white(steps, rng), np.float32)


def melody(count: int, centre_hz: float, rng: Generator) -> tuple[Audio, Audio]:
    """The pitch and loudness of notes that slide into each other or stand apart."""
    if rng.random() < 0.6:  # In tune, or the networks would take every such note for an instrument's.
        centre_hz = 440 * 2 ** (round(12 * np.log2(centre_hz / 440)) / 12)
    steps, typical = count // STEP + 2, log_uniform(0.15, 9, rng) * CONTROL_RATE
    lengths = (typical * np.exp(0.5 * white(int(2 * steps / typical) + 3, rng))).astype(int) + 12
    semitones = np.cumsum(rng.integers(-3, 4, len(lengths))).clip(-7, 7)
    pitch = np.resize(np.repeat(semitones * 0.0578, lengths), steps)
    loudness = np.resize(np.repeat(np.exp(0.3 * white(len(lengths), rng)), lengths), steps)
    detached = rng.random() ** 2
    for end in np.cumsum(lengths):
        if rng.random() < detached:
            loudness[max(end - int(rng.integers(6, 40)), 0) : end] = 0
    pitch = ndimage.gaussian_filter1d(pitch, rng.uniform(2, 12)) + unsteadiness(steps, rng)
    loudness = ndimage.gaussian_filter1d(loudness, rng.uniform(2, 8))
    loudness *= np.exp(log_uniform(0.01, 0.25, rng) * wander(steps, 4 * steps / CONTROL_RATE, rng))
    return smooth(centre_hz * np.exp(pitch), count), smooth(loudness, count)


def glottis(pitch: Audio, breath_db: float, roughness: float, rng: Generator) -> Audio:
    """Pulses with a flat spectrum, and breath. Roughness makes their heights uneven, as strain does."""
    half_phase = phase_of(pitch, SPEECH_RATE) / 2 + np.float32(1e-4)
    harmonics = np.floor(np.float32(7700) / pitch)
    pulses = np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase).clip(1e-4) - 1
    uneven = 1 + roughness * wander(len(pitch), len(pitch) / SPEECH_RATE * float(pitch.mean()), rng)
    return unit(unit(pulses.clip(-200, 200)) * uneven + db(breath_db) * white(len(pitch), rng))


def vowel(source: Audio, rng: Generator) -> Audio:
    sound = signal.lfilter([1], [1, -rng.uniform(0.5, 0.98)], source).astype(np.float32)
    for low, high in FORMANTS:
        hz = rng.uniform(low, high)
        sound = resonator(sound, hz, rng.uniform(60, 160) * (1 + hz / 2500), SPEECH_RATE)
    return unit(sound)


def vocalise(corpus: Corpus, count: int, rng: Generator) -> Audio:
    """One vowel, held or sung."""
    pitch, loudness = melody(count, log_uniform(pick([90, 300], rng), 950, rng), rng)
    return vowel(glottis(pitch, rng.uniform(-55, -12), log_uniform(0.002, 0.08, rng), rng), rng) * loudness


def revoiced(corpus: Corpus, source: Audio, slowing: float, rng: Generator) -> Audio:
    """A talker's words, drawn out, with `source` in place of their voice."""
    spoken = excerpt(pick(corpus.speech, rng), int(len(source) / slowing) + 1024, rng)
    window = np.sin(np.pi * (np.arange(512, dtype=np.float32) + 0.5) / 512)

    def frames(samples: Audio) -> Audio:
        return fft.rfft(np.lib.stride_tricks.sliding_window_view(samples, 512)[::256] * window)

    power = np.abs(frames(spoken)) ** 2
    cepstra = fft.irfft(np.log(ndimage.maximum_filter1d(power, 7) + power.mean() * 1e-6 + 1e-9))
    cepstra[:, 28:-27] = 0
    voiced = (power[:, :32].sum(1) / (power.sum(1) + 1e-9) * 3).clip(0, 1)
    # Singers linger on vowels, and keep them at an even level.
    level = np.log(power.sum(1) + 1e-9)
    loud = np.exp((level - level.max()) / 2)
    pulses, noise = (frames(np.pad(part, (256, 512))) for part in (source, white(len(source), rng)))
    time = np.cumsum(0.15 + (voiced * loud**0.3) ** 2)
    place = np.interp(np.linspace(time[0], time[-1], len(pulses)), time, np.arange(len(time)))
    first, share = place.astype(int).clip(max=len(time) - 2), (place % 1).astype(np.float32)[:, None]
    envelope = fft.rfft(cepstra).real / 2 - rng.uniform(0, 0.4) * np.log(loud.clip(0.05))[:, None]
    envelope = np.exp(envelope[first] * (1 - share) + envelope[first + 1] * share)
    voiced = voiced[first, None]
    made = fft.irfft(envelope * (voiced * pulses + (1 - voiced) * noise)) * window
    return unit((made[1:, :256] + made[:-1, 256:]).ravel()[: len(source)])


def song(corpus: Corpus, count: int, rng: Generator) -> Audio:
    pitch, loudness = melody(count, log_uniform(110, 750, rng), rng)
    source = glottis(pitch, rng.uniform(-35, -12), log_uniform(0.005, 0.08, rng), rng)
    return revoiced(corpus, source, log_uniform(1.3, 6, rng), rng) * np.sqrt(loudness)


def shout(corpus: Corpus, count: int, rng: Generator) -> Audio:
    """High, strained words whose pitch swoops."""
    swoop = rng.uniform(0.05, 0.25) * wander(count // STEP + 2, count / SPEECH_RATE * rng.uniform(2, 6), rng)
    swoop = ndimage.gaussian_filter1d(swoop, 6) + log_uniform(0.002, 0.025, rng) * white(len(swoop), rng)
    pitch = smooth(log_uniform(220, 850, rng) * np.exp(swoop), count)
    source = glottis(pitch, rng.uniform(-28, -5), log_uniform(0.03, 0.5, rng), rng)
    words = revoiced(corpus, source, log_uniform(1, 4, rng), rng)
    return np.asarray(signal.lfilter([1, -rng.uniform(0.3, 0.95)], [1], words), np.float32)


def laughter(corpus: Corpus, count: int, rng: Generator) -> Audio:
    """Bouts of breathy syllables, four to seven a second, that fall in pitch and loudness."""
    pitch, voicing, breathing = np.zeros((3, count // STEP + 2), np.float32)
    at = 0
    while at < len(pitch):
        period, fall = CONTROL_RATE / rng.uniform(3.8, 7.5), rng.uniform(-0.01, 0.07)
        for syllable in range(int(rng.integers(3, 12))):
            size = int(period * rng.uniform(0.85, 1.15))
            time = np.linspace(0, 1, size)[: max(len(pitch) - at, 0)]
            arch = np.sin(np.pi * (time / rng.uniform(0.4, 0.8)).clip(0, 1)).clip(0)
            span, strength = slice(at, at + len(time)), 0.9**syllable * rng.uniform(0.6, 1)
            pitch[span] = rng.uniform(0, 0.25) * arch - 0.15 * time - fall * syllable + rng.normal(0, 0.06)
            voicing[span], breathing[span] = strength * arch, strength * (0.4 + 0.6 * arch)
            at += size
        at += int(rng.exponential(0.25) * CONTROL_RATE)
    hz = smooth(log_uniform(150, 800, rng) * np.exp(ndimage.gaussian_filter1d(pitch, 1.5)), count)
    source = glottis(hz, -25, log_uniform(0.03, 0.4, rng), rng) * smooth(voicing, count)
    return vowel(source + db(rng.uniform(-22, -2)) * white(count, rng) * smooth(breathing, count), rng)


def whistling(corpus: Corpus, count: int, rng: Generator) -> Audio:
    centre = log_uniform(750, 2500, rng)
    pitch, loudness = melody(count, centre, rng)
    phase = phase_of(pitch, SPEECH_RATE)
    # The breath makes the tone flutter, and is heard beside it.
    flutter = 1 + log_uniform(0.005, 0.15, rng) * wander(count, count / SPEECH_RATE * 150, rng)
    breath = unit(resonator(white(count, rng), centre, 900, SPEECH_RATE)) * db(rng.uniform(-55, -22))
    return (np.sin(phase) * flutter + np.sin(2 * phase) * db(rng.uniform(-55, -22)) + breath) * loudness


def recorded_voice(corpus: Corpus, rate: int, count: int, rng: Generator) -> Audio:
    """At another pitch, and sometimes with vibrato."""
    speed = pick([1, log_uniform(0.72, 1.7, rng)], rng, [1, 3])
    samples = at_speed(by_length(corpus.voices, 0.5, rng), speed, count * FULL_RATE // rate + 9, rng)
    if rng.random() < 0.3:
        time, hz = np.arange(len(samples)), rng.uniform(4.5, 7) * 2 * np.pi / FULL_RATE
        samples = np.interp(time + rng.uniform(0.01, 0.07) / hz * np.sin(hz * time), time, samples)
    return np.array(soxr.resample(samples, FULL_RATE, rate, "MQ")[:count], np.float32)


def modelled_voice(corpus: Corpus, count: int, rng: Generator) -> Audio:
    make = pick([vocalise, song, shout, laughter, whistling], rng, [42, 20, 16, 14, 8])
    return unit(make(corpus, count, rng))


def breath(rng: Generator) -> Audio:
    count = int(rng.uniform(0.2, 0.6) * SPEECH_RATE)
    air = np.diff(vowel(white(count + 1, rng), rng))
    return faded(unit(air), count // 3, count // 3)


def with_click_consonants(words: Audio, rng: Generator) -> Audio:
    """A tongue's click just before some of the vowels that begin out of a closure."""
    level = np.sqrt((words[: len(words) // 160 * 160].reshape(-1, 160) ** 2).mean(1))
    before = ndimage.maximum_filter1d(level, 5)[:-6]
    onsets = np.flatnonzero(np.diff((level[6:] > 0.7) & (level[6:] > 4 * before), prepend=False))[::2] + 5
    for onset in onsets[rng.random(len(onsets)) < 0.6]:
        burst = white(800, rng) * np.exp(-np.arange(800, dtype=np.float32) / log_uniform(8, 120, rng))
        click = resonator(burst, log_uniform(900, 5000, rng), log_uniform(120, 1500, rng), SPEECH_RATE)
        place = words[max(onset * 160 - int(rng.integers(80, 900)), 0) :][:800]
        place += click[: len(place)] * rng.uniform(1, 6) / np.abs(click).max()
    return words
