"""Print the speed of each job beside its fastest peer: ``python -m benchmarks [NAME...]``."""

import os
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Unavailable

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

peers = sorted(path.stem for path in (Path(__file__).parent / "peers").glob("[!_]*.py"))
for name in sys.argv[1:] or peers:
    try:
        for ratio in import_module(f"benchmarks.peers.{name}").measure():
            print(ratio, flush=True)
    except Unavailable as reason:
        print(f"{name}: not measured: {reason}")
