"""A folder that a test shares with its pods, so that it can judge by what they did and tell them when to go on."""

import tempfile
from pathlib import Path


class Volume:
    def __init__(self, cluster):
        self.path = Path(tempfile.mkdtemp(dir=cluster.volume))
        self.path.chmod(0o777)
        self.source = {"name": "shared", "hostPath": {"path": str(self.path), "type": "Directory"}}
        self.mount = {"name": "shared", "mountPath": "/shared"}

    def lines(self, name="log"):
        """The lines of /shared/NAME; none while it does not exist."""
        file = self.path / name
        return file.read_text().splitlines() if file.exists() else []

    def write(self, name, text=""):
        (self.path / name).write_text(text)

    def remove(self, name):
        (self.path / name).unlink()

    def describe(self):
        files = sorted(file for file in self.path.iterdir() if file.is_file())
        return "\n".join(f"/shared/{file.name}:\n{file.read_text(errors='replace')[-3000:]}" for file in files)
