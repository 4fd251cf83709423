// Zooming and searching in flame graphs. Their boxes are in the page already.
/* global all, one */
"use strict";

for (const flame of all(".flame")) {
  const boxes = all(".box", flame).map((element) => {
    const [left, top, width] = ["x", "y", "width"]
      .map((name) => parseFloat(element.getAttribute(name) ?? ""));
    return { element, left, top, width };
  });
  flame.addEventListener("click", (event) => {
    const chosen = boxes.find((box) => box.element.contains(/** @type {Node} */ (event.target)));
    if (!chosen?.width) return;
    const place = (/** @type {number} */ x) =>
      100 * Math.min(Math.max((x - chosen.left) / chosen.width, 0), 1);
    for (const box of boxes) {
      box.element.setAttribute("x", `${place(box.left)}%`);
      box.element.setAttribute("width", `${place(box.left + box.width) - place(box.left)}%`);
      box.element.style.fillOpacity = box.top < chosen.top ? "0.55" : "";
    }
  });
}

for (const figure of all(".flames")) {
  const search = /** @type {HTMLInputElement} */ (one("input", figure));
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    for (const box of all(".box", figure)) {
      const name = box.dataset.tip?.split("\n")[0] ?? "";
      box.classList.toggle("dimmed", !name.toLowerCase().includes(wanted));
    }
  });
}
