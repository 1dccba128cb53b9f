import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import declack
import numpy as np
import soundfile
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from signals import RATE

EXAMPLE = Path(__file__).parents[3] / "examples" / "clean_on_dask.py"


def test_a_data_set_is_cleaned_despite_a_dead_worker_and_a_bad_file(noisy, profile, tmp_path):
    source, target, taught = tmp_path / "noisy", tmp_path / "cleaned", tmp_path / "keys.declack"
    clips = {f"talker/{n}.wav": np.resize(noisy, (n + 1) * 10 * RATE) for n in range(8)}
    clips["shorter than the delay.wav"] = noisy[:50]
    (source / "talker").mkdir(parents=True)
    for name, clip in clips.items():
        soundfile.write(source / name, clip, RATE, "FLOAT")
    (source / "broken.wav").write_text("not audio")
    profile.save(taught)

    cluster = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        command = [sys.executable, EXAMPLE, source, target, "--profile", taught]
        command += ["--scheduler", cluster.scheduler_address]
        (worker,) = client.run(os.getpid).values()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            while run.poll() is None and not any(target.glob(".declack-partial/*")):
                time.sleep(0.001)
            os.kill(worker, signal.SIGKILL)
            unfinished = [name for name in clips if not (target / name).exists()]
            summary, errors = run.communicate(timeout=120)
        assert unfinished
        assert (run.returncode, summary) == (1, "9 cleaned, 1 failed\n")
        assert "broken.wav" in errors

        (source / "broken.wav").unlink()
        (target / "talker/3.wav").unlink()
        assert subprocess.check_output(command, text=True, timeout=120) == "1 cleaned, 0 failed\n"

    assert {str(path.relative_to(target)) for path in target.rglob("*") if path.is_file()} == set(clips)
    for name, clip in clips.items():
        assert_array_equal(soundfile.read(target / name)[0], declack.clean(clip, RATE, profile))
