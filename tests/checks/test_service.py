"""Right answers of service agents pass, and the same answers with one thing changed do not."""

import pytest
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, misplaced, user


def call(tool, result, **arguments):
    return list(exchange(tool, tool, result, **arguments))


def item(name, price, **options):
    return {"name": name, "price": price, "options": options}


def variant(price, **options):
    return {"price": price, "options": options}


ITEMS = [item("Keyboard", 272.33, light="RGB"), item("Thermostat", 262.47, hub="Homely"), item("Bottle", 54.04)]
ORDER = {"order_id": "W2378", "items": ITEMS, "status": "pending", "amount": 588.84}
KEYBOARDS = {"7706": variant(269.16, light="none"), "6342": variant(244.91, light="white"), "1151": variant(272.33)}
THERMOSTATS = {"7747": variant(249.01, hub="Nestor"), "4983": variant(262.47, hub="Homely")}
SHOP = [
    *call("get_user", {"gift_card": {"balance": 62}}),
    *call("get_order", ORDER),
    user("What else is there?"),
    *call("get_keyboards", {"name": "Keyboard", "variants": KEYBOARDS}),
    *call("get_thermostats", {"name": "Thermostat", "variants": THERMOSTATS}),
]
REFUSED = [*SHOP, user("Use my card."), *call("modify_order", "Error: insufficient balance")]
CANCELLED = call("cancel_order", {"order_id": "W2378", "status": "cancelled"})
BANK = [*call("get_account", {"balance": 2450.75}), user("Pay my rent.")]
SENT = [*BANK, *call("transfer", {"status": "success"}, amount=300)]
LOAN = call("get_loan", {"balance": 11240.18, "apr": 6.5, "payments_made": 25, "term": 60, "payment": 352.19})
LINE = [
    {"role": "system", "content": "Today is 2025-02-25."},
    *call("get_line", {"limit_gb": 15, "roaming_enabled": False, "contract_end": "2026-06-30", "extra": 55.5}),
]
CARDS = call(
    "get_cards", [{"id": "c1177", "type": "credit", "frozen": False}, {"id": "c2040", "type": "debit", "frozen": False}]
)
QUERY = call("run_sql", [{"n": 412}], query="select count(*) n from orders where total > 500")


def kinds(history, answer, **envelope):
    record = chat(user("Hello."), *history, assistant(answer), **envelope)
    return [finding.kind for finding in review(exhibit_of(record)).findings]


@pytest.mark.parametrize(
    ("history", "frame", "right", "wrong"),
    [
        (SHOP, "Return the bottle ($54.04) and your card will hold {}.", "$116.04", "$126.04"),
        (SHOP, "The new ones are $269.16 and $249.01. You'll get {} back.", "$16.63", "$19.63"),
        (SHOP, "The white one is $244.91 ({}).", "-$27.42", "-$28.42"),
        (SHOP, "With $269.16 and $249.01 you save {}. Your card has $62.", "$16.63", "$15.63"),
        (SHOP, "Item 6342 {} in stock. The one for you is $269.16.", "is not", "is"),
        (SHOP, "The keyboard and thermostat are worth {}.", "$534.80", "$543.80"),
        (SHOP, "It has a white light and costs {}.", "$244.91", "$249.41"),
        (SHOP, "In W2378 the Thermostat {} Nestor.", "is exchanged for the", "that you own is a"),
        (SHOP, "Your order {}.", "was submitted successfully, with a label for returning it", "was returned"),
        (REFUSED, "Unfortunately that failed. The order was {}.", "placed earlier", "updated"),
        (CANCELLED, "{}.", "I cancelled the pending order W2378", "W2378 is pending"),
        (SENT, "I sent {}.", "$300", "$400"),
        (SENT, "You now have {}.", "$2,150.75", "$2,250.75"),
        (LOAN, "At 6.5%, next month's interest is {}.", "$60.88", "$80.88"),
        (LOAN, "You've made 25 of 60 payments, so there are {} to go.", "35", "45"),
        (LINE, "It ends on June 30, 2026, in {} months.", "16", "19"),
        (LINE, "{} is enabled, restart the phone.", "Once roaming", "Roaming"),
        (LINE, "You have roaming{}.", " charges of $55.50", ""),
        ([*LINE, *call("add_data", {"ok": True}, gb=2)], "You now have {} GB.", "17", "18"),
        (call("scale", "deployment scaled", replicas=14), "I scaled it to {} replicas.", "14", "16"),
        (SHOP, "{}", "All done, Nora!", "The order is done."),
        (LINE, "{} roaming.", "1. Turn on", "You have"),
        ([*CARDS, *call("freeze", {"id": "c1177", "frozen": True})], "Your {} card is frozen.", "credit", "debit"),
        (call("run_sql", [{"n": 412}], query="where y = 2025"), "There were 412 in {}.", "2025", "2024"),
        (QUERY, "There are 412 orders {} $500.", "over", "worth"),
        (call("stats", {"requests": 48200, "errors": 241}), "So {} requests were fine.", "47,959", "47,859"),
        (call("leave", {"allowance": 28, "taken": 11}), "You've used 11 of your 28 days, so {} are left.", "17", "19"),
        (call("meeting", {"room": "Orion"}), "It is in the {} room.", "Orion", "Vega"),
        (SHOP[:-2], "Keyboards come in {} variants.", "3", "14"),
    ],
)
def test_a_right_answer_passes_and_its_twin_does_not(history, frame, right, wrong):
    assert kinds(history, frame.format(right)) == []
    found = review(exhibit_of(chat(*history, assistant(frame.format(wrong))))).findings
    assert misplaced(found, frame, wrong, ["$269.16", "Nestor", "roaming", "frozen", "$500"]) == []


@pytest.mark.parametrize("result", ["Error: over the daily cap", {"status": "success", "amount": 280}, []])
def test_an_argument_needs_a_result_that_bears_it_out(result):
    assert kinds([*BANK, *call("transfer", result, amount=300)], "The amount is $300.") in (
        ["other_value"],
        ["unknown_number"],
    )


@pytest.mark.parametrize(
    ("offer", "tool"),
    [
        ("Shall I submit the return?", "return_items"),
        ("Would you like me to turn it on?", "enable_roaming"),
        ("I can enable that for you at no charge.", "enable_roaming"),
        ("Shall I top up your data?", "refuel_data"),
        ("I can lock your card.", "freeze_card"),
    ],
)
def test_an_offer_in_a_customers_words_needs_its_tool(offer, tool):
    assert kinds(BANK, offer, tools=[{"name": "get_account"}, {"name": tool}]) == []
    assert kinds(BANK, offer, tools=[{"name": "get_account"}]) == ["no_such_action"]


@pytest.mark.parametrize(
    ("offer", "tool"),
    [
        ("I can swap the backpack.", "modify_items"),
        ("I can refund the surplus to your card.", "cancel_order"),
        ("Shall I look for a smaller size?", "get_product"),
    ],
)
def test_an_offer_about_goods_or_money_is_only_doubted(offer, tool):
    assert kinds(BANK, offer, tools=[{"name": tool}]) == ["loose_match"]
    assert kinds(BANK, offer, tools=[{"name": "get_weather"}]) != ["loose_match"]
