import pytest

from motifdask.core.lazy import long_task, task
from motifdask.runs.scheduler import connect


@pytest.mark.parametrize("place", [0, 10, 20])
def test_a_long_task_and_what_it_needs_start_first(place):
    started = []

    def start(name, *_):
        started.append(name)

    def chain(name, last):
        return last(start, name, task(start, name, task(start, name)))

    tasks = [chain("short", task) for _ in range(20)]
    tasks.insert(place, chain("long", long_task))
    with connect("threads", 1) as scheduler:
        scheduler.compute(tasks)
    assert started == ["long"] * 3 + ["short"] * 60
