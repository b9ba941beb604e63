"""What follows each event in the life of a ContinuousJob."""

import pytest

from rondo.api.continuousjob import ContinuousJobSpec
from rondo.kinds.continuousjob.backoff import retry_delay, run_delay
from tests.unit.kinds.continuousjob.world import World, in_backoff, running, template

NO_RETRIES = {"limit": 0}


def disruption(reason):
    return [{"type": "DisruptionTarget", "status": "True", "reason": reason}]


def last_run(world):
    run = world.status.recent_runs[0]
    return run.outcome, run.reason


def image(world):
    return world.pod["spec"]["containers"][0]["image"]


class TestSuccess:
    def test_starts_a_new_run_at_once_and_resets_the_backoff(self):
        world = in_backoff()
        world.wait_for_pod()
        world.start()
        world.wait(5)
        world.exit(0)
        assert world.position == ("Starting", 4, 1)
        assert (world.status.consecutive_failures, world.status.backoff_seconds) == (0, 0)
        assert (*last_run(world), world.status.recent_runs[0].exit_code) == ("Succeeded", "Completed", 0)

    @pytest.mark.parametrize("fraction", [0, 0.01, 0.99])
    def test_runs_start_at_least_a_second_apart(self, fraction):
        world = World(suspend=True)
        world.wait(fraction)
        world.edit(suspend=False)
        world.start()
        world.exit(0)
        assert world.status.phase == "Starting"
        assert 1 <= world.wait_for_pod() <= 2

    def test_needs_every_task_and_reports_those_that_have_finished(self):
        world = running(template=template("load", "serve"))
        world.exit(0, "load")
        assert world.position == ("Running", 1, 1)
        assert world.condition("PartlyFinished").message.endswith(": load")
        world.exit(0, "serve")
        assert last_run(world) == ("Succeeded", "Completed")
        assert world.condition("PartlyFinished") is None

    def test_a_native_sidecar_is_not_a_task(self):
        world = running(template=template(initContainers=[{"name": "proxy", "restartPolicy": "Always"}]))
        world.report(initContainerStatuses=[{"name": "proxy", "state": {"terminated": {"exitCode": 1}}}])
        assert world.position == ("Running", 1, 1)
        world.exit(0)
        assert last_run(world) == ("Succeeded", "Completed")


class TestFailure:
    def test_with_retries_left_gives_another_attempt_after_a_doubling_delay(self):
        world = World()
        assert [world.crash() for _ in range(3)] == [0, 1, 2]
        assert world.position == ("Backoff", 1, 3)
        assert world.wait_for_pod() == 4
        assert (world.position, world.status.consecutive_failures) == (("Starting", 1, 4), 0)

    def test_with_retries_used_up_fails_the_run(self):
        world = World()
        for _ in range(4):
            world.crash()
        [run] = world.status.recent_runs
        assert (run.run, run.outcome, run.attempts, run.container, run.exit_code) == (1, "Failed", 4, "main", 1)
        assert (world.status.consecutive_failures, world.status.retries) == (1, 0)

    def test_up_to_the_threshold_starts_a_new_run_at_once(self):
        world = World(taskRetry=NO_RETRIES, backoff={"failureThreshold": 3})
        assert [world.crash() for _ in range(5)] == [0, 0, 0, 0, 10]

    def test_above_the_threshold_backs_off_up_to_the_cap_and_never_gives_up(self):
        world = World(taskRetry=NO_RETRIES)
        assert [world.crash() for _ in range(12)] == [0, 0, 10, 20, 40, 80, 160, 320, 600, 600, 600, 600]
        assert [run.run for run in world.status.recent_runs] == list(range(12, 2, -1))

    def test_of_one_task_is_recorded_and_then_stops_the_rest(self):
        world = running(template=template("load", "serve"))
        world.server.calls.clear()
        world.exit(137, "load", reason="OOMKilled")
        assert world.server.calls == ["status", "patch"]
        assert (world.status.phase, world.pod["spec"]["activeDeadlineSeconds"]) == ("Stopping", 1)
        world.wait(20)
        world.exit(143, phase="Failed")
        failure = world.status.last_failure
        assert (failure.container, failure.exit_code, failure.reason) == ("load", 137, "OOMKilled")
        assert failure.pod_name in world.pods
        assert world.position == ("Backoff", 1, 1)
        [event] = world.events("AttemptFailed")
        assert "container load exited with code 137 (OOMKilled)" in event

    def test_of_an_init_container_fails_the_attempt(self):
        world = World(template=template(initContainers=[{"name": "migrate"}]))
        failed = [{"name": "migrate", "state": {"terminated": {"exitCode": 3}}}]
        world.report(phase="Failed", initContainerStatuses=failed)
        assert (world.status.last_failure.container, world.status.phase) == ("migrate", "Backoff")

    @pytest.mark.parametrize("reason", ["OutOfmemory", "Evicted"])
    def test_a_pod_that_its_node_turns_away_backs_off(self, reason):
        world = World()
        world.report(phase="Failed", reason=reason, message="Pod was rejected: the node is full")
        assert (world.status.last_failure.reason, world.status.phase) == (reason, "Backoff")

    def test_a_pod_that_never_starts_fails_with_its_cause(self):
        world = World(pendingTimeoutSeconds=60)
        world.fail_to_pull()
        world.wait(59)
        assert (world.status.phase, world.status.last_failure) == ("Starting", None)
        assert "ImagePullBackOff" in world.status.message
        world.wait(1)
        assert (world.status.last_failure.reason, world.terminating) == ("ImagePullBackOff", True)
        world.report(phase="Failed")
        assert world.position == ("Backoff", 1, 1)

    def test_time_held_by_a_queueing_system_is_not_pending_time(self):
        world = World(pendingTimeoutSeconds=60, template=template(schedulingGates=[{"name": "queue"}]))
        world.wait(1000)
        del world.pod["spec"]["schedulingGates"]
        world.fail_to_pull()
        world.wait(59)
        assert world.status.last_failure is None
        world.wait(1)
        assert world.status.last_failure.reason == "ImagePullBackOff"


class TestDelays:
    def test_lowering_the_cap_shortens_the_current_wait(self):
        world = in_backoff()
        world.wait(1)
        world.edit(backoff={"initialSeconds": 4, "maxSeconds": 4})
        assert world.status.backoff_seconds == 4
        assert world.wait_for_pod() == 3

    def test_a_clock_set_back_does_not_stretch_the_wait(self):
        world = in_backoff()
        world.now -= 86400
        world.resume_operator()
        assert world.wait_for_pod() == 10

    @pytest.mark.parametrize(
        ("factor", "delays"), [(1, [10, 10, 10, 10]), (1.5, [10, 15, 22, 34]), (1000, [10, 600, 600, 600])]
    )
    def test_follow_the_factor(self, factor, delays):
        spec = ContinuousJobSpec(template={}, backoff={"factor": factor})
        assert [run_delay(spec, failures) for failures in range(2, 6)] == delays

    @pytest.mark.parametrize(("factor", "delay"), [(1, 10), (1.0001, 600), (2, 600), (1000, 600)])
    def test_do_not_overflow_after_a_million_failures(self, factor, delay):
        world = World(status={"consecutiveFailures": 10**6}, taskRetry=NO_RETRIES, backoff={"factor": factor})
        world.crash()
        assert (world.status.consecutive_failures, world.wait_for_pod()) == (10**6 + 1, delay)

    def test_between_attempts_stop_at_the_cap(self):
        spec = ContinuousJobSpec(template={})
        assert [retry_delay(spec, retry) for retry in (10, 11, 1000, 10**6)] == [512, 600, 600, 600]


class TestHealth:
    @pytest.fixture
    def world(self):
        world = World(taskRetry={"limit": 1}, backoff={"healthyAfterSeconds": 100})
        for _ in range(3):
            world.crash()
        world.wait_for_pod()
        world.start()
        assert (world.status.retries, world.status.consecutive_failures) == (1, 1)
        return world

    def test_a_healthy_stretch_resets_both_counters(self, world):
        world.wait(99)
        assert (world.status.retries, world.status.consecutive_failures) == (1, 1)
        world.wait(1)
        assert (world.status.retries, world.status.consecutive_failures) == (0, 0)
        world.exit(1)
        assert (world.wait_for_pod(), world.position) == (1, ("Starting", 2, 3))

    @pytest.mark.parametrize(("ran", "failures"), [(100, 0), (99, 2)])
    def test_while_the_operator_was_down_only_the_time_that_the_pod_ran_counts(self, world, ran, failures):
        world.paused = True
        world.wait(ran)
        world.exit(1)
        world.wait(1000)
        world.resume_operator()
        assert world.status.consecutive_failures == failures

    def test_a_container_that_could_not_start_has_not_run_since_1970(self, world):
        end = {"exitCode": 128, "startedAt": "1970-01-01T00:00:00Z", "finishedAt": world.timestamp}
        world.report(phase="Failed", containerStatuses=[{"name": "main", "state": {"terminated": end}}])
        assert world.status.consecutive_failures == 2


class TestCancellation:
    @pytest.mark.parametrize("code", [0, 143])
    @pytest.mark.parametrize(
        ("conditions", "reason"),
        [
            ([], "PodDeleted"),
            (disruption("EvictionByEvictionAPI"), "Evicted"),
            (disruption("PreemptionByScheduler"), "Preempted"),
            (disruption("DeletionByPodGC"), "NodeLost"),
        ],
    )
    def test_a_deleted_evicted_or_preempted_pod_cancels_the_run_and_is_waited_for(self, conditions, reason, code):
        world = in_backoff()
        world.wait_for_pod()
        world.start()
        world.report(conditions=conditions)
        assert world.status.phase == "Running"
        world.delete_pod()
        world.wait(25)
        assert world.position == ("Stopping", 3, 1)
        world.exit(code)
        assert last_run(world) == ("Cancelled", reason)
        assert (world.position, world.status.consecutive_failures) == (("Starting", 4, 1), 2)

    @pytest.mark.parametrize(
        ("word", "reason"), [("Evicted", "Evicted"), ("Preempting", "Preempted"), ("Terminated", "NodeShutdown")]
    )
    def test_the_kubelet_names_an_eviction_only_after_the_exit_code(self, word, reason):
        world = running()
        world.exit(137, phase="Running")
        world.report(phase="Failed", reason=word, message="The node needed the room")
        assert (last_run(world), world.status.last_failure) == (("Cancelled", reason), None)


class TestNewTemplate:
    def test_leaves_a_running_pod_and_goes_to_the_next(self):
        world = running()
        world.edit(template=template(image="v2"))
        assert (world.position, world.terminating) == (("Running", 1, 1), False)
        assert world.condition("UpToDate").status == "False"
        world.exit(1)
        assert (image(world), world.condition("UpToDate").status) == ("v2", "True")

    def test_with_restart_replaces_a_running_pod(self):
        world = running(updatePolicy="Restart")
        world.edit(template=template(image="v2"))
        assert (world.status.phase, world.terminating) == ("Stopping", True)
        world.exit(143)
        assert (last_run(world), image(world)) == (("Cancelled", "TemplateChanged"), "v2")

    def test_replaces_a_pending_pod(self):
        world = World()
        world.fail_to_pull()
        world.wait(5)
        world.edit(template=template(image="v2"))
        world.report(phase="Failed")
        assert (world.position, image(world), world.status.last_failure) == (("Starting", 2, 1), "v2", None)

    def test_in_backoff_starts_a_new_run_at_once(self):
        world = in_backoff()
        world.edit(template=template(image="v2"))
        assert (world.position, image(world)) == (("Starting", 3, 1), "v2")

    def test_between_attempts_starts_a_new_run_at_once(self):
        world = World()
        world.crash()
        world.edit(template=template(image="v2"))
        assert world.position == ("Starting", 2, 1)

    def test_another_edit_neither_restarts_nor_skips_a_wait(self):
        world = in_backoff(updatePolicy="Restart")
        world.edit(pendingTimeoutSeconds=5)
        assert world.wait_for_pod() == 10
        world.start()
        world.edit(pendingTimeoutSeconds=6)
        assert world.status.phase == "Running"


class TestSuspension:
    def test_stops_the_pod_and_starts_no_run_until_resumed(self):
        world = running()
        world.edit(suspend=True)
        assert (world.status.phase, world.terminating) == ("Stopping", True)
        world.exit(143)
        assert (world.status.phase, last_run(world), world.wake_at) == ("Suspended", ("Cancelled", "Suspended"), None)
        world.edit(suspend=False)
        assert world.position == ("Starting", 2, 1)

    def test_with_finish_lets_the_run_end_with_its_retries(self):
        world = running(suspendPolicy="Finish")
        world.edit(suspend=True)
        assert (world.status.phase, world.terminating) == ("Running", False)
        world.exit(1)
        world.wait_for_pod()
        world.start()
        world.exit(0)
        assert (world.position, last_run(world)) == (("Suspended", 1, 2), ("Succeeded", "Completed"))

    def test_with_finish_is_not_cut_short_by_a_restart_that_could_not_follow(self):
        world = running(suspendPolicy="Finish", updatePolicy="Restart")
        world.edit(suspend=True, template=template(image="v2"))
        assert not world.terminating

    def test_in_backoff_drops_the_wait_and_keeps_the_count(self):
        world = in_backoff()
        world.edit(suspend=True)
        assert (world.status.phase, world.status.next_start_time) == ("Suspended", None)
        world.edit(suspend=False)
        assert (world.position, world.status.consecutive_failures) == (("Starting", 3, 1), 2)

    def test_between_attempts_cancels_the_run(self):
        world = World()
        world.crash()
        world.edit(suspend=True)
        assert (world.status.phase, last_run(world)) == ("Suspended", ("Cancelled", "Suspended"))


class TestRunNow:
    def test_while_running_restarts_once_with_the_current_template(self):
        world = running()
        world.edit(template=template(image="v2"))
        world.run_now("noon")
        assert (world.status.last_handled_run_now, world.terminating) == ("noon", True)
        world.exit(143)
        world.start()
        world.wait(100)
        assert (world.position, last_run(world), image(world)) == (("Running", 2, 1), ("Cancelled", "RunNow"), "v2")

    def test_in_backoff_starts_now(self):
        world = in_backoff()
        world.run_now()
        assert world.position == ("Starting", 3, 1)

    def test_while_a_failed_pod_is_stopping_skips_the_wait_and_keeps_its_logs(self):
        world = running(template=template("load", "serve"), taskRetry={"initialSeconds": 100})
        world.exit(1, "load")
        world.run_now()
        world.exit(143)
        assert world.position == ("Starting", 2, 1)
        assert world.status.last_failure.pod_name in world.pods

    def test_while_suspended_gives_one_run_with_its_retries(self):
        world = World(suspend=True)
        world.run_now()
        world.crash()
        world.wait_for_pod()
        world.start()
        assert world.position == ("Running", 1, 2)
        world.exit(0)
        assert (world.position, world.wake_at) == (("Suspended", 1, 2), None)

    def test_while_suspended_survives_mending_the_template(self):
        world = World(suspend=True)
        world.run_now()
        world.wait(5)
        world.edit(template=template(image="v2"))
        assert (world.position, image(world)) == (("Starting", 2, 1), "v2")

    def test_does_not_outlast_a_later_suspension(self):
        world = World(suspend=True)
        world.run_now()
        world.start()
        world.edit(suspend=False)
        world.edit(suspend=True)
        assert world.terminating

    def test_a_value_too_long_for_status_acts_once(self):
        world = running()
        world.run_now("x" * 100_000)
        world.exit(143)
        world.start()
        assert world.position == ("Running", 2, 1)
        assert len(world.status.last_handled_run_now) < 100
