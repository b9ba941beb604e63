import { h, plural } from "../dom.js";
import { jobLink, objectCards } from "../parts.js";
import { instanceAddress } from "../route.js";
import { moment, zoneFor } from "../time.js";

export const title = () => "Pools";

export const render = (data) =>
  objectCards(data, "Pools", "A Pool limits how many Jobs run at once, across the jobs that name it.", pool);

const item = (each) =>
  h(
    "li",
    { class: "line" },
    jobLink(each, each.namespace),
    each.time && h("a", { href: instanceAddress(each, each.time, each.manual) }, moment(each.time, zoneFor(each.zone))),
    Boolean(each.priority) && h("span", { class: "tag" }, `priority ${each.priority}`),
  );

const list = (title, items, total) =>
  h(
    "div",
    { role: "group", "aria-label": title },
    h("h3", null, title),
    total
      ? h(
          "ul",
          { class: "connections" },
          items.map(item),
          total > items.length &&
            h("li", { class: "muted" }, `and ${(total - items.length).toLocaleString("en")} more`),
        )
      : h("p", { class: "muted" }, "Nobody."),
  );

const pool = ({ slots, used, queued, holders, next }) =>
  holders && [
    h(
      "p",
      { class: "lead" },
      slots ? `${used} of ${plural(slots, "slot")} held` : "Paused: it has no slots",
      `, ${queued.toLocaleString("en")} queued`,
    ),
    h("div", { class: "halves" }, list("Holders", holders, used), list("Queue", next, queued)),
  ];
