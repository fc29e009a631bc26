import numpy as np
import pytest
from groundstream.profiles.heads import Trees


def random_trees(chance, count, splits):
    children, roots = [], []
    for _ in range(count):
        roots.append(len(children))
        leaves = [len(children)]
        children.append([leaves[0]] * 2)
        for _ in range(chance.integers(splits + 1)):
            sides = [len(children), len(children) + 1]
            children[leaves.pop(chance.integers(len(leaves)))] = sides
            children += [[side, side] for side in sides]
            leaves += sides
    size = len(children)
    tests = chance.integers(6, size=size), chance.integers(5, size=size) / 4
    values, bias = chance.normal(size=size).astype(np.float32), np.ones(1, np.float32)
    return Trees(np.array(roots), *tests, np.array(children), values, bias, np.array([splits]))


def walked(trees, row):
    nodes = trees.roots
    for _ in range(trees.depth[0]):
        nodes = trees.children[nodes, (row[trees.feature[nodes]] > trees.threshold[nodes]).astype(int)]
    return trees.value[nodes].sum() + trees.bias[0]


@pytest.mark.parametrize(("count", "splits", "rows"), [(1, 0, 3), (5, 1, 64), (40, 23, 65), (6, 400, 9), (3, 7, 600)])
def test_each_row_reaches_the_leaves_that_a_walk_does(count, splits, rows):
    chance = np.random.default_rng(splits)
    trees, table = random_trees(chance, count, splits), (chance.integers(6, size=(rows, 6)) / 4).astype(np.float32)
    table[0, 0] = np.nan
    assert trees.logits(table).tolist() == [walked(trees, row) for row in table]
