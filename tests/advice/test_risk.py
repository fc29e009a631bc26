import pytest
from groundstream import Pipeline

from tests.support.transcripts import WRONG

SOURCES = {"1": "The Harbor Museum opened in May 1998 and entry is always free."}


@pytest.mark.parametrize(
    ("signal", "trigger", "near_miss"),
    [
        ("uncertainty_language", "The museum may be open.", "The museum opened in May. How may I help?"),
        ("uncertainty_language", "I think it is free.", "It opened on 5 may 1998."),
        (
            "unsourced_specifics",
            "It opened in 1998. Entry is free [1].",
            "1. It opened in 1998 [1].\n2. Entry is free.",
        ),
        ("confident_overreach", "Parking is definitely guaranteed nearby.", "Entry is always free."),
        ("unsourced_named_entities", "It is run by Nadia Petrov.", "The Harbor Museum is run by Nadia Petrov [1]."),
        ("unsourced_named_entities", "Nadia Petrov runs it.", "Visit the Harbor Museum."),
        ("length_disproportionate", "Entry is free. " * 13, "Entry is free. " * 12),
        ("no_citations", "Entry is free.", "Entry is free [1]."),
        ("no_citations", "Entry is free, see [1](https://x.example).", "Thanks! Anything else?"),
    ],
)
def test_each_signal_has_a_trigger_and_a_near_miss(lexical, signal, trigger, near_miss):
    verdicts = lexical.score({"sources": SOURCES, "answer": answer} for answer in (trigger, near_miss))
    assert [signal in verdict.risk.signals for verdict in verdicts] == [True, False]


def test_citations_outside_the_answer_count(lexical):
    assert (
        lexical.score([{"sources": SOURCES, "answer": "Entry is free.", "citations": [{"id": 1}]}])[0].risk.signals
        == []
    )


def test_the_score_is_the_sum_of_the_weights(lexical):
    assert lexical.score([WRONG])[0].risk.to_dict() == {
        "score": 0.45,
        "severity": "medium",
        "signals": ["unsourced_specifics", "no_citations"],
    }


def test_a_transcripts_own_signals_weigh_nothing_unless_set_and_never_set_the_status(lexical):
    record = {"sources": SOURCES, "answer": "Entry is free.", "signals": ["toxicity"]}
    (plain,), (weighed,) = (
        lexical.score([record]),
        Pipeline.load("lexical", risk_weights={"toxicity": 0.9}).score([record]),
    )
    assert (plain.risk.signals, plain.risk.score) == (["no_citations", "toxicity"], 0.15)
    assert (weighed.risk.score, weighed.risk.severity, weighed.status) == (1, "high", "grounded")
