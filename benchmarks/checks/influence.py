"""How often ``influence`` calls independent genes, and how often it finds a real direction."""

from functools import partial

import numpy as np

from motifdask.expression.influence import InfluenceTest
from motifdask.expression.series import centre_replicates, step_codes
from tests import simulated_series as simulated

SEEDS = 1000
INDEPENDENT = {
    "one series, 23 times, memory 0.5": partial(simulated.autocorrelated, times=23, memory=0.5),
    "one series, 23 times, memory 0.9": partial(simulated.autocorrelated, times=23, memory=0.9),
    "one series, 100 times, memory 0.9": partial(simulated.autocorrelated, times=100, memory=0.9),
    "one series, 500 times, memory 0.95": partial(simulated.autocorrelated, times=500, memory=0.95),
    "replicates, memory 0.9": partial(simulated.autocorrelated, times=10, memory=0.9),
    "replicates with a shared trend": partial(simulated.with_trend, times=10),
    "replicates with shared offsets": partial(simulated.with_offsets, times=10),
    "replicates with a trend and lost samples": partial(simulated.with_lost_samples, times=10),
}


def run_test(values: np.ndarray, adaptive: bool, seed: int) -> dict[str, np.ndarray]:
    """From the first gene to the second, with the command's levels."""
    replicated = values.shape[1] > 1
    values = centre_replicates(values) if replicated else values
    test = InfluenceTest(4 if replicated or adaptive else 2, adaptive, 99, seed)
    return test.run(values[0], step_codes(values[1:], test.levels))


def main() -> None:
    for adaptive in (False, True):
        print("adaptive" if adaptive else "quantile")
        for name, simulate in INDEPENDENT.items():
            replicates = 1 if name.startswith("one") else 20
            p = [
                run_test(simulate(np.random.default_rng([seed, 1]), 2, replicates), adaptive, seed)
                for seed in range(SEEDS)
            ]
            dti, transfer = np.mean([each["p"][:, 0] <= 0.05 for each in p], axis=0)
            print(f"  {name}: p <= 0.05 in {dti:.1%} (DTI) and {transfer:.1%} (transfer)")
        for replicates, times in ((1, 23), (1, 100), (20, 10)):
            found = []
            for seed in range(SEEDS):
                values = simulated.coupled(np.random.default_rng([seed, 1]), replicates, times)
                there, back = (run_test(way, adaptive, seed) for way in (values, values[::-1]))
                larger = there["observed"][1, 0] > back["observed"][1, 0]
                found.append((there["p"][1, 0] <= 0.05, back["p"][1, 0] <= 0.05, larger))
            forward, backward, right = np.mean(found, axis=0)
            print(
                f"  coupled, {replicates} x {times}: transfer passes in {forward:.1%}, backwards "
                f"in {backward:.1%}, and is larger forwards in {right:.1%}"
            )


if __name__ == "__main__":
    main()
