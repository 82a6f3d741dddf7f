import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sketchcbr import Step, find_sitters, sketch
from sketchcbr.memory import Budget
from sketchcbr.see.observe import observe


def test_shares_that_grow_never_pass_the_total_and_all_are_served():
    budget, held, sums = Budget(100), {}, []

    def work(needs):
        with budget.taking(needs[0]), budget.taking(needs[1]):
            held[threading.get_ident()] = min(max(needs), 100)
            sums.append(sum(held.copy().values()))
            time.sleep(0.001)
            del held[threading.get_ident()]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, np.random.default_rng(0).integers(1, 120, (200, 2)), timeout=60))
    assert len(sums) == 200 and max(sums) == 100


def test_a_small_need_does_not_pass_a_large_one():
    budget, served = Budget(100), []

    def work(need):
        with budget.taking(need):
            served.append(need)

    with ThreadPoolExecutor(2) as pool, budget.taking(10):
        for count, need in enumerate((100, 10), 1):
            pool.submit(work, need)
            while len(budget._waiting) + len(served) < count:
                time.sleep(0.001)
    assert served == [100, 10]


def test_what_is_kept_of_a_face_goes_with_its_sitter(astronaut):
    sketch(sitter := find_sitters(astronaut, 1)[0], size=64)
    kept = [weakref.ref(own) for own in (sitter.head, observe(sitter.head), observe(sitter.head).relief)]
    del sitter
    assert [own() for own in kept] == [None] * 3


def test_two_pictures_render_at_once_and_each_only_once():
    meeting = threading.Barrier(2, timeout=20)
    steps = [Step("", "", meeting.wait) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda step: step.image, steps)) == sorted(step.image for step in steps) == [0, 1]
