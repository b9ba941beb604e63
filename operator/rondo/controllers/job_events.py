"""Answers a pass's questions about a Job from Events, which are too many to watch."""

from rondo.api.base import Json
from rondo.api.conditions import Finding
from rondo.api.resources import EVENTS
from rondo.kube.api import Api
from rondo.workloads.instances import pod_events
from rondo.workloads.instances.questions import GonePods, Question, Topic
from rondo.workloads.refusals import pod_refusal

_MOST_LOOKED_UP = 5


async def answer_from_events(api: Api, namespace: str, question: Question) -> Finding | None:
    async def events(fields: str) -> list[Json]:
        return (await api.list(EVENTS, namespace, fields=fields)).items

    async def of_pod(name: str) -> list[Json]:
        return await events(f"involvedObject.kind=Pod,involvedObject.name={name}")

    match question:
        case Question(Topic.POD_REFUSAL | Topic.NEXT_POD_REFUSAL as topic, str() as uid):
            of_job = await events(f"involvedObject.uid={uid}")
            if message := pod_events.last_refusal(of_job, since_last_pod=topic == Topic.NEXT_POD_REFUSAL):
                return pod_refusal(message)
        case Question(Topic.POD_WAIT, str() as uid):
            if pod := pod_events.last_pod_created(await events(f"involvedObject.uid={uid}")):
                return pod_events.wait_in(await of_pod(pod))
        case Question(Topic.POD_STOP, GonePods() as gone):
            of_job = await events(f"involvedObject.uid={gone.job_uid}")
            kills = await events("involvedObject.kind=Pod,reason=Killing")
            for pod in pod_events.stopped_pods(gone, of_job, kills)[:_MOST_LOOKED_UP]:
                if stop := pod_events.stop_in(pod, await of_pod(pod)):
                    return stop
    return None
