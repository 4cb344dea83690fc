from datetime import UTC, datetime, timedelta

from helmidem.live.access.storage import Revision
from helmidem.live.helm.causes import deployers_in_use
from helmidem.live.helm.churn import history_notes, revision_churn
from helmidem.live.helm.history import History
from tests.harness.run import manifest

START = datetime(2026, 1, 1, tzinfo=UTC)
DAY = 86400


def revision(number, apart=7, values=None, data="same", is_rollback=False, writer="Helm"):
    return Revision(
        name="web",
        namespace="shop",
        number=number,
        status="deployed",
        is_rollback=is_rollback,
        first_deployed=START,
        deployed=START + timedelta(seconds=apart * (number - 1)),
        chart_metadata={},
        chart_files={},
        chart_values={},
        values=values or {},
        manifest=manifest("ConfigMap", "settings", data=data),
        writers=frozenset({writer}),
        owner="",
    )


def history(stored, arrived=(), later=1):
    return History(stored, arrived, [*stored, *arrived][-1].deployed + timedelta(seconds=later))


def test_the_count_and_the_pace():
    looping = history([revision(number, data=number) for number in range(41, 51)])
    assert revision_churn(looping, [], True).message.endswith("9 of the last 10 revisions, one every 7 s")


def test_a_schedule_that_changes_nothing_and_a_loop_that_has_ended_are_no_churn():
    nightly = history([revision(number, DAY) for number in range(1, 11)])
    ended = history([revision(number) for number in range(1, 11)], later=DAY)
    assert [revision_churn(past, [], True) for past in (nightly, ended)] == [None, None]
    assert "9 of the last 10 revisions, one every 24 h" in next(history_notes(nightly, False))


def test_a_short_history_of_slow_upgrades_is_not_taken_for_an_operator():
    assert deployers_in_use(history([revision(30, DAY)])) == ("helm",)
    assert deployers_in_use(history([revision(30, DAY, writer="helm-controller")])) == ("flux",)
    assert "operator-sdk" in deployers_in_use(history([revision(3000, DAY)]))


def test_revisions_that_arrive_meanwhile_show_what_moves():
    finding = revision_churn(history([revision(500, data="a")], [revision(503, data="b")]), [], True)
    assert "503 revisions, one every 7 s" in finding.message
    assert [field.pointer for field in finding.fields] == ["/data/data"]


def test_an_upgrade_that_is_rolled_back_again_and_again():
    retried = [revision(number, values={"new": number % 2}, is_rollback=not number % 2) for number in range(2, 9)]
    assert "rolled back" in revision_churn(history(retried), [], True).advice[0]


def test_a_value_that_is_new_each_time_is_named_and_not_shown():
    (note,) = history_notes(history([revision(n, values={"build": f"id-{n}"}) for n in range(1, 7)]), False)
    assert note.endswith("changes the value build")
