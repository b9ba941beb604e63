"""An API server and a kubelet, as far as the archive uses them. The end-to-end tests have the real ones."""

import asyncio
import itertools
import json
import time
import uuid
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from aiohttp import web

from rondo.api.base import format_instant

PLANNED = "2026-03-01T02:00:00Z"


def stamp(nanoseconds):
    second = datetime.fromtimestamp(nanoseconds // 10**9, UTC)
    return f"{second:%Y-%m-%dT%H:%M:%S}.{nanoseconds % 10**9:09}Z".encode()


class Life:
    """One start of a container. A reader that has a file open keeps it through a rotation."""

    def __init__(self):
        self.files, self.has_ended = [[]], False

    async def read(self, follow, changed):
        number, place = len(self.files) - 1, 0
        while True:
            if lines := self.files[number][place : place + 500]:
                place += len(lines)
                yield b"".join(lines)
            elif follow and number < len(self.files) - 1:
                number, place = len(self.files) - 1, 0
            elif follow and not self.has_ended:
                await changed()
            else:
                return


class PaperPod:
    def __init__(self, server, name, labels, restart_policy, namespace):
        self.server, self.lives = server, [Life()]
        metadata = {"name": name, "namespace": namespace, "uid": str(uuid.uuid4()), "labels": labels}
        metadata["creationTimestamp"] = format_instant(int(time.time()))
        metadata["annotations"] = {"rondo.dev/planned-time": PLANNED, "rondo.dev/trigger": "schedule"}
        containers = [{"name": "main", "env": [{"name": "PASSWORD", "value": "hunter2"}]}]
        self.body = {"metadata": metadata, "spec": {"containers": containers, "restartPolicy": restart_policy}}

    def report(self, phase="Running", **state):
        status = {"name": "main", "containerID": f"c://{len(self.lives)}", "state": state or {"running": {}}}
        status["restartCount"] = len(self.lives) - 1
        self.body["status"] = {"phase": phase, "containerStatuses": [status]}
        self.server.put("pods", self.body)

    def write(self, *texts):
        self.lives[-1].files[-1] += (stamp(next(self.server.clock)) + b" " + text for text in texts)
        self.server.wake()

    def rotate(self):
        self.lives[-1].files.append([])

    def restart(self):
        self.lives[-1].has_ended = True
        self.lives.append(Life())
        self.report()

    def end(self, finished_at=None):
        self.lives[-1].has_ended = True
        finished = format_instant(int(finished_at or time.time()))
        self.report("Failed", terminated={"exitCode": 1, "finishedAt": finished, "message": "hunter2"})

    def delete(self):
        self.lives[-1].has_ended = True
        del self.server.pods[self.body["metadata"]["name"]]
        self.server.remove("pods", self.body)


class PaperServer:
    def __init__(self):
        self.pods, self.readers, self.refusal = {}, set(), None
        self.namespace = {"name": "team", "uid": "first", "creationTimestamp": "2000-01-01T00:00:00Z"}
        self.clock = itertools.count(time.time_ns(), 700)
        self._objects, self._events, self._change = {}, [], asyncio.Event()

    def pod(self, name="report-1", labels=None, restart_policy="Never", namespace="team"):
        labels = {"rondo.dev/scheduled-job": "report"} if labels is None else labels
        pod = self.pods[name] = PaperPod(self, name, labels, restart_policy, namespace)
        pod.report()
        return pod

    def put(self, plural, body, type_="MODIFIED"):
        body["metadata"]["resourceVersion"] = str(len(self._events) + 1)
        self._objects[plural, body["metadata"]["uid"]] = body
        self._events.append((plural, json.dumps({"type": type_, "object": body}).encode() + b"\n"))
        self.wake()

    def remove(self, plural, body):
        self.put(plural, body, "DELETED")
        del self._objects[plural, body["metadata"]["uid"]]

    def wake(self):
        self._change.set()
        self._change = asyncio.Event()

    def cut_connections(self):
        for transport in self.readers:
            transport.abort()

    @asynccontextmanager
    async def serving(self, folder):
        """Gives the path of a kubeconfig."""
        app = web.Application()
        app.router.add_get("/api/v1/namespaces/{namespace}/pods/{name}/log", self._log)
        app.router.add_get("/api/v1/namespaces/{name}", self._namespace)
        app.router.add_get("/{group:.*}/{plural}", self._list)
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        config = {
            "current-context": "paper",
            "contexts": [{"name": "paper", "context": {"cluster": "paper", "user": "paper"}}],
            "clusters": [{"name": "paper", "cluster": {"server": f"http://127.0.0.1:{runner.addresses[0][1]}"}}],
            "users": [{"name": "paper", "user": {"token": "paper"}}],
        }
        (folder / "kubeconfig").write_text(json.dumps(config))
        try:
            yield folder / "kubeconfig"
        finally:
            await runner.cleanup()

    async def _namespace(self, _):
        return web.json_response({"metadata": self.namespace}, status=200 if self.namespace else 404)

    async def _list(self, request):
        plural = request.match_info["plural"]
        if "watch" not in request.query:
            items = [body for (kind, _), body in self._objects.items() if kind == plural]
            return web.json_response({"items": items, "metadata": {"resourceVersion": str(len(self._events))}})
        await (response := web.StreamResponse()).prepare(request)
        for seen in itertools.count(int(request.query["resourceVersion"])):
            while seen == len(self._events):
                await self._change.wait()
            if self._events[seen][0] == plural:
                await response.write(self._events[seen][1])
        return response

    async def _log(self, request):
        pod, is_previous = self.pods.get(request.match_info["name"]), request.query["previous"] == "true"
        if status := self.refusal or (
            404 if pod is None else 400 if is_previous and not any(pod.lives[-2:-1]) else None
        ):
            return web.json_response({"message": "no log"}, status=status)
        life = pod.lives[-2 if is_previous else -1]
        await (response := web.StreamResponse()).prepare(request)
        self.readers.add(transport := request.transport)
        try:
            async for chunk in life.read(request.query["follow"] == "true", lambda: self._change.wait()):
                await response.write(chunk)
        except ConnectionError:
            pass
        finally:
            self.readers.discard(transport)
        return response
