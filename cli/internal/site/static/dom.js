export const byId = (id) => document.getElementById(id);

// element makes one. Its children that are strings stay text, and those that are falsy are left out.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function fill(id, ...children) {
  byId(id).replaceChildren(...children.flat().filter(Boolean));
}

export const button = (label, onclick, properties) =>
  element("button", { type: "button", onclick, ...properties }, label);

// notify shows a line at the top of the page, or with no text, hides it.
export function notify(text = "", isError = false) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text, className: isError ? "error" : "quiet" });
}
