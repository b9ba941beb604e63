// Builds and updates elements. Strings only ever become text nodes or attribute values, never markup.

function fill(element, attributes, children) {
  element.handlers = {};
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element[name] = element.handlers[name] = value;
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Changes only what differs, so that a live update keeps the focus, the scroll position and selected text. */
export function update(parent, ...children) {
  updateChildren(parent, h("div", null, children));
}

function updateChildren(old, fresh) {
  const olds = [...old.childNodes];
  const wanted = [...fresh.childNodes];
  for (const [index, child] of wanted.entries()) {
    if (olds[index]) updateNode(olds[index], child);
    else old.append(child);
  }
  for (const surplus of olds.slice(wanted.length)) surplus.remove();
}

function updateNode(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name in { ...old.handlers, ...fresh.handlers }) old[name] = fresh.handlers[name] ?? null;
  old.handlers = fresh.handlers;
  const { value } = fresh;
  updateChildren(old, fresh);
  // What someone is typing is newer than any answer from the server.
  if (old.matches("select, input:not(:focus)")) old.value = value;
  if (old.type === "checkbox") old.checked = fresh.checked;
}

/** Tells a screen reader. */
export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Keeps the end, where names with a common start differ. */
function shortenName(name, length) {
  const start = Math.floor(length / 3);
  return name.length > length ? `${name.slice(0, start)}…${name.slice(start + 1 - length)}` : name;
}

/** Short forms of names, which differ as the names do, if need be by what lies in their middles. */
export function distinctNames(names, length) {
  const alike = Map.groupBy(new Set(names), (name) => shortenName(name, length));
  return (name) => {
    const group = alike.get(shortenName(name, length));
    const fork = [...name].findIndex((letter, index) => group.some((other) => other[index] !== letter));
    return group.length > 1 && fork > 2 ? shorten(`…${name.slice(fork - 2)}`, length) : shortenName(name, length);
  };
}

export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
