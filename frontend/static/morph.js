// Makes an element look like a fresh copy from the server. Elements that stay are kept, so that
// focus, scrolling and a click in progress survive.

const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? node.dataset?.key ?? ""}`;

export function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  const { value, checked } = fresh;
  const chosenBefore = node.value;
  copyAttributes(node, fresh);
  if (!fresh.hasAttribute("data-keep") && !node.matches("textarea")) morphChildren(node, fresh);
  if (node.matches("[type=checkbox], [type=radio]")) node.checked = checked;
  else if (node.matches("input, select, textarea")) {
    // A scratch list only waits for a button, so the server does not know its value.
    const stays = node.matches("[data-scratch]") && [...node.options].some((o) => o.value === chosenBefore);
    const wanted = stays ? chosenBefore : value;
    if (node.value !== wanted) node.value = wanted;
  }
}

function copyAttributes(node, fresh) {
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
}

function morphChildren(node, fresh) {
  const old = Map.groupBy(node.childNodes, keyOf);
  const children = [...fresh.childNodes].map((child) => {
    const kept = old.get(keyOf(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const unused of [...old.values()].flat()) unused.remove();
  // Moving the element that has the focus would lose it, so the others move round it.
  let next = node.firstChild;
  for (const child of children) {
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else node.insertBefore(child, next);
  }
}
