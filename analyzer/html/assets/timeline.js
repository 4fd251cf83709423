// The timeline's view, and what moves it.
/* global all, one, showTip, hideTip, scrollToPart, Axis, readLane, countBelow, formatDuration,
   formatMoment, TimelinePainter */
"use strict";

class Timeline {
  /** @param {HTMLElement} figure */
  constructor(figure) {
    /** @type {TimelineData} */
    this.data = JSON.parse(one("script", figure).textContent ?? "");
    this.figure = figure;
    this.ruler = figure.querySelectorAll("canvas")[0];
    this.canvas = figure.querySelectorAll("canvas")[1];
    const axis = new Axis(this.data.folds);
    /** @type {Scene} */
    this.scene = {
      axis, rows: [], from: 0, to: 1, margin: 0, width: 1, matches: null, marked: null,
    };
    this.height = 0;
    this.end = this.spanOf(one("[data-span]", figure))[1];
    for (const track of this.data.tracks) {
      if (track.heading) this.addRow(track.heading, 24);
      track.lanes.forEach((numbers, lane) => {
        const pieces = readLane(numbers, this.data.looks, axis);
        this.addRow(lane === 0 ? track.label : "", track.isStream ? 26 : 19, pieces);
        this.end = Math.max(this.end, pieces[pieces.length - 1].right);
      });
    }
    this.isPaintDue = false;
    this.goTo(one("[data-first]", figure));
    this.listenToPointers();
    this.listenToControls();
    new ResizeObserver(() => this.paintSoon()).observe(figure);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.paintSoon());
  }

  /**
   * @param {string} label
   * @param {number} height
   * @param {Piece[]} [pieces]
   */
  addRow(label, height, pieces) {
    this.scene.rows.push({ top: this.height, height, label, pieces });
    this.height += height;
  }

  paintSoon() {
    if (this.isPaintDue) return;
    this.isPaintDue = true;
    requestAnimationFrame(() => {
      this.isPaintDue = false;
      // Setting the height may bring a scroll bar, which takes width.
      this.canvas.style.height = `${this.height + 4}px`;
      this.scene.margin = this.canvas.clientWidth < 600 ? 92 : 140;
      this.scene.width = Math.max(this.canvas.clientWidth - this.scene.margin, 1);
      new TimelinePainter(this.ruler, 24, this.scene).paintRuler(this.data.hasStarts);
      new TimelinePainter(this.canvas, this.height + 4, this.scene).paintTracks();
    });
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  show(from, length) {
    length = Math.max(Math.min(length, this.end), 100);
    this.scene.from = Math.max(Math.min(from, this.end - length), 0);
    this.scene.to = this.scene.from + length;
    const start = formatMoment(this.scene.axis.time(this.scene.from));
    const words = `Timeline: ${formatDuration(length)} from ${start}`;
    one(".stage", this.figure).setAttribute("aria-label", words);
    hideTip();
    this.paintSoon();
  }

  /**
   * @param {number[]} span on the axis
   * @param {number} spare on each side, as a share of it
   */
  frame([left, right], spare) {
    this.show(left - (right - left) * spare, (right - left) * (1 + 2 * spare));
  }

  /** @param {Element} link */
  spanOf(link) {
    const times = (link.getAttribute("data-span") ?? "").split(" ");
    return times.map((time) => this.scene.axis.place(Number(time)));
  }

  /** @param {Element} link */
  goTo(link) {
    const isOwn = this.figure.contains(link);
    this.scene.marked = isOwn ? null : this.spanOf(link);
    this.frame(this.spanOf(link), isOwn ? 0.02 : link.closest(".finding") ? 2 : 0.1);
    if (!isOwn) scrollToPart(this.figure.parentElement ?? this.figure);
  }

  /**
   * @param {number} factor
   * @param {number} [at] the share of the view that is left of what stays in place
   */
  zoom(factor, at = 0.5) {
    const { from, to } = this.scene;
    const length = Math.max((to - from) * factor, 100);
    this.show(from + (to - from - length) * at, length);
  }

  /** @param {number} share of the view */
  pan(share) {
    const { from, to } = this.scene;
    this.show(from + (to - from) * share, to - from);
  }

  /** @param {MouseEvent} event */
  shareAt(event) {
    const { margin, width } = this.scene;
    return (event.clientX - this.canvas.getBoundingClientRect().left - margin) / width;
  }

  /** @param {MouseEvent} event */
  pieceAt(event) {
    const { rows, from, to, width } = this.scene;
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const pieces = rows[countBelow(rows, (row) => row.top <= y) - 1]?.pieces;
    if (!pieces || event.target !== this.canvas || this.shareAt(event) < 0) return undefined;
    const place = from + (to - from) * this.shareAt(event);
    const distance = (/** @type {Piece} */ piece) =>
      Math.max(piece.left - place, place - piece.right);
    const next = countBelow(pieces, (piece) => piece.left <= place);
    return pieces.slice(Math.max(next - 1, 0), next + 1)
      .sort((a, b) => distance(a) - distance(b))
      .find((piece) => distance(piece) <= 3 * (to - from) / width);
  }

  /** @param {MouseEvent} event */
  describe(event) {
    const piece = this.pieceAt(event);
    if (!piece) return hideTip();
    const { look, count, duration, busy } = piece;
    const start = ["start", this.data.hasStarts ? formatMoment(piece.start) : "not measured"];
    if (count === 1) {
      const time = ["duration", look.duration ?? formatDuration(duration)];
      return showTip(event, look.name, [start, ...(time[1] ? [time] : []), ...look.details]);
    }
    showTip(event, `${count.toLocaleString("en")} events, merged`, [
      start,
      ["they cover", `${formatDuration(busy)} of ${formatDuration(duration)}`],
      ["one of them", look.name],
    ]);
  }

  listenToPointers() {
    /** @type {Map<number, number>} where each pressed pointer is, as a share of the view */
    const pressed = new Map();
    for (const canvas of [this.ruler, this.canvas]) {
      canvas.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        canvas.setPointerCapture(event.pointerId);
        pressed.set(event.pointerId, this.shareAt(event));
        this.describe(event);
      });
      canvas.addEventListener("lostpointercapture", (event) => pressed.delete(event.pointerId));
      canvas.addEventListener("pointermove", (event) => {
        const [last, now] = [pressed.get(event.pointerId), this.shareAt(event)];
        if (last === undefined) return this.describe(event);
        const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
        if (other === undefined) this.pan(last - now);
        else if (now !== other) this.zoom(Math.abs((last - other) / (now - other)), other);
        pressed.set(event.pointerId, now);
      });
      canvas.addEventListener("dblclick", (event) => {
        const piece = this.pieceAt(event);
        if (piece) this.frame([piece.left, piece.right], 0.1);
        else this.zoom(0.25, this.shareAt(event));
      });
      // The plain wheel still scrolls the page. A pinch on a touchpad comes with Ctrl.
      canvas.addEventListener("wheel", (event) => {
        const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
        if (event.ctrlKey || event.metaKey) {
          const turn = Math.min(Math.max(event.deltaY, -40), 40);
          this.zoom(Math.exp(turn / 100), Math.max(this.shareAt(event), 0));
        } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
          this.pan(sideways / this.scene.width);
        } else {
          return;
        }
        event.preventDefault();
      }, { passive: false });
    }
  }

  listenToControls() {
    document.addEventListener("click", (event) => {
      if (!(event.target instanceof Element)) return;
      const control = event.target.closest("[data-span], [data-zoom]");
      if (!control) return;
      if (control.hasAttribute("data-span")) this.goTo(control);
      else this.zoom(Number(control.getAttribute("data-zoom")));
    });
    one(".stage", this.figure).addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (["w", "+", "="].includes(event.key)) this.zoom(2 / 3);
      else if (["s", "-"].includes(event.key)) this.zoom(3 / 2);
      else if (["a", "ArrowLeft"].includes(event.key)) this.pan(-0.15);
      else if (["d", "ArrowRight"].includes(event.key)) this.pan(0.15);
      else return;
      event.preventDefault();
    });
    const search = /** @type {HTMLInputElement} */ (one("input", this.figure));
    search.addEventListener("input", () => {
      const wanted = search.value.toLowerCase();
      const matches = this.data.looks.filter((look) => look.name.toLowerCase().includes(wanted));
      this.scene.matches = wanted ? new Set(matches) : null;
      this.paintSoon();
    });
  }
}

all(".timeline").forEach((figure) => new Timeline(figure));
