// Zooming and searching in flame graphs. Their boxes are in the page already.
/* global all, one, shortened */
"use strict";

const measuringPen = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d"));
measuringPen.font = `12px ${getComputedStyle(document.body).fontFamily}`;

class FlameBox {
  /** @param {HTMLElement} element */
  constructor(element) {
    const length = (/** @type {string} */ name) => parseFloat(element.getAttribute(name) ?? "");
    this.element = element;
    this.left = length("x");
    this.top = length("y");
    this.width = length("width");
    this.name = element.dataset.tip?.split("\n")[0] ?? "";
    this.time = one("tspan", element).textContent ?? "";
  }

  /**
   * @param {FlameBox} chosen the one that fills the width
   * @param {number} pixels that width
   */
  place(chosen, pixels) {
    const [left, right] = [this.left, this.left + this.width]
      .map((x) => Math.min(Math.max((x - chosen.left) / chosen.width, 0), 1));
    this.element.setAttribute("x", `${100 * left}%`);
    this.element.setAttribute("width", `${100 * (right - left)}%`);
    this.element.classList.toggle("caller", this.top < chosen.top);

    // A time is whole or absent: cut short, it would be another number.
    const room = (right - left) * pixels - 7;
    const [text, time] = [one("text", this.element), one("tspan", this.element)];
    const hasRoom = room > 0 && measuringPen.measureText(`${this.name} ${this.time}`).width <= room;
    time.textContent = hasRoom ? this.time : "";
    text.replaceChildren(`${shortened(measuringPen, this.name, room)} `, time);
    text.removeAttribute("display");
  }
}

for (const flame of all(".flame")) {
  const boxes = all(".box", flame).map((element) => new FlameBox(element));
  let chosen = boxes[0];
  const place = () => {
    const pixels = flame.clientWidth;
    for (const box of boxes) box.place(chosen, pixels);
  };
  new ResizeObserver(place).observe(flame.parentElement ?? flame);
  flame.addEventListener("click", (event) => {
    const target = /** @type {Node} */ (event.target);
    chosen = boxes.find((box) => box.width > 0 && box.element.contains(target)) ?? chosen;
    place();
  });
  const search = /** @type {HTMLInputElement} */ (one(".flames input"));
  search.addEventListener("input", () => {
    for (const { element, name } of boxes) {
      element.classList.toggle("dimmed", !name.toLowerCase().includes(search.value.toLowerCase()));
    }
  });
}
