"""What a study adds to its runs: ``python -m benchmarks.checks.study [COMMAND [DATA_SETS]]``.

The same small data sets go through a plain loop of calls on one thread, and through ``run``.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import motifdask
from benchmarks.harness import timed
from benchmarks.simulate import random_sequences, write_fasta

# The option that takes the sequences, and the others.
JOBS = {
    "count": ("sequences", {}),
    "scan": ("sequences", {"motifs": "jaspar:CTCF"}),
    "discover": ("positives", {"k": 4, "permutations": 100, "known": "none"}),
}
WAYS = {
    "one thread": {"workers": 1},
    "two threads": {"workers": 2},
    "two threads, repeated": {"workers": 2},
    "whole runs on two processes": {"workers": 2, "scheduler": "processes", "whole_runs": True},
}


def main(command: str = "scan", size: str = "200") -> None:
    source, options = JOBS[command]
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [
            write_fasta(folder / f"{number}.fa", random_sequences(rng, [100] * 200))
            for number in range(int(size))
        ]
        lines = [f"[steps.{command}]", f"each = '{folder}/*.fa'", f"{source} = '{{file}}'"]
        lines += [f"{option} = {value!r}" for option, value in options.items()]
        (folder / "p.toml").write_text("\n".join(lines))

        def alone(file: Path, suffix: str = ".run") -> None:
            given = {"positive" if command == "discover" else source: file} | options
            out = file.with_suffix(suffix)
            getattr(motifdask, command)(**given, out=out, scheduler="sync", quiet=True)

        alone(files[0], ".warm")
        loop, _ = timed(lambda: [alone(file) for file in files], 1)
        print(f"{size} x {command}, one after another: {loop:.1f} s", flush=True)
        for label, way in WAYS.items():
            out = folder / label.removesuffix(", repeated")
            seconds, _ = timed(
                partial(motifdask.run, folder / "p.toml", out=out, quiet=True, **way), 1
            )
            print(
                f"as a study, {label}: {seconds:.1f} s ({seconds / loop:.2f} of that)", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
