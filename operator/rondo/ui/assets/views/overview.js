import { h, plural } from "../dom.js";
import { filters, heading, noJobs, pager, strip, table, ticking } from "../parts.js";
import { address, changed, jobAddress, parameter } from "../route.js";
import { icon, jobBadge, stateName } from "../states.js";
import { localised, moment, zoneFor } from "../time.js";

const GROUPS = [
  ["trouble", "Need attention", "Problem"],
  ["waiting", "Waiting", "Waiting"],
  ["running", "Running", "Running"],
  ["idle", "Idle", "Succeeded"],
  ["suspended", "Suspended", "Suspended"],
];

// The kinds that have a list and no page of their own.
const LISTS = { Backfill: "/backfills", Pool: "/pools", Notifier: "/notices" };

export const title = () => "Overview";

export function render(data, { isPlan }) {
  const total = Object.values(data.groups).reduce((sum, count) => sum + count, 0);
  const troubled = data.groups.trouble ?? 0;
  const verdict = troubled
    ? `${troubled.toLocaleString("en")} ${troubled === 1 ? "needs" : "need"} attention`
    : data.unreported
      ? `${data.unreported.toLocaleString("en")} with no report on health from the operator`
      : "none needs attention";
  const counted = [
    plural(total - data.backfills - data.others, "job"),
    data.backfills && plural(data.backfills, "Backfill"),
    data.others && plural(data.others, "other object"),
  ]
    .filter(Boolean)
    .join(" and ");
  const caveat = data.unchecked.length
    ? `. Not checked, since you may not read them: ${data.unchecked.map((kind) => `${kind}s`).join(", ")}`
    : "";
  const note = isPlan ? `${plural(total, "job")} in the manifests` : total ? `${counted}, ${verdict}${caveat}` : "";
  const columns = ["Job", "State", "Schedule", isPlan ? "Upcoming" : "Recent", "Next"];
  return [
    heading("Overview", note, filters(data)),
    h("div", { class: "tiles" }, !isPlan && total > 0 && GROUPS.map((group) => tile(group, data.groups))),
    h(
      "nav",
      { id: "pipelines", class: "tools", "aria-label": "Pipelines" },
      data.pipelines.length > 0 && [h("span", { class: "muted" }, "Pipelines"), data.pipelines.map(pipelineLink)],
    ),
    data.rows.length ? h("div", { class: "card flush" }, table(columns, data.rows.map(row), "jobs")) : noJobs(),
    pager(data),
  ];
}

const pipelineLink = (each) =>
  h(
    "a",
    { class: "button", href: jobAddress(each), title: `${each.namespace}/${each.name}` },
    each.troubleReason && icon("Problem"),
    each.name,
  );

function tile([group, label, state], counts) {
  const isChosen = parameter("show") === group;
  return h(
    "a",
    {
      class: `tile ${counts[group] ? group : "zero"}`,
      href: changed({ show: isChosen ? "" : group, page: "" }),
      "aria-current": isChosen && "true",
    },
    h("span", null, icon(state), label),
    h("strong", null, (counts[group] ?? 0).toLocaleString("en")),
  );
}

function row(job) {
  const zone = zoneFor(job.zone);
  const isContinuous = job.kind === "ContinuousJob";
  const page = job.kind === "Run" ? { ...job, kind: "Pipeline", name: job.pipeline } : job;
  const href = LISTS[job.kind] ? address(LISTS[job.kind], { namespace: job.namespace, q: job.name }) : jobAddress(page);
  const pod = [
    job.podReady !== null && (job.podReady ? "pod ready" : "pod not ready"),
    job.upToDate === false && "old template",
  ]
    .filter(Boolean)
    .join(", ");
  const runs = () =>
    h(
      "span",
      { class: "strip" },
      job.strip.map(({ run, state }) =>
        h(
          "span",
          { role: "img", title: `Run ${run}: ${state}`, "aria-label": `Run ${run}: ${stateName(state)}` },
          icon(state),
        ),
      ),
    );
  return h(
    "tr",
    { id: `${job.kind}/${job.namespace}/${job.name}` },
    h(
      "td",
      null,
      h(job.kind === "Calendar" ? "span" : "a", { class: "name", href: job.kind !== "Calendar" && href }, job.name),
      h("small", null, job.namespace),
    ),
    h(
      "td",
      null,
      jobBadge(job),
      h(
        "small",
        { class: "clamped", title: localised(job.message, zone, job.namespace) },
        localised(job.message, zone, job.namespace),
      ),
    ),
    h(
      "td",
      null,
      isContinuous ? "Continuous" : job.kind !== "ScheduledJob" ? job.kind : h("code", null, job.schedule),
      h("small", null, job.zone ?? pod),
    ),
    h("td", null, isContinuous ? runs() : strip(job, job.strip, zone)),
    h(
      "td",
      { class: "nowrap" },
      job.next ? [ticking(job.next), h("small", null, moment(job.next, zone))] : h("span", { class: "muted" }, "–"),
    ),
  );
}
