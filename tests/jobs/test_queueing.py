from groundstream.jobs.queueing import Queue, Ticket
from groundstream.records import RawRecord
from hypothesis import given
from hypothesis import strategies as st

_records = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([10, 300_000, 600_000]), st.booleans()))


@given(_records, st.integers(1, 4), st.randoms())
def test_each_record_is_taken_once_in_its_lanes_order_within_the_limits(records, jobs, chance):
    queue, running, taken = Queue(jobs, spare_jobs=2), [], []
    for number, (lane, size, is_cancelled) in enumerate(records):
        queue.add(lane, [ticket := Ticket(RawRecord(bytes(size), str(number)))])
        if is_cancelled:
            ticket.future.cancel()
    while (own := queue.take()) or running:
        if not own:
            queue.finish(running.pop(chance.randrange(len(running))), chance.choice([None, 0.001, 5]))
            continue
        running.append(own)
        assert sum(not other.is_slow for other in running) <= jobs and len(running) <= jobs + 2
        assert len(own.tickets) == 1 or sum(ticket.size for ticket in own.tickets) <= 512 * 1024
        own.is_slow = chance.random() < 0.3
        taken += [(own.lane, int(ticket.record.default_id)) for ticket in own.tickets]
    due = [(lane, number) for number, (lane, _, is_cancelled) in enumerate(records) if not is_cancelled]
    assert sorted(taken, key=lambda own: own[0]) == sorted(due)
