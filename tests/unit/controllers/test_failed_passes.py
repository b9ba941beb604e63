"""What an object shows when its pass fails, with the real dispatcher, cache and metrics."""

from types import SimpleNamespace

import pytest

from rondo.api.base import ObjectMeta
from rondo.api.conditions import Finding
from rondo.api.names import Key
from rondo.api.resources import BACKFILLS, CONTINUOUS_JOBS, SCHEDULED_JOBS
from rondo.controllers.context import Context, Item
from rondo.controllers.dispatch import Dispatcher
from rondo.controllers.unreadable import report_unreadable
from rondo.kube.api import Listing
from rondo.kube.errors import ApiError, Conflict, Forbidden, Invalid, NotLeader, Unreachable
from rondo.runtime.cache import Cache
from rondo.runtime.metrics import Metrics

KEY = Key("team", "report")
KINDS = pytest.mark.parametrize("resource", [SCHEDULED_JOBS, CONTINUOUS_JOBS, BACKFILLS], ids=lambda each: each.kind)


class Rig:
    """Also stands in for the API."""

    def __init__(self, resource=SCHEDULED_JOBS):
        self.item, self.now, self.version = Item(resource, KEY), 1_800_000_000, 0
        self.objects, self.events, self.woken, self.writes = {}, [], [], 0
        self.refuse = lambda status: None
        self.cache = Cache()
        self.metrics = Metrics(SimpleNamespace(depth=0), SimpleNamespace(leading=True))
        self.context = Context(self, self.cache, lambda: self.now, self.nothing, self.metrics)
        self.dispatcher = Dispatcher(self.context, self.woken.append)
        self.dispatcher._pass = self.nothing
        self.cache.listeners += [self.dispatcher.changed, self.metrics.changed]
        self.apply(KEY)

    def apply(self, key, **spec):
        healthy = {"type": "Healthy", "status": "True", "reason": "Fine", "lastTransitionTime": "2026-01-01T00:00:00Z"}
        status = {"observedGeneration": 2, "history": "unreadable", "conditions": [healthy, {"type": "Other"}]}
        self.objects[key] = {"metadata": key._asdict() | {"uid": "u", "generation": 3}, "spec": spec}
        self.cache.put(self.item.resource, self._store(key, status))

    def _store(self, key, status):
        self.version += 1
        self.objects[key]["metadata"]["resourceVersion"] = str(self.version)
        self.objects[key]["status"] = status
        return self.objects[key]

    async def nothing(self, *_):
        return None

    async def get(self, resource, key):
        return self.objects.get(key)

    async def list(self, resource, namespace, labels="", fields=""):
        return Listing(list(self.objects.values()) if fields else [], str(self.version))

    async def create(self, resource, body):
        self.events.append(body["reason"])

    async def put_status(self, resource, key, version, status, _metadata):
        if error := self.refuse(status):
            raise error
        self.writes += 1
        return self._store(key, status)

    async def fail(self, error, item=None):
        async def raising(*_):
            raise error

        self.dispatcher._pass = raising
        with pytest.raises(type(error)):
            await self.dispatcher.reconcile(item or self.item)
        self.dispatcher._pass = self.nothing

    async def try_to_save(self, at):
        async def saving(*_):
            metadata = ObjectMeta(**KEY._asdict(), resource_version=str(self.cache.version(*self.item) or 0))
            await self.context.save_status(self.item.resource, metadata, {"large": True})

        self.now, self.dispatcher._pass = 1_800_000_000 + at, saving
        with pytest.raises(ApiError):
            await self.dispatcher.reconcile(self.item)

    @property
    def status(self):
        return self.objects[KEY]["status"]

    @property
    def conditions(self):
        return {each["type"]: (each.get("status"), each.get("reason")) for each in self.status["conditions"]}

    def series(self, name):
        return [line.removeprefix(name) for line in self.metrics.render().decode().split("\n") if line.startswith(name)]


@KINDS
async def test_an_exception_shows_once_however_often_it_comes_and_is_raised_again(resource):
    rig = Rig(resource)
    labels = f'kind="{resource.kind}",name="report",namespace="team"'
    assert rig.series("rondo_healthy") == [f"{{{labels}}} 1.0"]
    for number in range(3):
        await rig.fail(OverflowError(f"at {number}"))
    assert rig.conditions == {
        "Ready": ("False", "InternalError"),
        "Healthy": ("False", "NotReady"),
        "Other": (None, None),
    }
    assert "OverflowError: at 0" in rig.status["conditions"][1]["message"]
    assert (rig.status["history"], rig.status["observedGeneration"]) == ("unreadable", 2)
    assert (rig.writes, rig.events) == (1, ["InternalError"])
    assert rig.series("rondo_healthy") == [f"{{{labels}}} 0.0"]
    assert rig.series("rondo_reconcile_failing") == [f'{{{labels},reason="InternalError"}} 1.0']
    assert rig.series(f'rondo_reconcile_failures_total{{kind="{resource.kind}"}}') == [" 3.0"]

    await rig.dispatcher.reconcile(rig.item)
    assert rig.series("rondo_reconcile_failing") == []
    rig.cache.remove(resource, KEY, rig.version)
    assert rig.series("rondo_healthy") == []


@pytest.mark.parametrize("error", [Conflict(409, ""), Unreachable(""), Forbidden(403, "quota"), NotLeader()], ids=repr)
async def test_an_expected_failure_is_left_to_the_retry(error):
    rig = Rig()
    for _ in range(3):
        await rig.fail(error)
        rig.now += 60
    assert (rig.writes, rig.events, rig.series("rondo_reconcile_failing")) == (0, [], [])


async def test_a_report_that_cannot_be_written_hides_nothing_and_is_tried_again():
    rig = Rig()
    rig.refuse = lambda _: Unreachable("down")
    await rig.fail(KeyError("x"))
    rig.refuse = lambda _: None
    await rig.fail(KeyError("x"))
    assert (rig.conditions["Ready"], rig.events) == (("False", "InternalError"), ["InternalError"])


@pytest.mark.parametrize("error", [Forbidden(403, "rbac"), Invalid(422, "bad"), ApiError(500, "webhook")], ids=repr)
async def test_a_status_that_keeps_being_refused_shows_as_an_event_and_a_metric(error):
    rig = Rig()
    rig.refuse = lambda _: error
    for second in (0, 9):
        await rig.try_to_save(second)
    assert (rig.events, rig.series("rondo_reconcile_failing")) == ([], [])
    for second in (10, 70):
        await rig.try_to_save(second)
    assert rig.events == ["StatusRefused"]
    assert "StatusRefused" in rig.series("rondo_reconcile_failing")[0]


async def test_if_only_the_new_status_is_refused_the_conditions_tell_too():
    rig = Rig()
    rig.refuse = lambda status: "large" in status and Invalid(422, "status.large: no such field")
    for second in (0, 10, 20):
        await rig.try_to_save(second)
    assert (rig.conditions["Ready"], rig.conditions["Healthy"][0]) == (("False", "StatusRefused"), "False")
    assert rig.writes == 1


async def test_two_failing_jobs_do_not_wake_each_other_with_their_reports():
    rig, other = Rig(), Key("team", "other")
    rig.apply(KEY, dependsOn=[{"name": "other"}])
    rig.apply(other, dependsOn=[{"name": "report"}])
    await rig.fail(KeyError("x"))
    rig.woken.clear()
    await rig.fail(KeyError("x"), Item(SCHEDULED_JOBS, other))
    assert (rig.writes, rig.woken) == (2, [])
    rig.apply(other)
    assert rig.item in rig.woken


async def test_a_change_that_cannot_be_filed_fails_its_own_pass_alone_until_it_is_mended():
    rig, other = Rig(), Key("team", "other")
    rig.apply(KEY, dependsOn=[{"nameless": True}])
    rig.apply(other)
    await rig.dispatcher.reconcile(Item(SCHEDULED_JOBS, other))
    rig.woken.clear()
    for _ in range(2):
        with pytest.raises(KeyError):
            await rig.dispatcher.reconcile(rig.item)
    assert (rig.conditions["Ready"], rig.woken) == (("False", "InternalError"), [])
    rig.apply(KEY)
    await rig.dispatcher.reconcile(rig.item)
    assert rig.series("rondo_reconcile_failing") == []


def test_a_listener_that_fails_keeps_nothing_from_the_next(caplog):
    rig = Rig()
    rig.cache.listeners.insert(0, lambda _: 1 / 0)
    rig.apply(Key("team", "other"))
    assert (rig.woken[-1].key.name, "ZeroDivisionError" in caplog.text) == ("other", True)


@KINDS
async def test_an_unreadable_object_is_stalled_unhealthy_and_observed(resource):
    rig = Rig(resource)
    for _ in range(2):
        await report_unreadable(rig.context, resource, rig.cache.get(resource, KEY), Finding("InvalidSpec", "why"))
        rig.now += 60
    assert (rig.conditions["Stalled"], rig.conditions["Healthy"]) == (("True", "InvalidSpec"), ("False", "NotReady"))
    assert (rig.status["observedGeneration"], rig.status["history"]) == (3, "unreadable")
    assert (rig.writes, rig.events) == (1, ["InvalidSpec"])
