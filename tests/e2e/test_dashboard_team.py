"""The team's dashboard in the chart's own pods, with a real browser."""

import base64
import re
import shutil
from contextlib import ExitStack

import pytest
import yaml
from playwright.sync_api import expect

from rondo.ui.server import DATA, READERS, VIEWS
from tests.cluster.forwarding import forwarded, free_port
from tests.cluster.machine import choose_provider
from tests.cluster.programs import ROOT
from tests.e2e.support import container, eventually, pod_template, scheduled_job
from tests.e2e.support.dashboard import serious_barriers, watched_page
from tests.e2e.support.instances import NEVER_SOON, outcome, past_day, time_of
from tests.e2e.support.pipelines import manual_run, pipeline
from tests.e2e.support.team import (
    EDITOR,
    PROXY_IMAGE,
    call,
    grant,
    load_proxy_image,
    ready_pods,
    release,
    start_provider,
    token_for,
)
from tests.unit.archive.test_reading import FIXTURE, FIXTURE_HOME

PODS = "app.kubernetes.io/name=rondo-dashboard"
# The mock provider's page asks for a stylesheet on the internet, which is never let out.
PROVIDERS_STYLE = "/pico.min.css"
ONE_NIGHT = {"catchUp": True, "startAt": time_of("00:00"), "endAt": time_of("23:00")}


@pytest.fixture
def page():
    with watched_page("http://id.localhost:", PROVIDERS_STYLE) as page:
        page.route(re.compile("^https:"), lambda route: route.abort())
        yield page


@pytest.fixture
def stack(new_namespace):
    """It is unwound before the namespaces go."""
    with ExitStack() as stack:
        yield stack


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def paste(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    press(page, "Sign in")


def sign_out(page):
    press(page, "Sign out")
    expect(page.get_by_label("Token", exact=True)).to_be_visible()


def confirm(page, label):
    press(page, label)
    dialog = page.get_by_role("dialog")
    press(dialog, "Confirm")
    expect(dialog.get_by_role("heading", name=re.compile("The operator.s answer"))).to_be_visible()
    press(dialog, "Close")


def done_by(url, token, kube, job):
    record = call(f"{url}/api/jobs/{kube.namespace}/{job}", token).json()["record"]
    return [(each["action"], each["by"]) for each in record["actions"]]


def approvers_rules():
    manual = re.search(r"```yaml\n(apiVersion: rbac.*?)```", (ROOT / "docs/approvals.md").read_text(), re.DOTALL)
    return next(yaml.safe_load_all(manual[1]))["rules"]


def every_answer(url, token, namespace, name):
    """Of every route, about one job, with its names taken out."""
    key, time = f"{namespace}/{name}", time_of("01:00")
    queries = ("", f"time={time}", f"q={name}&namespace={namespace}", f"focus={key}&only={key}&job={key}&at={time}")
    paths = [path.format(namespace=namespace, name=name, time=time) for path in (*VIEWS, *DATA, *READERS)]
    # Without a query, these show the person's own jobs, which change with the clock.
    asked = [f"{path}?{query}" for path in paths for query in queries if name in path or name in query]
    answers = [call(f"{url}/api{address}", token) for address in asked]
    subject = {"kind": "ScheduledJob", "namespace": namespace, "name": name}
    answers += [call(f"{url}/api/actions/rights", token, subject)]
    answers += [call(f"{url}/api/actions/preview", token, subject | {"verb": verb}) for verb in ("run-now", "suspend")]
    texts = (each.data.decode().replace(namespace, "NAMESPACE").replace(name, "NAME") for each in answers)
    return [(each.status, re.sub(r"\d{10}", "TIME", text)) for each, text in zip(answers, texts, strict=True)]


def test_people_with_tokens_see_and_do_only_what_their_rights_allow(image, new_namespace, stack, volume, page):
    home, sales, payroll = (new_namespace(each) for each in ("home", "sales", "payroll"))
    url = f"http://127.0.0.1:{(port := free_port())}/data/rondo"
    (store := volume.path / "archive").mkdir()
    # An earlier namespace of that name has left the job sales-load there.
    shutil.copytree(FIXTURE / FIXTURE_HOME, store / "v1" / sales.namespace / "earlier", copy_function=shutil.copy)
    for folder in (store, store / "v1", store / "v1" / sales.namespace):
        folder.chmod(0o777)
    values = {
        "replicaCount": 1,
        "watchNamespaces": [sales.namespace, payroll.namespace],
        "dashboard": {"enabled": True, "url": url},
        "archive": {"url": "file:///archive", "volume": {"hostPath": {"path": str(store)}}},
    }
    stack.enter_context(release(home, image, **values))
    ann, bob = token_for(sales, "ann", EDITOR), token_for(payroll, "bob", EDITOR)
    approver = token_for(sales, "approver", approvers_rules())
    send = pod_template(container('echo "$RONDO_JOB $RONDO_URL" >> /shared/links'), volume=volume)
    notifier = {"apiVersion": "rondo.dev/v1alpha1", "kind": "Notifier", "metadata": {"name": "chat"}}
    sales.apply(
        notifier | {"spec": {"events": ["Failed"], "jobTemplate": {"spec": {"template": send}}}},
        pipeline("sales", "0 1 * * *", "true", None, [{"name": "approve", "external": True}], **ONE_NIGHT),
        scheduled_job(
            "report", "0 1 * * *", dependsOn=[{"name": "wages", "namespace": payroll.namespace}], **ONE_NIGHT
        ),
    )
    wages = scheduled_job("wages", "0 1 * * *", "echo a million; exit 1", allowDependentsFrom=["*"], **ONE_NIGHT)
    payroll.apply(
        wages, scheduled_job("bonuses", NEVER_SOON, dependsOn=[{"name": "report", "namespace": sales.namespace}])
    )
    pods = [pod["metadata"]["name"] for pod in ready_pods(home, PODS, 2)]
    stack.enter_context(forwarded(home.cluster, home.namespace, pods[0], 8642, port))
    second = stack.enter_context(forwarded(home.cluster, home.namespace, pods[1], 8642)) + "/data/rondo"

    # A notice's link leads through the sign-in to the log of the try that failed.
    eventually(lambda: sales.status("notifier", "chat")["reportsSince"])
    script, retry = 'echo "row 7 is bad, on try $RONDO_TRY"; exit 1', {"limit": 1, "initialSeconds": 1}
    sales.apply(pipeline("export", NEVER_SOON, script, None, [{"name": "copy"}], retry=retry))
    sales.apply(manual_run("ticket", "export"))
    link = eventually(lambda: dict(map(str.split, volume.lines("links")))["export-copy"])
    assert link.startswith(f"{url}/jobs/{sales.namespace}/export-copy/") and link.endswith("&try=2")
    page.goto(link)
    paste(page, "wrong")
    expect(page.get_by_text("does not accept the token")).to_be_visible()
    assert not serious_barriers(page)
    seen, addresses = [], []
    page.on("requestfinished", lambda request: addresses.append(request.url))
    paste(page, ann)
    expect(page.locator("main")).to_contain_text("row 7 is bad, on try 2")
    assert ann.split(".")[2] not in str(page.context.storage_state())

    # She learns nothing of the other team's jobs, although one of hers waits for one of them and one waits for hers.
    eventually(lambda: outcome(payroll, "wages", "01:00"), equals="Failed")
    for path, shown in (
        ("", "report"),
        ("timeline", "report"),
        ("graph", "report"),
        (f"jobs/{sales.namespace}/report", "wages"),
    ):
        page.goto(f"{url}/{path}")
        expect(page.locator("main")).to_contain_text(shown)
        seen.append(page.content())
    page.goto(f"{url}/jobs/{payroll.namespace}/wages/{time_of('01:00')}")
    expect(page.locator("main")).to_contain_text("wages cannot be shown")
    assert not re.search("bonuses|a million", "".join(seen))
    for token, theirs, name in ((ann, payroll, "bonuses"), (bob, sales, "export-copy")):
        answers = every_answer(url, token, theirs.namespace, name)
        assert answers == every_answer(url, token, "nowhere", "no-such-job")
    assert "a million" not in str(every_answer(url, ann, payroll.namespace, "wages"))
    assert "a million" in str(every_answer(url, bob, payroll.namespace, "wages"))
    assert call(f"{url}/api/", **{"X-Forwarded-Email": "admin", "Impersonate-User": "admin"}).status == 401

    # The log outlives its pod, its Job and its Run.
    eventually(lambda: any(b"on try 2" in each.read_bytes() for each in store.rglob("*") if each.is_file()))
    sales.delete("run", "ticket")
    for job in sales.jobs("export-copy"):
        sales.delete("job", job["metadata"]["name"])
    eventually(lambda: sales.list("pods", "rondo.dev/scheduled-job=export-copy"), equals=[])
    page.goto(link)
    expect(page.locator("main")).to_contain_text("row 7 is bad, on try 2")
    assert call(f"{url}/api/jobs/{sales.namespace}/sales-load", ann).status == 404
    no_logs = token_for(sales, "viewer", EDITOR[:1])
    assert "row 7" not in str(every_answer(url, no_logs, sales.namespace, "export-copy"))

    # The approver's Role is enough, and the record names its holder.
    sign_out(page)
    page.goto(f"{url}/jobs/{sales.namespace}/sales-approve/{time_of('01:00')}")
    paste(page, approver)
    confirm(page, "Approve")
    name = f"system:serviceaccount:{sales.namespace}:approver"
    eventually(lambda: done_by(url, ann, sales, "sales-approve"), equals=[("MarkSucceeded", name)])
    assert [row["name"] for row in call(f"{url}/api/", approver).json()["rows"]] == ["sales-approve"]

    # One replica takes the other's preview, and then neither takes it again.
    order = {"kind": "ScheduledJob", "namespace": payroll.namespace, "name": "bonuses", "verb": "run-now"}
    ticket = {"ticket": call(f"{url}/api/actions/preview", bob, order).json()["ticket"]}
    assert call(f"{second}/api/actions/confirm", bob, ticket, Origin="http://other.example").status == 403
    assert call(f"{second}/api/actions/confirm", bob, ticket).json()["problem"] is None
    assert call(f"{url}/api/actions/confirm", bob, ticket).json()["outcome"] == "repeated"
    assert len(done_by(second, bob, payroll, "bonuses")) == 1

    # A page that is open loses its right, and another person's token ends.
    sign_out(page)
    paste(page, bob)
    expect(page.locator("main")).to_contain_text("bonuses")
    expect(page.locator("main")).not_to_contain_text("export")
    payroll.delete("rolebinding", "bob")
    sales.delete("serviceaccount", "ann")
    expect(page.locator("main")).not_to_contain_text("bonuses", timeout=60_000)
    eventually(lambda: call(f"{url}/api/", ann).status, equals=401, timeout=60)
    told = "".join(map(home.logs, pods)) + "".join(addresses)
    assert addresses and not [token for token in (ann, bob, approver) if token.split(".")[2] in told]


@pytest.mark.skipif(choose_provider() != "native", reason="its images are made from this machine's programs")
def test_people_sign_in_through_oauth2_proxy(image, kube, other, new_namespace, stack, volume, page):
    cluster, home, provider_port, port = kube.cluster, new_namespace("home"), free_port(), free_port()
    home.patch(
        "namespace", home.namespace, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )
    team = f"team-{kube.namespace}"
    users = [{"sub": "ann", "email": "ann@example.com", "groups": [team, "system:masters"]}]
    users += [{"sub": "root", "email": "system:kube-controller-manager"}]
    provider = start_provider(other, provider_port, *users)
    load_proxy_image(cluster)
    secrets = {"client-secret": "secret", "cookie-secret": base64.urlsafe_b64encode(bytes(range(32))).decode()}
    home.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "sign-in"}, "stringData": secrets})
    url, issuer = f"http://127.0.0.1:{port}/rondo", f"http://id.localhost:{provider_port}"
    oidc = {"image": PROXY_IMAGE, "issuerUrl": issuer, "clientId": "rondo", "secretName": "sign-in"}
    dashboard = {"enabled": True, "replicaCount": 0, "url": url, "signIn": "oidc", "oidc": oidc}
    name = stack.enter_context(release(home, image, replicaCount=0, dashboard=dashboard))
    # The cluster has no DNS, and a browser takes every name under localhost for loopback.
    aliases = [{"ip": provider["status"]["podIP"], "hostnames": ["id.localhost"]}]
    home.patch("deployment", name, {"spec": {"replicas": 1, "template": {"spec": {"hostAliases": aliases}}}})
    grant(kube, "team", EDITOR, {"kind": "Group", "name": team})
    kube.apply(past_day("report", "0 1 * * *", volume))
    other.apply(scheduled_job("wages", NEVER_SOON))
    pod = ready_pods(home, PODS, 1)[0]["metadata"]["name"]
    stack.enter_context(forwarded(cluster, home.namespace, f"service/{name}", 80, port))
    id_address = stack.enter_context(forwarded(cluster, other.namespace, "provider", provider_port, provider_port))

    forged = {"X-Forwarded-Email": "ann@example.com", "X-Forwarded-Groups": team}
    assert call(f"{url}/api/", **forged).status == 401
    with forwarded(cluster, home.namespace, pod, 8642) as direct:
        assert [call(f"{direct}{path}", **forged).status for path in ("/rondo/api/", "/readyz")] == [404, 200]

    def sign_in(user):
        page.get_by_role("button", name="Sign in with").click()
        press(page, user)

    page.goto(f"{url}/")
    sign_in("root")
    expect(page.locator("main")).to_contain_text("You cannot use this dashboard")
    page.context.clear_cookies()
    page.goto(f"{url}/jobs/{kube.namespace}/report/{time_of('01:00')}?try=1")
    sign_in("ann")
    expect(page.locator("#account")).to_contain_text("ann@example.com")
    assert page.url.endswith("?try=1")

    def ask(path):
        stronger = {"X-Forwarded-Email": "admin", "X-Forwarded-Groups": "system:masters"}
        return page.request.get(f"{url}/api/{path}", headers=stronger).json()

    assert [(row["namespace"], row["name"]) for row in ask("")["rows"]] == [(kube.namespace, "report")]
    page.goto(f"{url}/jobs/{kube.namespace}/report")
    confirm(page, "Suspend")
    eventually(lambda: ask(f"jobs/{kube.namespace}/report")["record"]["actions"][0]["by"], equals="ann@example.com")

    # The sign-in can no longer be renewed, and expires.
    assert call(f"{id_address}/users/ann/revoke-tokens", body={}).status == 204
    expect(page.locator("main")).to_contain_text("Your sign-in has ended", timeout=60_000)
    press(page, "Sign in")
    sign_in("ann")
    press(page, "Sign out")
    expect(page.get_by_role("button", name="Sign in with")).to_be_visible()
