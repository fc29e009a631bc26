"""Advice is no claim, unless it also reports something."""

import pytest
from groundstream.answer.acts import Act, read_acts
from groundstream.answer.structure import Answer


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("The heater is off, so I'd drain the pipes before the frost.", "The heater is off so"),
        ("The load is chilled, so clear a shelf for the pallets.", "The load is chilled"),
        ("It's worth phoning the owner and asking about the gate.", ""),
        ("The form is missing. You could ask the vendor for a copy.", "The form is missing"),
        ("Restart the gateway tonight.", ""),
    ],
)
def test_advice_is_set_aside(text, stated):
    answer = Answer(text, ())
    said = [word.text for word, act in zip(answer.words, read_acts(answer)[0], strict=True) if act is Act.STATEMENT]
    assert said == stated.split()


@pytest.mark.parametrize(
    "text",
    [
        "I'd book the Ritz.",
        "I'd pay the bill of 180 first.",
        "I'd skip the tour that is sold out.",
        "I'd say the backup worked.",
        "Sent the invoice to the client.",
        "Despite the storm the ferry left.",
        "You should receive the refund soon.",
    ],
)
def test_what_also_reports_stays_a_statement(text):
    assert set(read_acts(Answer(text, ()))[0]) == {Act.STATEMENT}
