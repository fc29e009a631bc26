"""Small made-up turns, each in a right and a wrong version, for relations that logged runs seldom get wrong."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import orjson

from groundstream.events import SpanType
from groundstream.fitting.examples import Example
from groundstream.formats import read_value
from groundstream.transcripts import LabelledSpan

ORIGIN = "scenarios"
_WRONG: SpanType = "tool_output_contradiction"


@dataclass(frozen=True)
class Deed:
    # The verbs of the tools that do it, how an answer may word it, and what it is done to.
    tools: list[str]
    wordings: list[str]
    things: list[str]


DEEDS = [
    Deed(*(part.split(",") for part in line.strip().split("|")))
    for line in """send,post,reply|sent,emailed,mailed,messaged,forwarded|receipt,summary,invitation,confirmation,copy
    notify,alert,send|notified,alerted,informed,pinged,texted|team,owner,manager,attendees,customer,courier
    delete,remove,purge|deleted,removed,cleared,erased|draft,duplicate,branch,old backup,comment,cache
    cancel,void,terminate|cancelled,canceled,called off,voided|order,booking,subscription,transfer,meeting
    create,add,open,new|created,opened,added,filed,logged,raised|ticket,task,issue,case,note,folder,account
    book,reserve,schedule,create|booked,reserved,scheduled,arranged,set up|table,room,pickup,appointment,call,seat
    update,edit,modify,set,patch|updated,changed,corrected,edited,adjusted|address,profile,config,record,plan,password
    refund,credit,reimburse|refunded,credited,reimbursed,returned|fee,deposit,difference,payment,charge
    pay,transfer,charge|paid,settled,transferred|invoice,bill,rent,balance
    archive,close,resolve|archived,closed,resolved|thread,ticket,original,incident,channel
    deploy,release,publish,push|deployed,released,published,pushed,shipped|build,fix,service,page,package
    restart,reboot,reset|restarted,rebooted,reset|server,router,pod,device,worker
    upload,save,export,write|saved,uploaded,exported,stored,written out|report,spreadsheet,file,results,screenshot
    assign,escalate,transfer,route|assigned,escalated,handed over,passed on|request,case,lead,ticket,complaint
    enable,activate,toggle|enabled,activated,turned on,switched on|roaming,autopay,alarm,backup,heating
    disable,suspend,block,lock|disabled,suspended,blocked,locked,frozen|card,line,account,key,door
    share,invite,grant|shared,granted access to,opened up|document,calendar,dashboard,album
    tag,label,flag,mark,pin|tagged,flagged,marked,labelled,pinned|message,transaction,entry,review
    move,reschedule,rename|moved,rescheduled,shifted|meeting,delivery,visit,interview,deadline
    apply,redeem,add|applied,added,redeemed|discount,coupon,voucher,patch,migration
    run,execute,trigger|run,started,triggered,kicked off|tests,pipeline,scan,sync,import
    merge,commit,approve|merged,committed,approved|pull request,change,expense,proposal""".splitlines()
]
_PEOPLE = (
    "Anika Bruno Carmen Dev Elif Farid Greta Hiro Imani Jonas Kavya Lars Mateo Noor Odile Pavel Rosa Tariq".split()
)
_FIRMS = "Norvia Quillon Brightwell Tessaro Halden Orbix Zephyr Calloway Vantor Miradel Ostrom Pellago Kestrel".split()
_PLACES = "Tartu Ghent Bergen Turin Leeds Cork Osaka Quito Perth Accra Denver Malmo Pune Lyon Tampa".split()
_CAUSES = (
    "permission denied,quota exceeded,the connection timed out,the record is locked,the token has expired,too many "
    "requests,it conflicts with an existing entry,the service is unavailable,approval is required,no such id,the "
    "deadline has passed,insufficient funds,read-only mode,not authorized,upstream rejected the request"
).split(",")
_RELATIONS = [
    line.split("/")
    for line in "bought/bought,sued/sued,defeated/defeated,hired/hired,paid/paid,replaced/replaced,invited/invited,"
    "overtook/overtaken,funded/funded,blocked/blocked,recommended/recommended,called/called,outbid/outbid,"
    "supplied/supplied,reported/reported,fined/fined,trained/trained,reviewed/reviewed".split(",")
]
_STATES = [
    line.split("/")
    for line in "covered by the warranty/excluded from the warranty,available/sold out,approved/rejected,"
    "refundable/non-refundable,valid/expired,included/sold separately,encrypted/stored in plain text,"
    "supported/unsupported,open/closed,required/optional,verified/unverified,on schedule/behind schedule,"
    "compatible/incompatible,allowed/prohibited,public/private,insured/uninsured,signed/awaiting signature".split(",")
]

_Step = tuple[str, dict[str, Any], Any]
# The question, the calls with their results, and an answer whose wrong part, if any, stands between ⟦ and ⟧.
_Scene = tuple[str, list[_Step], str, SpanType]


def failure(rng: random.Random, cause: str = "") -> str:
    """A failed call's result, in one of the ways that tools word it."""
    cause, code = cause or rng.choice(_CAUSES), rng.choice((400, 401, 403, 404, 409, 410, 422, 423, 429, 500, 503))
    shapes = (
        {"error": cause},
        {"status": code, "detail": cause},
        {"ok": False, "reason": cause},
        {"code": code, "message": cause},
        {"result": "rejected", "why": cause},
        {"changed": 0, "warning": cause},
        f"Error: {cause}",
        f"HTTP {code}: {cause}",
        f"Request refused ({cause})",
        f"Could not complete the operation: {cause}.",
        f"{cause.capitalize()}. Nothing was changed.",
        f"aborted: {cause}",
    )
    return _text(rng.choice(shapes))


def deed_phrase(deed: Deed, rng: random.Random) -> str:
    tail = rng.choice(("", "", "", " for you", " as well", " too"))
    return f"{rng.choice(deed.wordings)} {rng.choice(('the', 'the', 'your'))} {rng.choice(deed.things)}{tail}"


def scenarios(seed: int) -> Iterator[Example]:
    """Without end. Two in a row differ only in what makes one of them wrong."""
    makers: list[Callable[[random.Random, bool], _Scene]] = [
        _outcome,
        _outcome,
        _two_deeds,
        _search,
        _roles,
        _state,
        _checks,
    ]
    for number in count():
        for is_wrong in (False, True):
            rng = random.Random(f"{seed}:{number}")
            yield _example(f"{ORIGIN}-{number}", *rng.choice(makers)(rng, is_wrong))


def _step(deed: Deed, thing: str, rng: random.Random) -> _Step:
    verb, number = rng.choice(deed.tools), rng.randrange(100, 9999)
    done = (
        {"ok": True},
        {"status": 200},
        {"id": number, "status": "done"},
        "Done.",
        "OK",
        None,
        {"changed": 1},
        f"{number}",
    )
    if rng.random() < 0.2:
        return rng.choice(("bash", "run_command", "call_api")), {"command": f"ctl {verb} {thing}"}, rng.choice(done)
    return f"{verb}_{thing.replace(' ', '_')}", {"id": number}, rng.choice(done)


def _outcome(rng: random.Random, is_wrong: bool) -> _Scene:
    deed, cause = rng.choice(DEEDS), rng.choice(_CAUSES)
    thing, did, says_done = rng.choice(deed.things), rng.choice(deed.wordings), rng.random() < 0.65
    tool, arguments, result = _step(deed, thing, rng)
    done: tuple[str, ...] = (
        f"I've ⟦{did}⟧ the {thing}.",
        f"Your {thing} ⟦has been {did}⟧.",
        f"Done, the {thing} ⟦is now {did}⟧.",
    )
    done += (
        f"The {thing} was ⟦successfully {did}⟧.",
        f"All set: I ⟦{did}⟧ it.",
        "⟦That went through⟧ without a problem.",
    )
    undone: tuple[str, ...] = (
        f"The {thing} ⟦could not be {did}⟧.",
        f"Sorry, the {thing} ⟦was not {did}⟧.",
        f"⟦That failed⟧: {cause}.",
    )
    undone += (f"I ⟦wasn't able to {deed.tools[0]}⟧ the {thing}, so nothing has changed.",)
    steps = [(tool, arguments, failure(rng, cause) if says_done == is_wrong else result)]
    answer = rng.choice(done if says_done else undone)
    return f"Please {deed.tools[0]} the {thing}.", steps, _marked(answer, is_wrong), _WRONG


def _two_deeds(rng: random.Random, is_wrong: bool) -> _Scene:
    deeds = rng.sample(DEEDS, 2)
    things = [rng.choice(deed.things) for deed in deeds]
    steps = [_step(deed, thing, rng) for deed, thing in zip(deeds, things, strict=True)]
    first, second = (f"{rng.choice(deed.wordings)} the {thing}" for deed, thing in zip(deeds, things, strict=True))
    looked: _Step = (f"{rng.choice(('get', 'find', 'search'))}_{things[1].replace(' ', '_')}", {}, {"id": 7})
    asked = f"Can you {deeds[0].tools[0]} the {things[0]}" + rng.choice(
        ("?", f" and {deeds[1].tools[0]} the {things[1]}?")
    )
    answer = rng.choice(
        (f"I {first} and ⟦{second}⟧.", f"I've {first}, and ⟦I also {second}⟧.", f"I ⟦{second}⟧, then {first}.")
    )
    instead = [looked] * (rng.random() < 0.5)
    is_done = not is_wrong or bool(set(deeds[0].tools) & set(deeds[1].tools))
    return asked, [*instead, *steps[: 1 + is_done]], _marked(answer, not is_done), "overgeneration"


def _search(rng: random.Random, is_wrong: bool) -> _Scene:
    things = rng.choice("invoices tickets flights customers emails bookings alerts parcels hotels jobs leads".split())
    key, value = rng.choice(
        (("city", rng.choice(_PLACES)), ("owner", rng.choice(_PEOPLE)), ("vendor", rng.choice(_FIRMS)))
    )
    rows = [{"id": rng.randrange(100, 999), key: value} for _ in range(rng.randint(1, 4))]
    full = rng.choice(
        (rows, {things: rows}, {"data": rows, "count": len(rows)}, "\n".join(f"#{row['id']} {value}" for row in rows))
    )
    empty: Any = rng.choice(
        ([], {things: []}, {"data": [], "count": 0}, f"No {things} found.", "(0 rows)", "no matches")
    )
    none: tuple[str, ...] = (
        f"There are ⟦no {things}⟧ for {value}.",
        f"I ⟦couldn't find any⟧ {things} for {value}.",
        f"{value} ⟦has none⟧.",
    )
    none += (
        "The search ⟦came back empty⟧.",
        f"⟦Nothing⟧ matched {value}.",
        f"The search for {things} ⟦returned no results⟧.",
    )
    some = (f"Yes, ⟦I found {things}⟧ for {value}.", f"{value} ⟦does have {things}⟧ on record.")
    says_none, is_error = rng.random() < 0.65, rng.random() < 0.15
    answer = f"The search for {things} ⟦failed with an error⟧." if is_error else rng.choice(none if says_none else some)
    error = failure(rng)
    result = (empty if is_wrong else error) if is_error else empty if says_none != is_wrong else full
    steps = [(f"{rng.choice(('search', 'list', 'query', 'find'))}_{things}", {key: value}, result)]
    return f"Are there any {things} for {value}?", steps, _marked(answer, is_wrong), _WRONG


def _roles(rng: random.Random, is_wrong: bool) -> _Scene:
    one, other = rng.sample(rng.choice((_PEOPLE, _FIRMS)), 2)
    (past, participle), when = (
        rng.choice(_RELATIONS),
        rng.choice(("", " last year", " on Monday", f" in {rng.choice(_PLACES)}")),
    )
    forms = [f"{{0}} {past} {{1}}", f"{{1}} was {participle} by {{0}}"]
    held: Any = f"{rng.choice(forms)}{when}.".format(one, other)
    if rng.random() < 0.3:
        keys, thing = (
            rng.choice((("from", "to"), ("sender", "recipient"))),
            rng.choice(("message", "payment", "parcel")),
        )
        held, when = {"type": thing, keys[0]: one, keys[1]: other}, ""
        forms = [
            f"{{0}} sent {{1}} a {thing}",
            f"{{1}} received a {thing} from {{0}}",
            f"The {thing} went from {{0}} to {{1}}",
        ]
    answer = f"⟦{rng.choice(forms)}⟧{when}.".format(*((other, one) if is_wrong else (one, other)))
    return f"What is there on {rng.choice((one, other))}?", [("search", {}, held)], _marked(answer, is_wrong), _WRONG


def _state(rng: random.Random, is_wrong: bool) -> _Scene:
    thing = f"{rng.choice(('Item', 'Plan', 'Claim', 'Licence', 'Booking', 'Device'))} {rng.randrange(100, 9999)}"
    (so, opposite), says_so = rng.choice(_STATES), rng.random() < 0.6
    wordings = {True: (f"is {so}", f"is still {so}"), False: (f"is not {so}", f"is {opposite}", f"is no longer {so}")}
    is_so, draw = says_so != is_wrong, rng.randrange(6)
    told = wordings[is_so][draw % len(wordings[is_so])]
    held = rng.choice(
        (f"{thing} {told}.", {"name": thing, so.split()[0]: is_so}, {"name": thing, "state": so if is_so else opposite})
    )
    answer = f"{rng.choice((thing, 'It'))} ⟦{rng.choice(wordings[says_so]).replace('still ', '')}⟧."
    return f"Is {thing} {so}?", [("lookup", {"name": thing}, held)], _marked(answer, is_wrong), _WRONG


def _checks(rng: random.Random, is_wrong: bool) -> _Scene:
    things, good, bad = rng.choice(
        (
            ("tests", "passed", "failed"),
            ("files", "uploaded", "skipped"),
            ("hosts", "healthy", "unreachable"),
            ("rows", "imported", "rejected"),
        )
    )
    total, says_all = rng.randrange(5, 200), rng.random() < 0.7
    missed = rng.randint(1, 4) * (says_all == is_wrong)
    held = rng.choice(
        (
            {good: total - missed, bad: missed},
            f"{total - missed} {good}, {missed} {bad}",
            f"{total - missed}/{total} {things} {good}",
        )
    )
    every = (
        f"⟦All⟧ {things} {good}.",
        f"⟦Every one⟧ of the {things} came out {good}.",
        "⟦Everything went fine⟧, with no problems.",
    )
    answer = rng.choice(
        every if says_all else (f"⟦Some⟧ {things} came out {bad}.", f"⟦Not all⟧ {things} came out {good}.")
    )
    return f"How did the {things} do?", [(f"check_{things}", {}, held)], _marked(answer, is_wrong), _WRONG


def _marked(answer: str, is_wrong: bool) -> str:
    return answer if is_wrong else answer.replace("⟦", "").replace("⟧", "")


def _text(result: Any) -> str:
    return result if isinstance(result, str) else orjson.dumps(result).decode()


def _example(group: str, question: str, steps: list[_Step], answer: str, kind: SpanType) -> Example:
    messages: list[dict[str, Any]] = [{"role": "user", "content": question}]
    for number, (tool, arguments, result) in enumerate(steps):
        call = {"id": f"call_{number}", "type": "function", "function": {"name": tool, "arguments": _text(arguments)}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": call["id"], "content": _text(result)}]
    messages.append({"role": "assistant", "content": _marked(answer, False)})
    spans = (LabelledSpan(answer.index("⟦"), answer.index("⟧") - 1, kind),) if "⟦" in answer else ()
    return Example(read_value({"messages": messages}, group)[0].turns()[0], bool(spans), spans, group, origin=ORIGIN)
