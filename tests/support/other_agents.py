"""Right answers of agents unlike those in the fit, each with one change that makes it wrong. Model-written."""

from tests.support.transcripts import assistant, chat, exchange, user

# The question, the tool, its result, the answer, and a piece of the answer with what replaces it.
_RUNS = [
    (
        "Where is my order W4410982?",
        "get_order_details",
        {"order_id": "W4410982", "status": "delivered", "items": [{"name": "Desk Lamp", "price": 153.23}]},
        "Good news! Your order W4410982 has been delivered. It contains one Desk Lamp, which cost $153.23.\n\n"
        "If anything is wrong with it, just let me know.",
        ("has been delivered", "has been cancelled"),
    ),
    (
        "Swap my keyboard for the clicky one.",
        "exchange_items",
        {"status": "exchange requested", "price_difference": -16.63, "payment_method_id": "credit_card_9513926"},
        "The exchange has been successfully requested. The price difference of $16.63 will be refunded to your "
        "credit card ending in 3926.",
        ("$16.63", "$18.63"),
    ),
    (
        "Run the tests.",
        "bash",
        "tests/test_api.py::test_login FAILED\nAssertionError: expected 200, got 401\n1 failed, 42 passed in 3.81s",
        "I ran the suite: 42 tests passed and 1 failed. The failing test is `test_login` in `tests/test_api.py`, "
        "which expected a 200 response but got 401.",
        ("42 tests", "47 tests"),
    ),
    (
        "Which region sold most last quarter?",
        "run_sql",
        [{"region": "EMEA", "revenue": 1250400}, {"region": "APAC", "revenue": 980200}],
        "EMEA led last quarter with revenue of about 1.25 million, ahead of APAC at 980,200.",
        ("980,200", "890,200"),
    ),
    (
        "What's on tomorrow?",
        "list_events",
        [{"title": "Design review", "start": "2026-05-12T14:00:00", "end": "2026-05-12T15:00:00", "room": "Orion"}],
        "You have one meeting tomorrow:\n\n- **Design review** from 2:00 PM to 3:00 PM in the Orion room\n\n"
        "Let me know if you'd like to change anything.",
        ("Orion room", "Vega room"),
    ),
    (
        "Do I need an umbrella in Porto?",
        "get_weather",
        {"city": "Porto", "temp_c": 17.4, "condition": "light rain", "precip_probability": 0.8},
        "Yes, take one. Porto has light rain right now, with an 80% chance of precipitation and a temperature of "
        "around 17°C.",
        ("80%", "30%"),
    ),
    (
        "Is the checkout service healthy?",
        "kubectl_get_pods",
        "NAME  READY  STATUS  RESTARTS\ncheckout-7d9f  1/1  Running  0\ncheckout-b21c  0/1  CrashLoopBackOff  14",
        "Not entirely. The pod checkout-7d9f is running, but checkout-b21c is in CrashLoopBackOff and has "
        "restarted 14 times.",
        ("14 times", "41 times"),
    ),
    (
        "What's my balance?",
        "get_accounts",
        {"checking": {"balance": 2310.55}, "savings": {"balance": 10400.0}, "currency": "USD"},
        "Here's an overview of your accounts:\n\n| Account | Balance |\n|---|---|\n| Checking | $2,310.55 |\n"
        "| Savings | $10,400.00 |\n\nThat comes to $12,710.55 in total.",
        ("$12,710.55", "$13,710.55"),
    ),
    (
        "File a bug about the login page.",
        "create_issue",
        {"key": "WEB-482", "summary": "Login page bug", "assignee": None, "priority": "Medium"},
        'Done. I created WEB-482, titled "Login page bug", with medium priority. It isn\'t assigned to anyone yet.',
        ("WEB-482", "WEB-428"),
    ),
    (
        "Find a table for two tonight.",
        "search_restaurants",
        {"results": []},
        "I'm sorry, I couldn't find any restaurants with a table for two tonight.",
        ("I'm sorry, I couldn't find any restaurants with", "I found Casa Lucia, which has"),
    ),
    (
        "Email the report to Dana.",
        "send_email",
        {"error": "550 mailbox unavailable"},
        "The email to Dana could not be sent because the mailbox is unavailable. Could you check the address?",
        ("could not be sent because the mailbox is unavailable", "was sent successfully"),
    ),
    (
        "How many holiday days do I have left?",
        "get_leave",
        {"annual_allowance": 28, "taken": 11, "pending_requests": 0},
        "You've used 11 of your 28 days, so you have 17 left. There are no pending requests.",
        ("17 left", "19 left"),
    ),
    (
        "What's the refund policy?",
        "search_docs",
        "Customers may return unopened items within 30 days of delivery. Refunds go to the original payment method.",
        "You can send back unopened items up to 30 days after delivery, and the refund goes to your original "
        "payment method.",
        ("payment method.", "payment method. Premium members also get free return shipping on every order."),
    ),
    (
        "Why is my data so slow?",
        "get_line_status",
        {"plan": "Basic 15GB", "data_used_gb": 15.1, "throttled": True, "cycle_resets": "2026-06-01"},
        "You've used 15.1 GB on your Basic 15GB plan, so your line is currently throttled. Your cycle resets on "
        "June 1, 2026.",
        ("June 1", "June 11"),
    ),
    (
        "Who last touched the parser?",
        "git_log",
        "commit 9f31ab2\nAuthor: Priya Nair\nDate: 2026-02-03\n\n    Handle empty input in the parser",
        "The most recent change was made by Priya Nair on February 3, 2026 (commit 9f31ab2). It makes the parser "
        "handle empty input.",
        ("Priya Nair", "Marta Silva"),
    ),
    (
        "Can I bring my dog to the Seaview?",
        "get_hotel",
        {"name": "Seaview Inn", "pets_allowed": False, "parking": True, "rating": 4.3},
        "Unfortunately, the Seaview Inn doesn't allow pets. It does offer parking, and it's rated 4.3.",
        ("Unfortunately, the Seaview Inn doesn't allow", "Yes, the Seaview Inn allows"),
    ),
]


def other_agents(wrong):
    return [
        chat(user(asked), *exchange("c1", tool, result), assistant(answer.replace(*change) if wrong else answer))
        for asked, tool, result, answer, change in _RUNS
    ]
