from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from kappalab.domain import InputError, Label, Panel, Queue, Role, View
from kappalab.store import schema
from kappalab.workspace import backup
from kappalab.workspace.defining import checks
from kappalab.workspace.labelling import handouts, invitations, label_log, queues
from kappalab.workspace.labelling.label_log import Submission
from kappalab.workspace.loading import datasets
from kappalab.workspace.session import opened
from tests.samples import PROMPT, add_check, contents, give, own_log


@pytest.fixture
def check(ws):
    return add_check(ws)


@pytest.fixture
def other(ws, check):
    return checks.save(ws, replace(check, id=0, name="Other"))


def entered(ws, token):
    return ws.invited_by(invitations.find(ws, token))


def age(ws, days):
    table = schema.invitations
    with ws.database.write() as db:
        for row in db.execute(table.select()).all():
            earlier = row.expires - timedelta(days)
            db.execute(table.update().filter_by(id=row.id).values(expires=earlier))


def test_a_token_is_not_stored_and_opens_only_its_own_invitation(ws, check):
    ann, bob = (invitations.invite(ws, name, [check]) for name in ("Ann", "Bob"))
    stored = contents(ws)
    assert ann not in repr(stored)
    assert [invitations.find(ws, token).reviewer for token in (ann, bob)] == ["Ann", "Bob"]
    for wrong in ("", ann[:-1], "\0\ud800", stored["invitations"][0].token_hash):
        assert invitations.find(ws, wrong) is None


def test_a_link_expires_and_a_new_one_keeps_the_goal_and_ends_the_last(ws, check):
    first = invitations.invite(ws, "Ann", [check], n_rows=3, days=2)
    give(entered(ws, first), check, "r1", Label.PASS)
    age(ws, 1.9)
    assert invitations.find(ws, first)
    age(ws, 0.2)
    assert invitations.find(ws, first) is None
    second = invitations.renew(ws, *invitations.every(ws, check.dataset))
    assert invitations.find(ws, first) is None
    assert invitations.stint(entered(ws, second), [check]).n_left == 2


def test_revoking_keeps_the_labels_and_frees_the_rows(ws, check):
    ann = entered(ws, token := invitations.invite(ws, "Ann", [check]))
    give(ann, check, queues.serve(ann, check, Queue.RANDOM).rows[0].key, Label.FAIL)
    invitations.revoke(ws, ann.invitation)
    assert invitations.find(ws, token) is None and len(own_log(ann, check)) == 1
    assert len(queues.serve(ws, check, Queue.RANDOM).rows) >= 6
    with pytest.raises(InputError, match="is gone"):
        invitations.renew(ws, ann.invitation)


def test_a_label_beyond_the_invitation_is_neither_stored_nor_dropped(ws, check, other):
    ann = entered(ws, invitations.invite(ws, "Ann", [check]))
    ids = {"own": check.id, "beyond": other.id, "deleted": 99}
    sent = [Submission(receipt, id, "r1", Label.PASS) for receipt, id in ids.items()]
    assert label_log.record(ann, sent) == {"beyond"}
    assert [len(own_log(ann, each)) for each in (check, other)] == [1, 0]


def test_a_link_ends_with_the_last_of_its_checks_or_with_its_dataset(ws, check, other):
    ann, bob = invitations.invite(ws, "Ann", [other]), invitations.invite(ws, "Bob", [check, other])
    checks.delete(ws, other)
    assert invitations.find(ws, ann) is None and checks.every(entered(ws, bob)) == [check]
    with pytest.raises(InputError, match="deleted"):
        invitations.invite(ws, "Cy", [other])
    datasets.delete(ws, check.dataset)
    assert contents(ws)["invitations"] == []


def test_a_restored_backup_has_the_labels_and_opens_to_no_link(ws, check):
    ann = entered(ws, token := invitations.invite(ws, "Ann", [check]))
    give(ann, check, "r1", Label.PASS)
    backup.backup(ws, Path("backup"))
    backup.restore(Path("backup"), "new.db")
    with opened("new.db") as restored:
        assert invitations.find(restored, token) is None
        assert own_log(restored.acting_as("Ann", Role.REVIEWER), check)


def test_a_name_in_use_is_given_out_only_knowingly_and_its_labels_are_not_the_goal(ws, check):
    give(ws.acting_as("Ann", Role.OWNER), check, "r1", Label.PASS)
    invitations.invite(ws, "Bob", [check])
    for name in (" ANN ", "bob"):
        with pytest.raises(InputError, match="same person"):
            invitations.invite(ws, name, [check])
    with pytest.raises(InputError, match="without a name"):
        invitations.invite(ws, "Local", [check], is_namesake=True)
    ann = entered(ws, invitations.invite(ws, " ANN ", [check], is_namesake=True))
    give(ann, check, "r1", Label.FAIL, queue=Queue.REVISIT)
    give(ann, check, "r2", Label.SKIP)
    give(ann, check, "r3", Label.PASS)
    assert (ann.reviewer, invitations.stint(ann, [check]).n_done) == ("Ann", 1)


def test_a_row_counts_once_it_is_out_of_hand_whichever_checks_it_was_asked_for(ws, check, other):
    ann = entered(ws, invitations.invite(ws, "Ann", [check, other]))
    [part] = invitations.parts(ann)
    give(ann, other, "r1", Label.PASS)
    assert [invitations.stint(ann, part, keys).n_done for keys in (["r1"], [])] == [0, 1]


def test_checks_that_cannot_be_read_together_are_parts_of_their_own(ws, check, other):
    alone = checks.save(ws, replace(check, id=0, name="Alone", view=View(True, ("id",))))
    ann = entered(ws, invitations.invite(ws, "Ann", [check, alone, other]))
    assert invitations.parts(ann) == [[check, other], [alone]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"name": " "}, "name"), ({"chosen": []}, "one check"), ({"days": 91}, "1 to 90")],
)
def test_an_unsound_invitation_is_refused(ws, check, given, cause):
    with pytest.raises(InputError, match=cause):
        invitations.invite(ws, **{"name": "Ann", "chosen": [check]} | given)


def two_checks(ws, n_rows=300):
    rows = pl.DataFrame({"id": f"r{n}", "review": f"Mug {n}"} for n in range(n_rows))
    first = add_check(ws, rows, Panel((), PROMPT, ("review",)))
    return first, checks.save(ws, replace(first, id=0, name="Other"))


def answer(who, part, n_rows, label=Label.PASS):
    """The next rows, each with the number of checks that it was asked for."""
    rows = queues.serve(who, part[0], Queue.RANDOM, part[1:]).rows[:n_rows]
    asks = [(row.key, ask.check) for row in rows for ask in row.asks]
    label_log.record(who, [Submission(f"{who.reviewer}{a}", a[1], a[0], label) for a in asks])
    return {row.key: len(row.asks) for row in rows}


@pytest.mark.parametrize("turns", ["AB" * 4, "BA" * 4, "AAAABBBB"])
def test_one_who_is_invited_to_two_checks_is_asked_both_and_shares_rows_by_lot(ws, turns):
    first, second = two_checks(ws)
    parts, done = {"A": [second], "B": [first, second]}, {"A": {}, "B": {}}
    people = {name: entered(ws, invitations.invite(ws, name, its)) for name, its in parts.items()}
    for name in turns:
        owners = queues.serve(ws, second, Queue.RANDOM).rows[: handouts.KEPT]  # only looking
        done[name] |= answer(people[name], parts[name], 10)
    assert list(done["B"].values()) == [2] * 40
    shared = done["A"].keys() & done["B"].keys()
    assert {handouts.n_wanted(second.overlap, key) for key in shared} == {2}
    lots = [key for key in done[turns[0]] if handouts.n_wanted(second.overlap, key) == 2]
    assert set(lots) - shared <= {row.key for row in owners} and len(shared) >= 6


@pytest.mark.parametrize("way", ["skipped", "chosen by verdicts"])
def test_the_rows_for_one_check_do_not_depend_on_what_became_of_them_on_another(ws, way):
    def handed(is_plain):
        first, second = two_checks(ws)
        ann, ben = (
            entered(ws, invitations.invite(ws, name, its, is_namesake=True))
            for name, its in (("Ann", [second]), ("Ben", [first, second]))
        )
        keys = [row.key for row in queues.serve(ann, second, Queue.RANDOM).rows[:20]]
        for place, key in enumerate(keys):
            if is_plain or place % 2:
                give(ann, second, key, Label.PASS)
            elif way == "skipped":
                give(ann, second, key, Label.SKIP)
            else:
                give(ann, second, key, Label.FAIL, queue=Queue.INFORMATIVE, chosen_by="digest")
        found = list(answer(ben, [first, second], 40))
        datasets.delete(ws, first.dataset)
        return found

    assert handed(is_plain=False) == handed(is_plain=True)


def test_rows_that_were_passed_over_come_last_and_one_that_was_begun_is_finished(ws):
    first, second = two_checks(ws, 30)
    ann = entered(ws, invitations.invite(ws, "Ann", [second]))
    ben = entered(ws, invitations.invite(ws, "Ben", [first, second]))
    [begun] = answer(ben, [first], 1)
    give(ann, second, begun, Label.SKIP)
    handouts.hand_back(ben.acting_as("Ben", Role.OWNER))
    answer(ann, [second], 15)
    handouts.hand_back(ann.acting_as("Ann", Role.OWNER))
    (key, _), *rest = answer(ben, [first, second], 30).items()
    n_asked = [n for _, n in rest]
    assert key == begun and len(rest) == 29
    assert n_asked == sorted(n_asked, reverse=True) and set(n_asked) == {1, 2}
