"""When a ContinuousJob is trouble, and when it stops being so. Only the job's own timers wake the reconciler."""

import pytest

from rondo.api.continuousjob import WITHDRAW_ANNOTATION
from rondo.api.names import CONTINUOUS_JOB_LABEL
from rondo.kube.errors import Forbidden, Invalid
from tests.unit.kinds.continuousjob.world import KEY, World, in_backoff, running, template

WELL = "Healthy"


def health(world):
    found = world.condition("Healthy")
    assert (found.status == "True") == (found.reason == WELL)
    return found.reason


def turns(world, seconds):
    """The reason a second before that many have passed, and when they have."""
    world.wait(seconds - 1)
    before = health(world)
    world.wait(1)
    return before, health(world)


def start_ready(world):
    world.wait_for_pod()
    world.start()
    world.set_ready(True)


def crashing_slowly(failures=3, lasting=700, **spec):
    world = World(**spec)
    for _ in range(failures):
        start_ready(world)
        world.wait(lasting)
        world.exit(1)
    start_ready(world)
    return world


class TestCrashing:
    @pytest.mark.parametrize(
        ("failures", "lasting", "expected"),
        [(2, 700, WELL), (3, 700, "Crashing"), (3, 1790, "Crashing"), (3, 1800, WELL), (9, 700, "Crashing")],
    )
    def test_three_failures_within_an_hour(self, failures, lasting, expected):
        assert health(crashing_slowly(failures, lasting)) == expected

    def test_backoff_names_the_cause_and_the_command(self):
        world = in_backoff()
        assert health(world) == "Crashing"
        assert world.condition("Healthy").message.endswith("with code 1 (Error). Run: rondo why conj/stream -n team")
        assert turns(world, 10) == ("Crashing", WELL)

    def test_ends_an_hour_after_the_oldest_of_the_three_even_across_a_restart(self):
        world = crashing_slowly()
        world.restart_operator()
        assert turns(world, world.status.recent_failure_times[-1] + 3600 - world.now) == ("Crashing", WELL)
        assert world.wake_at is None

    def test_a_new_template_mends_it_once_the_old_pod_has_gone(self):
        world = crashing_slowly()
        world.edit(template=template(image="v2"))
        assert health(world) == "Crashing"
        world.exit(1)
        assert (health(world), world.status.recent_failure_times) == (WELL, ())

    def test_a_restart_mends_nothing(self):
        world = crashing_slowly()
        world.run_now()
        world.exit(143)
        assert health(world) == "Crashing"

    @pytest.mark.parametrize(("image", "expected"), [("v1", "Crashing"), ("v2", WELL)])
    def test_a_suspended_job_is_well_until_it_resumes_unmended(self, image, expected):
        world = crashing_slowly()
        world.edit(suspend=True)
        world.exit(143)
        assert (health(world), world.wake_at) == (WELL, None)
        world.edit(suspend=False, template=template(image=image))
        assert health(world) == expected

    def test_cancelled_attempts_do_not_count(self):
        world = World()
        for _ in range(3):
            start_ready(world)
            world.delete_pod()
            world.exit(143)
        assert health(world) == WELL


class TestPodNotReady:
    def test_five_minutes_from_when_readiness_was_lost(self):
        world = World()
        start_ready(world)
        world.wait(1000)
        world.set_ready(False, reason="ContainersNotReady", message="containers with unready status: [main]")
        assert turns(world, 300) == (WELL, "PodNotReady")
        assert "unready status: [main]" in world.condition("Healthy").message
        world.set_ready(True)
        assert (health(world), world.wake_at) == (WELL, None)

    def test_counts_the_time_that_the_operator_was_down(self):
        world = World()
        start_ready(world)
        world.paused = True
        world.set_ready(False)
        world.wait(300)
        world.resume_operator()
        assert health(world) == "PodNotReady"

    def test_each_pod_has_its_own_five_minutes(self):
        world = World()
        world.fail_to_pull()
        assert turns(world, 300) == (WELL, "PodNotReady")
        assert 'cannot pull "v1"' in world.condition("Healthy").message
        world.run_now()
        world.exit(137)
        assert turns(world, 300) == (WELL, "PodNotReady")

    def test_a_plain_sidecar_is_named_with_the_cure(self):
        world = running(template=template("main", "proxy"))
        world.exit(0, "main")
        world.wait(300)
        message = world.condition("Healthy").message
        assert "main exited with code 0, but the pod cannot end until proxy does" in message
        assert "restartPolicy: Always" in message

    def test_there_is_no_condition_without_a_pod(self):
        assert in_backoff().condition("PodReady") is None


class TestRefused:
    def test_until_a_pod_gets_through(self):
        world = running()
        world.server.refuse = {"create": Forbidden(403, "exceeded quota: small")}
        world.exit(0)
        assert health(world) == "Refused"
        assert "exceeded quota: small" in world.condition("Healthy").message
        world.server.refuse = {}
        world.wait_for_pod()
        assert health(world) == WELL

    def test_another_pod_with_the_label_gets_a_minute_to_end(self):
        world = World(suspend=True)
        world.server.add_pod({"metadata": KEY._asdict() | {"labels": {CONTINUOUS_JOB_LABEL: KEY.name}}, "spec": {}})
        world.edit(suspend=False)
        assert turns(world, 60) == (WELL, "Refused")

    def test_a_silent_node_that_holds_up_the_next_pod(self):
        world = running()
        world.delete_pod()
        assert turns(world, 60) == (WELL, "Refused")
        assert "Node node-1 is silent" in world.condition("Healthy").message


class TestNotReady:
    def test_a_stalled_job_has_observed_its_generation(self):
        world = running()
        world.server.refuse = {"dry run": Invalid(422, "image: Required value")}
        world.edit(template=template(image=""))
        assert (health(world), world.status.observed_generation) == ("NotReady", 2)
        world.server.refuse = {}
        world.edit(template=template())
        assert health(world) == WELL

    def test_a_typo_in_the_templates_metadata(self):
        world = World(template=template() | {"metadata": {"anotations": {"a": "b"}}})
        assert (health(world), world.pods) == ("NotReady", {})
        assert "metadata.anotations: unknown field: did you mean annotations?" in world.condition("Stalled").message

    def test_a_good_pass_clears_what_a_dead_one_left(self):
        world = running()
        for each in world.job["status"]["conditions"]:
            if each["type"] in ("Ready", "Healthy"):
                each.update(status="False", reason="PassFailed")
        world.save_job()
        assert (world.condition("Ready").status, health(world)) == ("True", WELL)


class TestWithdrawal:
    @staticmethod
    def withdraw(world, run):
        world.job["metadata"]["annotations"][WITHDRAW_ANNOTATION] = run
        world.save_job()

    @pytest.mark.parametrize(("policy", "phase"), [("Stop", "Stopping"), ("Finish", "Running")])
    def test_the_run_follows_the_suspend_policy(self, policy, phase):
        world = World(suspend=True, suspendPolicy=policy)
        world.run_now()
        world.start()
        self.withdraw(world, world.status.one_off_id)
        assert world.status.phase == phase
        world.exit(0)
        assert world.position == ("Suspended", 1, 1)

    def test_a_run_that_has_yet_to_start_never_does(self):
        world = running(suspendPolicy="Finish")
        world.edit(suspend=True)
        world.run_now()
        self.withdraw(world, world.status.one_off_id)
        world.exit(143)
        assert world.position == ("Suspended", 1, 1)

    def test_an_old_withdrawal_leaves_a_later_run_alone(self):
        world = World(suspend=True)
        world.run_now("a")
        old = world.status.one_off_id
        for value in "ba":
            world.run_now(value)
            world.wait_for_pod()
        world.start()
        self.withdraw(world, old)
        assert (world.status.phase, world.status.one_off) == ("Running", True)

    def test_a_run_that_an_earlier_release_began(self):
        world = World(suspend=True)
        world.run_now()
        world.start()
        del world.job["status"]["oneOffId"]
        self.withdraw(world, "")
        assert world.terminating
