"""Makes the synthetic samples in this folder.

    pip install piper-tts huggingface_hub numpy soundfile
    python samples/make.py

The keyboard is seeded. The voice draws its own noise, so its timing differs a little each run.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice

Audio = NDArray[np.float64]

RATE = 22_050
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = [
    "Sorry, I am just taking a few notes while we talk.",
    "Please tell me if my keyboard gets too loud.",
]
PAUSE_SECONDS = 0.6
SPEECH_DB = -24.0  # RMS, below full scale
KEY_PEAK_DB = -9.0  # a typical press peaks as high as the vowels, as at a desk microphone
ROOM_DB = -62.0
KEYS = 30


@dataclass
class Key:
    """The ringing of one key's cap, switch and place on the board."""

    hertz: Audio
    decay_seconds: Audio
    strength: Audio


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def shaped(signal: Audio, low_hz: float, high_hz: float) -> Audio:
    """Passes a band, falling by 6 dB an octave on each side, with no ringing before the sound."""
    size = 2 * len(signal)
    s = 1j * np.fft.rfftfreq(size, 1 / RATE)
    response = s / (s + low_hz) * high_hz / (s + high_hz)
    return np.fft.irfft(np.fft.rfft(signal, size) * response, size)[: len(signal)]


def speech() -> Audio:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice = PiperVoice.load(model, config)
    pause = np.zeros(round(PAUSE_SECONDS * RATE))
    parts = [pause]
    for sentence in SENTENCES:
        parts += [*(chunk.audio_float_array for chunk in voice.synthesize(sentence)), pause]
    audio: Audio = np.concatenate(parts)
    return audio * gain(SPEECH_DB) / float(np.std(audio))


def keyboard(random: np.random.Generator) -> list[Key]:
    """Keys that share the board's modes, each shifted and weighted its own way."""
    board = np.geomspace(180, 9_500, 40) * random.uniform(0.94, 1.06, 40)
    decay = 0.014 * (board / 300) ** -0.45
    # The desk's thump, and the plastic's clack around 3 kHz.
    tilt = 0.35 * np.exp(-(np.log(board / 300) ** 2)) + np.exp(-(np.log(board / 3_200) ** 2))
    return [
        Key(board * random.normal(1, 0.03, 40), decay, tilt * random.lognormal(0, 0.5, 40))
        for _ in range(KEYS)
    ]


def impact(key: Key, hardness_hz: float, random: np.random.Generator) -> Audio:
    """One collision: a burst of contact noise, the key's ringing, and a small room's tail."""
    time = np.arange(round(0.15 * RATE)) / RATE
    phase = 2 * np.pi * (np.outer(time, key.hertz) + random.random(len(key.hertz)))
    strength = key.strength * random.lognormal(0, 0.25, len(key.hertz))
    ringing = (np.sin(phase) * np.exp(-np.outer(time, 1 / key.decay_seconds))) @ strength
    noise = random.standard_normal(len(time)) * (2.5 * np.exp(-time / 0.0015) + 0.22 * np.exp(-time / 0.028))
    sound = shaped(ringing + noise, 120, hardness_hz)
    return sound / float(np.abs(sound).max())


def typing(keys: list[Key], frames: int, random: np.random.Generator) -> Audio:
    """Words of a few strokes. Each stroke is a touch, the key hitting bottom, and its release."""
    audio = np.zeros(frames + RATE)
    start = 0.25
    while start < frames / RATE - 0.4:
        key = keys[random.integers(len(keys))]
        force = KEY_PEAK_DB + random.normal(0, 2.5)
        for delay, db, hardness_hz in [
            (0.0, -13, 5_000),
            (random.uniform(0.006, 0.016), 0, 7_000),
            (random.uniform(0.065, 0.115), -8, 12_000),
        ]:
            sound = impact(key, hardness_hz, random) * gain(force + db)
            at = round((start + delay) * RATE)
            audio[at : at + len(sound)] += sound
        ends_word = random.random() < 0.2
        start += random.uniform(0.4, 0.7) if ends_word else random.uniform(0.14, 0.26)
    return audio[:frames]


def room(frames: int, random: np.random.Generator) -> Audio:
    white = random.standard_normal(frames)
    noise = shaped(white, 40, 300) + 0.06 * white
    return noise * gain(ROOM_DB) / float(np.std(noise))


def main() -> None:
    random = np.random.default_rng(1)
    keys = keyboard(random)
    lesson = typing(keys, 10 * RATE, random) + room(10 * RATE, random)
    clean = speech()
    talk = clean + typing(keys, len(clean), random) + room(len(clean), random)
    for name, audio in {"keyboard": lesson, "speech": clean, "talk": talk}.items():
        assert np.abs(audio).max() < 1, f"{name} would clip"
        path = Path(__file__).with_name(f"{name}.flac")
        soundfile.write(path, audio, RATE, "PCM_16")


if __name__ == "__main__":
    main()
