"""Time and memory of the checks at the usual size of context and answer, and at ten and a hundred times it."""

import time
import tracemalloc

from groundstream import Pipeline


def transcript(records, claims, salt):
    items = [
        {"id": f"{salt}-{1000 + n}", "price": 10 + n * 1.25, "day": f"2026-03-{n % 28 + 1:02}"} for n in range(records)
    ]
    return {
        "context": items,
        "answer": "\n".join(f"- {item['id']} costs ${item['price']:.2f}." for item in items[:claims]),
    }


pipeline = Pipeline.load("lexical")
pipeline.score([transcript(20, 10, "AA")])
for number, (records, claims) in enumerate([(20, 10), (200, 10), (200, 100), (2000, 10), (2000, 1000)]):
    start = time.process_time()
    pipeline.score([transcript(records, claims, f"B{chr(65 + number)}")])
    seconds = time.process_time() - start
    tracemalloc.start()
    pipeline.score([transcript(records, claims, f"C{chr(65 + number)}")])
    _, peak = tracemalloc.get_traced_memory()
    print(f"{records} records, {claims} claims: {seconds * 1000:.0f} ms, {peak / 1e6:.1f} MB")
    tracemalloc.stop()
