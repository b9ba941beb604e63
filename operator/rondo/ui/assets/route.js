// Addresses. Everything that a view shows follows from its address, so any view can be bookmarked.

import { rfc3339 } from "./time.js";

export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? "";

export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));

export function address(path, query = {}) {
  const pairs = Object.entries(query).filter(([, value]) => value);
  const text = new URLSearchParams(pairs).toString().replaceAll("%3A", ":").replaceAll("%2F", "/");
  return text ? `${path}?${text}` : path;
}

/** The present address with some parameters changed. An empty value removes one. */
export const changed = (changes) => address(location.pathname, { ...parameters(), ...changes });

export function go(target, { replace = false } = {}) {
  const url = new URL(target, location.href);
  const zone = url.searchParams.get("zone") ?? parameter("zone");
  history[replace ? "replaceState" : "pushState"](
    null,
    "",
    address(url.pathname, { ...Object.fromEntries(url.searchParams), zone }),
  );
  dispatchEvent(new Event("navigated"));
}

export const keyOf = (job) => `${job.namespace}/${job.name}`;

const pathOf = (job) => `${encodeURIComponent(job.namespace)}/${encodeURIComponent(job.name)}`;

export const jobAddress = (job) =>
  `/${{ ContinuousJob: "continuous", Pipeline: "pipelines" }[job.kind] ?? "jobs"}/${pathOf(job)}`;

/** `manual` is the attempt of a run that run-now asked for. */
export const instanceAddress = (job, time, manual) => address(`/jobs/${pathOf(job)}/${rfc3339(time)}`, { manual });

export const logsAddress = (job) =>
  address(`/api/logs/${pathOf(job)}`, { time: job.time && rfc3339(job.time), manual: job.manual });

export const timelineAddress = (job, time) =>
  address("/timeline", { focus: keyOf(job), job: time && keyOf(job), at: time && rfc3339(time) });
