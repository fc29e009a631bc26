"""Grow each dimension of the input tenfold, and print how many times as long each check and each other part takes."""

import time
from collections import Counter
from unittest.mock import patch

from groundstream import Pipeline, review

from tests.support.transcripts import assistant, chat, exchange, user

# A part that takes less than this on the larger input is only noise.
_SHOWN_SECONDS = 0.005


def items(count, salt):
    return [
        {"id": f"{salt}-{1000 + n}", "price": 10 + n * 1.25, "qty": n % 7 + 2, "day": f"2026-03-{n % 28 + 1:02}"}
        for n in range(count)
    ]


def numbers(size, salt):
    loads = [n + 0.5 for n in range(50 * size)]
    return {"context": {"load": loads, "host": salt}, "answer": f"The highest load was {loads[-2]}."}


def rows(size, salt):
    held = items(20 * size, salt)
    return {"context": held, "answer": "\n".join(f"- {own['id']} costs ${own['price']:.2f}." for own in held[:10])}


def claims(size, salt):
    held = items(1000, salt)
    return {
        "context": held,
        "answer": "\n".join(f"- {own['id']} costs ${own['price']:.2f}." for own in held[: 3 * size]),
    }


def derived_rows(size, salt):
    held = items(3 * size, salt)
    lines = (f"| {own['id']} | ${own['price'] * own['qty']:.2f} |" for own in held)
    return {"context": held, "answer": "\n".join(["| Item | Total |", "|---|---|", *lines])}


def turns(size, salt):
    history = []
    for n, own in enumerate(items(size, salt)):
        history += [user(f"Check {own['id']}"), exchange(f"c{n}", "get", own)[0], exchange(f"c{n}", "get", own)[1]]
        history += [assistant(f"{own['id']} costs ${own['price']:.2f}.")]
    return chat(*history, turns="all")


def timed(pipeline, transcript):
    spent, run_check, link = Counter(), review.findings_of, review.link

    def clocked(name, function, *arguments):
        began = time.process_time()
        result = function(*arguments)
        spent[name] += time.process_time() - began
        return result

    with (
        patch.object(review, "findings_of", lambda check, turn: clocked(check.name, run_check, check, turn)),
        patch.object(review, "link", lambda exhibit: clocked("linking", link, exhibit)),
    ):
        clocked("whole", pipeline.score, [transcript])
    return spent


if __name__ == "__main__":
    pipeline = Pipeline.load("lexical")
    for number, make in enumerate((numbers, rows, claims, derived_rows, turns)):
        pipeline.score([make(2, f"W{chr(65 + number)}")])
        small, large = (
            timed(pipeline, make(size, f"{salt}{chr(65 + number)}")) for size, salt in ((10, "S"), (100, "L"))
        )
        ratios = (
            f"{name} {own / max(small[name], 1e-6):.1f}" for name, own in large.most_common() if own > _SHOWN_SECONDS
        )
        print(f"{make.__name__} ({large['whole']:.2f} s): {', '.join(ratios)}")
