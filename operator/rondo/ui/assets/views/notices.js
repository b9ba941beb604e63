import { h, plural } from "../dom.js";
import { objectCards, table, when } from "../parts.js";
import { badge } from "../states.js";
import { zoneFor } from "../time.js";

const DELIVERY = {
  Succeeded: "Delivered",
  Running: "Being delivered",
  Retrying: "To be sent again",
  Failed: "Not delivered",
};

export const title = () => "Notices";

export const render = (data) =>
  objectCards(data, "Notifiers", "A Notifier tells people when jobs fail, are late or recover.", notifier);

const row = ({ title, state, time, tries, message, next_try_time: next }) =>
  h(
    "tr",
    null,
    h("td", null, title, message && h("small", null, message)),
    h(
      "td",
      null,
      badge(state === "Retrying" ? "Failed" : state, DELIVERY[state]),
      next && h("small", null, when(next, zoneFor(null))),
    ),
    h("td", null, String(tries)),
    h("td", null, when(time, zoneFor(null))),
  );

const notifier = ({ jobs, delivered, failed, waiting, notices }) =>
  notices && [
    h(
      "p",
      { class: "lead" },
      `Covers ${plural(jobs, "job")}: ${plural(delivered, "notice")} delivered, ${plural(failed, "Job")} failed, ${waiting} waiting.`,
    ),
    notices.length > 0 && table(["Last notices", "Delivery", "Tries", "When"], notices.map(row)),
  ];
