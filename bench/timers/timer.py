"""Prints the CPU seconds of one job through the Python package. Its arguments are declack-timer's."""

import sys
import time

import declack
import numpy as np

job, rate, channels, path, method, *profile_paths = sys.argv[1:]
samples = np.fromfile(path, np.float32)
if int(channels) > 1:
    samples = samples.reshape(-1, int(channels))
profiles = [declack.Profile.load(path) for path in profile_paths]
step = int(rate) // 100
blocks = [samples[start : start + step] for start in range(0, len(samples), step)]

start = time.process_time()
if job == "clip":
    declack.clean(samples, int(rate), profiles, method=method)
elif job == "blocks":
    stream = declack.Stream(int(rate), int(channels), profiles, method=method)
    for block in blocks:
        stream.process(block)
else:
    declack.learn(samples, int(rate))
print(time.process_time() - start)
