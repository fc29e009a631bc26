"""How much of a true claim's evidence its brief holds, on real agents' answers: `python -m tests.benchmarks.briefs`."""

from groundstream import Pipeline
from groundstream.fitting.datasets import read_examples
from groundstream.scoring.cascade import claims_to_read
from groundstream.settings import Limits
from groundstream.text.words import content_stems

from tests.support.places import ROOT


def shares(assessment):
    """For each claim that the reader takes: the words that it shares with the results, and those in its brief."""
    results = assessment.review.scopes.ledger.sheets_of("result", "source")
    returned = set().union(*(sheet.words for sheet in results))
    for number, pair in claims_to_read(assessment, cascades=True).items():
        if shared := content_stems(assessment.stated.claims[number].text) & returned:
            yield len(shared), len(shared & content_stems(pair.brief))


if __name__ == "__main__":
    lines = (ROOT.parent / "shared/data/agents_labelled.jsonl").read_bytes().splitlines()
    examples = [own for at, line in enumerate(lines) for own in read_examples(line, str(at), "agents", Limits())]
    assessments = Pipeline.load("lexical").assess(own.turn for own in examples if not own.hallucinated)
    counts = [pair for own in assessments if own.review for pair in shares(own)]
    print(f"{len(counts)} claims")
    print(f"shared words in the brief: {sum(held for _, held in counts) / sum(size for size, _ in counts):.1%}")
    print(f"claims with all of them: {sum(size == held for size, held in counts) / len(counts):.1%}")
