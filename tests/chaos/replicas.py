"""Two operator processes that compete for one Lease. One that ends is replaced, as a Deployment's would be."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.e2e.support.operators import READY_LINE

LEASE_SECONDS = 6
RONDO = (Path(sys.executable).with_name("rondo"),)
_REPLICAS = 2
# The ends that the operator is meant to have: without its Lease, or without an API server to start against.
_FAIR_ENDS = ("lost the Lease", "cannot reach the cluster")
_BUG = re.compile(r"the pass failed|the task \S+ died|Handler \S+ failed")


class Replica:
    def __init__(self, proxy, environment, namespace, stem, program, lease_seconds=LEASE_SECONDS):
        self.token, kubeconfig = proxy.admit()
        self.was_killed = False
        self.log_path, config_path = stem.with_suffix(".log"), stem.with_suffix(".kubeconfig")
        config_path.touch(mode=0o600)
        config_path.write_text(kubeconfig)
        command = [
            *(("setpriv", "--pdeathsig=KILL") if shutil.which("setpriv") else ()),
            *(*program, "operator", f"--kubeconfig={config_path}"),
            *(f"--lease-namespace={namespace}", f"--lease-seconds={lease_seconds}"),
        ]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    @property
    def is_alive(self):
        return self.process.poll() is None

    @property
    def has_led(self):
        return READY_LINE in self.log_path.read_text()

    def kill(self):
        self.was_killed = True
        self.process.kill()

    def stop(self):
        self.was_killed = True
        self.process.terminate()

    def mishap(self):
        """The end of its log, if that shows a bug or it ended for no good reason."""
        log = self.log_path.read_text()
        if bug := _BUG.search(log):
            return log[bug.start() :][:4000]
        # One that never got to the Lease only met a refusal at its start, which it reports and leaves to a restart.
        is_fair = self.was_killed or any(end in log for end in _FAIR_ENDS) or "waiting for the Lease" not in log
        return None if self.is_alive or is_fair else log[-2000:]


class Replicas:
    def __init__(self, proxy, cluster, namespace, folder, program):
        self.all = []
        self._start = lambda: Replica(
            proxy, cluster.environment, namespace, folder / f"operator-{len(self.all):03}", program
        )
        self._over, self._replacing = threading.Event(), threading.Lock()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self):
        self._keeper.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._keeper.join()

    def named(self, token):
        return next(replica for replica in self.all if replica.token == token)

    def leader(self, other_than=None):
        return next((one for one in reversed(self.all) if one is not other_than and one.is_alive and one.has_led), None)

    def standby(self):
        waiting = (one for one in reversed(self.all) if one.is_alive and not one.has_led)
        return next((one for one in waiting if "the cache is warm" in one.log_path.read_text()), None)

    @contextmanager
    def none_running(self):
        with self._replacing:
            self._kill_all()
            yield

    def _keep(self):
        while not self._over.wait(0.2):
            with self._replacing:
                if sum(replica.is_alive for replica in self.all) < _REPLICAS:
                    self.all.append(self._start())
        self._kill_all()

    def _kill_all(self):
        for replica in (replica for replica in self.all if replica.is_alive):
            replica.kill()
            replica.process.wait()
