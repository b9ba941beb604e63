// What surrounds every view: the tabs, the viewer's choices, and how the connection stands.

import { h, update } from "./dom.js";
import { callout } from "./parts.js";
import { address, changed, go, parameter } from "./route.js";
import { icon } from "./states.js";
import { clock, viewerZone, zoneChoice } from "./time.js";

export const TABS = [
  ["Overview", "/"],
  ["Timeline", "/timeline"],
  ["Graph", "/graph"],
  ["Backfills", "/backfills"],
  ["Pools", "/pools"],
  ["Notices", "/notices"],
];

const CHOICES = {
  zone: ["Time zone", { job: "Job’s zone", viewer: `My zone (${viewerZone})`, utc: "UTC" }],
  theme: ["Theme", { system: "System theme", light: "Light", dark: "Dark" }],
};

function choice(name, redraw) {
  const [label, options] = CHOICES[name];
  function choose(event) {
    localStorage[name] = event.target.value;
    if (name === "zone") go(changed({ zone: event.target.value }), { replace: true });
    redraw();
  }
  const chosen = name === "zone" ? zoneChoice() : localStorage[name];
  return h(
    "select",
    { class: "bare", "aria-label": label, onchange: choose },
    Object.entries(options).map(([value, text]) => h("option", { value, selected: chosen === value && "" }, text)),
  );
}

function connection({ mode, loaded, problems, isLocked }, lostAt) {
  if (isLocked && !lostAt) return [icon("Problem"), "Locked"];
  if (lostAt || problems.length) return [icon("Problem"), lostAt || !loaded ? "Not connected" : "Not live"];
  if (mode === "plan") return [icon("Planned"), "Plan only"];
  return loaded ? [h("span", { class: "pulse" }), "Live"] : [icon("Queued"), "Connecting"];
}

export function showShell(server, lostAt, redraw) {
  document.documentElement.dataset.theme = localStorage.theme ?? "system";
  const kept = { namespace: parameter("namespace"), q: parameter("q") };
  const tab = ([text, path]) =>
    h(
      "a",
      { id: `tab-${text}`, href: address(path, kept), "aria-current": location.pathname === path && "page" },
      text,
    );
  update(
    document.getElementById("top"),
    h(
      "a",
      { class: "brand", href: "/" },
      h("img", { src: "/assets/icon.svg", alt: "", width: 24, height: 24 }),
      "Rondo",
    ),
    h("nav", { "aria-label": "Views" }, (server.mode === "plan" ? TABS.slice(0, 3) : TABS).map(tab)),
    h(
      "div",
      { class: "settings" },
      h(
        "span",
        { class: "origin muted", title: server.origin },
        server.namespace ? `namespace ${server.namespace}` : server.origin?.replace("https://", ""),
      ),
      h("span", { id: "connection" }, connection(server, lostAt)),
      choice("zone", redraw),
      choice("theme", redraw),
    ),
  );
  const lost = lostAt && {
    title: "Connection lost",
    message: `The dashboard’s server stopped answering at ${clock(lostAt, viewerZone, true)}. What you see may be out of date.`,
    cure: "Start rondo ui again, and open the address that it prints.",
  };
  update(document.getElementById("notices"), (lost ? [lost] : server.problems).map(callout));
}
