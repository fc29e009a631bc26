"""The backlog against a model of the group's offsets, with crashes and outcomes in any order."""

from collections import Counter
from concurrent.futures import Future

from groundstream.events import RecordSource
from groundstream.records import Outcome
from groundstream.stream.backlog import Backlog
from groundstream.stream.messages import Incoming
from groundstream.stream.tries import Tries
from hypothesis import given
from hypothesis import strategies as st

# Offsets have gaps, as after compaction.
_topics = st.lists(st.lists(st.integers(0, 40), unique=True, min_size=1).map(sorted), min_size=1, max_size=3)


def live(topic, committed, fatal, chance, delivered, begun):
    """One worker's life. Whether it came to the end of the topic."""
    backlog, running = Backlog(), []
    earlier = lambda partition: Tries.read(*committed[partition])  # noqa: E731
    unread = [[own for own in offsets if own >= committed[partition][0]] for partition, offsets in enumerate(topic)]

    def submit(records, _lane):
        futures = [Future() for _ in records]
        running.extend(zip([(own.source.partition, own.source.offset) for own in records], futures, strict=True))
        return futures

    while any(unread) or backlog.held():
        partition, count = chance.randrange(len(topic)), chance.randint(1, 6)
        polled, unread[partition] = unread[partition][:count], unread[partition][count:]
        sources = [RecordSource(topic="t", partition=partition, offset=offset) for offset in polled]
        backlog.add([Incoming(source, None, b"") for source in sources], earlier)
        finished = list(backlog.finished())
        delivered |= {(own.source.partition, own.source.offset): bool(outcome.error) for own, outcome in finished}
        backlog.remove([record for record, _ in finished])
        backlog.admit()
        for partition, tries in backlog.checkpoint(counts_own_tries=True).items():
            assert all((partition, offset) in delivered for offset in topic[partition] if offset < tries.offset)
            committed[partition] = (tries.offset, tries.note)
        backlog.start(submit)
        chance.shuffle(running)
        for _ in range(min(len(running), chance.randint(1, 4))):
            name, future = running.pop()
            begun[name] += 1
            if name == fatal:
                return False
            future.set_result(Outcome())
    return True


@given(_topics, st.randoms(use_true_random=True))
def test_only_the_record_that_kills_is_refused_and_no_commit_passes_an_undelivered_one(topic, chance):
    names = [(partition, offset) for partition, offsets in enumerate(topic) for offset in offsets]
    fatal, committed, delivered, begun = chance.choice(names), dict.fromkeys(range(3), (0, "")), {}, Counter()
    assert [live(topic, committed, fatal, chance, delivered, begun) for _ in range(4)] == [False, False, False, True]
    assert delivered == {name: name == fatal for name in names}
    assert begun[fatal] == 3 and not any(note for _, note in committed.values())


@given(st.none() | st.text())
def test_another_programs_note_counts_as_no_try(note):
    assert Tries.read(5, note).of(5) == 0
