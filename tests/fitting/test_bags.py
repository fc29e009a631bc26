import numpy as np
from groundstream.fitting.bags import fit_bags


def test_the_claim_that_makes_an_answer_wrong_is_found_and_directions_hold():
    rng = np.random.default_rng(0)
    labels = rng.random(400) < 0.5
    bags = [rng.normal(size=(4, 2)) for _ in labels]
    for bag, is_wrong in zip(bags, labels, strict=True):
        # The second feature speaks against an error, but may only count for one.
        bag[2] += (4, -4) if is_wrong else 0
    head = fit_bags(bags, labels, np.ones(400), [1, 1], np.ones(2))
    worst = [head.logits(bag).argmax() for bag, is_wrong in zip(bags, labels, strict=True) if is_wrong]
    assert (head.weights[1, 0], np.mean(np.equal(worst, 2)) > 0.95) == (0, True)
