"""The credentials, configuration and flags of each component. Paths are relative to the cluster's directory."""

import base64
import json
import secrets
from pathlib import Path

from tests.cluster.base import ADMISSION_PLUGINS, QUICK_KUBELET
from tests.cluster.native.busybox import PAUSE
from tests.cluster.programs import CNI_BRIDGE, run

NODE_NAME = "node"
BRIDGE = "pods0"
NODE_ADDRESS = "10.88.0.1"
POD_NETWORK = "10.88.0.0/16"
SERVICE_ADDRESS = "10.96.0.1"
SERVICE_NETWORK = "10.96.0.0/16"
API_PORT = 443
INNER_KUBECONFIG = "inner-kubeconfig"
_ETCD_URL = "http://127.0.0.1:2379"
_CLIENT = [f"--kubeconfig={INNER_KUBECONFIG}", "--leader-elect=false", "--secure-port=0"]

ETCD = [
    "--data-dir=/run/etcd",
    f"--listen-client-urls={_ETCD_URL}",
    f"--advertise-client-urls={_ETCD_URL}",
    f"--quota-backend-bytes={8 * 2**30}",
    "--logger=zap",
    # As kubeadm sets it. Without it, the API server's cache of a kind that nobody writes never learns the revision.
    "--experimental-watch-progress-notify-interval=5s",
]
API_SERVER = [
    f"--etcd-servers={_ETCD_URL}",
    f"--secure-port={API_PORT}",
    f"--advertise-address={NODE_ADDRESS}",
    f"--service-cluster-ip-range={SERVICE_NETWORK}",
    "--tls-cert-file=api.crt",
    "--tls-private-key-file=api.key",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    f"--enable-admission-plugins={ADMISSION_PLUGINS}",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-account-key-file=accounts.key",
    "--service-account-signing-key-file=accounts.key",
    "--kubelet-preferred-address-types=InternalIP",
    # Debian's etcd 3.4 cannot report a watch's progress, without which streamed lists time out.
    "--feature-gates=WatchList=false",
]
CONTROLLER_MANAGER = [*_CLIENT, "--root-ca-file=api.crt", "--flex-volume-plugin-dir=/run/volume-plugins"]
SCHEDULER = [*_CLIENT, "--kube-api-qps=500", "--kube-api-burst=1000"]
CONTAINERD = ["--config=containerd.toml", "--log-level=warn"]
KUBELET = [
    "--config=kubelet.json",
    f"--kubeconfig={INNER_KUBECONFIG}",
    f"--node-ip={NODE_ADDRESS}",
    # Nothing reads the containers' usage figures.
    "--housekeeping-interval=50s",
]


def write_credentials(host_port: int) -> None:
    run(
        *("openssl", "req", "-x509", "-noenc", "-days", "365", "-subj", "/CN=kubernetes"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "api.key", "-out", "api.crt"),
        *("-addext", f"subjectAltName=IP:127.0.0.1,IP:{SERVICE_ADDRESS},IP:{NODE_ADDRESS},DNS:kubernetes.default.svc"),
        *("-addext", "keyUsage=digitalSignature,keyCertSign"),
    )
    run("openssl", "ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", "accounts.key")
    token = secrets.token_hex(24)
    Path("tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    authority = base64.b64encode(Path("api.crt").read_bytes()).decode()
    for name, port in (("kubeconfig", host_port), (INNER_KUBECONFIG, API_PORT)):
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "rondo", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "rondo", "context": {"cluster": "rondo", "user": "admin"}}],
            "current-context": "rondo",
        }
        Path(name).touch(mode=0o600)
        Path(name).write_text(json.dumps(config, indent=2))


def write_node_configuration() -> None:
    addresses = {"type": "host-local", "subnet": POD_NETWORK, "routes": [{"dst": SERVICE_NETWORK}]}
    bridge = {"type": "bridge", "bridge": BRIDGE, "isGateway": True, "ipam": addresses}
    Path("/run/cni").mkdir()
    Path("/run/cni/pods.conflist").write_text(json.dumps({"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge]}))
    Path("containerd.toml").write_text(f"""\
version = 2
root = "/run/containerd-root"
[plugins."io.containerd.internal.v1.opt"]
path = "/run/containerd-opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{PAUSE}"
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{ bin_dir = "{Path(CNI_BRIDGE).parent}", conf_dir = "/run/cni" }}
""")
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        **QUICK_KUBELET,
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "volumePluginDir": "/run/volume-plugins",
        # Only the cluster's own network reaches its port.
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        # The machine is not the kubelet's to manage.
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "localStorageCapacityIsolation": False,
        "evictionHard": {"memory.available": "0%"},
        # An image that was collected could not be pulled again.
        "imageGCHighThresholdPercent": 100,
    }
    Path("kubelet.json").write_text(json.dumps(kubelet))
