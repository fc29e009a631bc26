import pickle
from datetime import UTC, datetime

import pytest
from groundstream.errors import SettingsError
from groundstream.rules import MAX_BYTES, RuleFile, Rules, parse_rules
from hypothesis import given, settings
from hypothesis import strategies as st

FINDING = {
    "tenant": "acme",
    "agent": "billing",
    "tool": "get_order",
    "check": "values",
    "type": "tool_output_contradiction",
    "text": "$198.50",
}
TAXED = '[[mute]]\nagent = "billing"\nreason = "Tax is added."\n'
NOON = datetime(2027, 3, 31, 12, tzinfo=UTC).timestamp()


class Clock:
    now = NOON

    def __call__(self):
        return self.now


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rules.toml"


@pytest.mark.parametrize("key", FINDING)
def test_a_finding_is_muted_only_when_every_key_matches(key):
    keys = FINDING | {"text": r"^\$\d+"}
    rules = parse_rules("[[mute]]\nreason = 'known'\n" + "".join(f"{name} = '{own}'\n" for name, own in keys.items()))
    assert rules.muting(**FINDING) == "known"
    assert rules.muting(**FINDING | {key: "overgeneration"}) is None
    if key in ("tenant", "agent", "tool"):
        assert rules.muting(**FINDING | {key: None}) is None


def test_the_first_matching_rule_decides():
    rules = parse_rules(
        TAXED + '[[mute]]\ntext = "198"\nreason = "second"\n'
        '[[threshold]]\ntenant = "acme"\nagent = "billing"\nvalue = "0.9"\n'
        '[[threshold]]\nagent = "billing"\nvalue = 1\n'
    )
    assert rules.muting(**FINDING) == "Tax is added."
    assert rules.muting(**FINDING | {"agent": None, "text": "\ud800 198"}) == "second"
    assert [rules.threshold(*who) for who in [("acme", "billing"), (None, "billing"), ("acme", None)]] == [0.9, 1, None]
    assert pickle.loads(pickle.dumps(rules)).muting(**FINDING | {"agent": None}) == "second"


def test_the_digest_follows_meaning_and_not_spelling():
    assert Rules().digest == parse_rules("# none\n").digest == ""
    respelled = parse_rules("# Ours\r\n\r\n[[MUTE]]\r\nReason='Tax is added.'\r\nAgent='billing'")
    assert parse_rules(TAXED).digest == respelled.digest != parse_rules(TAXED.replace("billing", "sales")).digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[mute]]\nagnet = "a"\nreason = "r"', "line 5: unknown key 'agnet'"),
        ('[[mute]]\nagent = "a"\nraeson = """r\n\n"""', "line 6: unknown key 'raeson'"),
        ('[[mute]]\nreason = "r"', "line 4: this rule would mute everything"),
        ('[[mute]]\nagent = "a"', "line 4: this [[mute]] needs a `reason`"),
        ('[[mute]]\ntext = ""\nreason = "r"', "line 5: `text`"),
        ('[[mute]]\ntext = "(a"\nreason = "r"', "line 5: `text`: not a regular expression"),
        ('[[mute]]\ntype = "wrong"\nreason = "r"', "line 5: `type`"),
        ('until = "01/02/2027"', "line 4: `until`: write the date as 2027-03-31"),
        ("[[mute]]\nagent = billing", "line 5, column 9: not TOML"),
        ('tool = "open', "line 4: not TOML"),
        ("[[mutes]]", "line 4: unknown table or key 'mutes'"),
        ("[threshold]\nvalue = 0.5", "line 4: start each rule with [[threshold]]"),
        ("[[threshold]]\nvalue = 80", "line 5: `value`"),
        ("[[threshold]]\nvalue = true", "line 5: `value`"),
        ("[[threshold]]\nvalue = nan", "line 5: `value`"),
    ],
)
def test_a_broken_file_names_its_line(path, text, message):
    path.write_text(TAXED + text)
    with pytest.raises(SettingsError) as raised:
        RuleFile(path)
    assert f"rules.toml, {message}" in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (TAXED.encode("utf-16"), "UTF-8"), (b"#" * 2 * MAX_BYTES, "KiB")],
    ids=["missing", "utf-16", "large"],
)
def test_a_file_that_cannot_be_read_says_why(path, content, message):
    if content:
        path.write_bytes(content)
    with pytest.raises(SettingsError, match=message):
        RuleFile(path)


@pytest.mark.parametrize("until", ["2027-03-31", '"2027-03-31"', '"2027/03/31"', "2027-04-01T01:00:00+02:00"])
def test_a_rule_ends_with_its_last_day(path, until):
    path.write_text(f"{TAXED}until = {until}\n", encoding="utf-8-sig")
    file = RuleFile(path, clock := Clock())
    assert file.current().muting(**FINDING)
    clock.now += 12 * 3600
    assert file.current() == Rules()


def test_changes_are_followed_and_a_broken_file_keeps_the_last_good_rules(path, caplog):
    path.write_text("")
    file = RuleFile(path, clock := Clock())

    def after(change):
        change()
        clock.now += 2
        return file.current().muting(**FINDING)

    assert after(lambda: path.write_text(TAXED)) == "Tax is added."
    assert after(lambda: path.write_text(TAXED + "tol = 'x'")) == after(lambda: None) == "Tax is added."
    assert caplog.text.count("line 4: unknown key 'tol'") == 1
    assert after(path.unlink) == "Tax is added."
    assert after(lambda: path.write_text(TAXED.replace("billing", "support"))) is None


LINES = ["[[mute]]", "[[Mute]]", "[[threshold]]", "[mute]", "mute = [1]", "agent = 'a'", "Agent = 3", "reason = 'r'"]
LINES += ["value = 0.5", "threshold = 2", "until = 9999-12-31", "until = 12:00:00", "text = '['", '"""', "a.b = 1", ""]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=6), max_size=8))
def test_any_text_gives_rules_or_a_line(lines):
    try:
        assert isinstance(parse_rules("\n".join(lines)).digest, str)
    except SettingsError as error:
        assert str(error).startswith("line ")
