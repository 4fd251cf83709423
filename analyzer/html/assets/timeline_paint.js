// Paints the timeline's ruler and tracks. Lengths are CSS pixels.
/* global countBelow, formatMoment, shortened */
/* exported TimelinePainter */
"use strict";

/**
 * @typedef {object} Row a heading, or one lane of a track
 * @property {number} top
 * @property {number} height
 * @property {string} label
 * @property {Piece[]} [pieces]
 *
 * @typedef {object} Scene
 * @property {Axis} axis
 * @property {Row[]} rows
 * @property {number} from the part of the axis that is in view
 * @property {number} to
 * @property {number} margin where the labels end
 * @property {number} width of what is right of that
 * @property {Set<Look> | null} matches of a search
 * @property {number[] | null} marked a part of the axis that a link led to
 */

class TimelinePainter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   * @param {Scene} scene
   */
  constructor(canvas, height, scene) {
    canvas.style.height = `${height}px`;
    this.canvasWidth = canvas.clientWidth;
    canvas.width = this.canvasWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.height = height;
    this.scene = scene;
    this.style = getComputedStyle(canvas);
    /** @type {Map<string, string>} */
    this.colours = new Map();
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11.5px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  /** @param {number} place */
  x(place) {
    const { from, to, margin, width } = this.scene;
    return margin + width * Math.min(Math.max((place - from) / (to - from), 0), 1);
  }

  /** @param {string} name of a colour in page.css */
  use(name) {
    if (!this.colours.has(name)) this.colours.set(name, this.style.getPropertyValue(`--${name}`));
    this.pen.fillStyle = this.colours.get(name) ?? "";
    return this.pen;
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  write(text, x, y, room) {
    this.pen.fillText(shortened(this.pen, text, room), x, y, room);
  }

  /** Round distances from the left edge, with their words. */
  ticks() {
    const { from, to, width } = this.scene;
    const least = Math.max((to - from) * 90 / width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const thousands = Math.min(Math.floor(Math.log10(step) / 3), 3);
    return Array.from({ length: Math.ceil((to - from) / step) }, (_, tick) => ({
      x: Math.round(this.x(from + tick * step)),
      words: `+${tick * step / 1000 ** thousands} ${["ns", "us", "ms", "s"][thousands]}`,
    }));
  }

  /** @param {boolean} hasStarts */
  paintRuler(hasStarts) {
    const { axis, from, to, margin } = this.scene;
    this.use("raised").fillRect(0, 0, this.canvasWidth, this.height);
    this.use("muted");
    const start = hasStarts ? formatMoment(axis.time(from)) : "";
    this.pen.fillText(start, 8, this.height / 2, margin - 14);
    for (const { x, words } of this.ticks()) {
      this.pen.fillRect(x, this.height - 7, 1, 7);
      const fits = x + 4 + this.pen.measureText(words).width <= this.canvasWidth;
      if (fits) this.pen.fillText(words, x + 4, this.height / 2);
    }
    this.use("warning");
    for (const { place } of axis.folds) {
      if (place >= from && place <= to) this.pen.fillRect(this.x(place) - 1, this.height - 4, 2, 4);
    }
  }

  paintTracks() {
    const { rows, margin, marked } = this.scene;
    for (const { x } of this.ticks()) this.use("cell").fillRect(x, 0, 1, this.height);
    if (marked) {
      const [left, right] = marked.map((place) => this.x(place));
      this.use("warning-tint").fillRect(left, 0, right - left, this.height);
    }
    for (const row of rows) {
      const middle = row.top + row.height / 2;
      if (row.pieces) {
        this.use("muted");
        this.write(row.label, 8, middle, margin - 12);
        this.paintLane(row, row.pieces);
      } else {
        this.use("rule").fillRect(0, row.top, this.canvasWidth, 1);
        this.use("text");
        this.write(row.label, 8, middle + 1, this.canvasWidth - 16);
      }
    }
  }

  /**
   * Where a pixel holds several events, or a piece does, its height is the share that they cover.
   * @param {Row} row
   * @param {Piece[]} pieces
   */
  paintLane(row, pieces) {
    const { from, to, matches } = this.scene;
    const fill = (/** @type {Look} */ look, /** @type {number} */ x, width = 1, share = 1) => {
      const height = Math.max((row.height - 2) * Math.min(share, 1), row.height / 4);
      this.pen.globalAlpha = !matches || matches.has(look) ? 1 : 0.15;
      this.use(look.colour).fillRect(x, row.top + row.height - 1 - height, width, height);
    };
    /** @type {{x: number, covered: number, weight: number, look: Look} | null} */
    let column = null;
    const flush = () => column && fill(column.look, column.x, 1, column.covered);
    for (let at = countBelow(pieces, (piece) => piece.right < from); pieces[at]?.left <= to; ++at) {
      const { look, count, busy, duration } = pieces[at];
      const left = this.x(pieces[at].left);
      const width = this.x(pieces[at].right) - left;
      const share = duration > 0 ? busy / duration : 1;
      if (width < 1) {
        if (column?.x !== Math.floor(left)) {
          flush();
          column = { x: Math.floor(left), covered: 0, weight: 0, look };
        }
        column.covered += width * share;
        const weight = width + (matches?.has(look) ? 1 : 0);
        if (weight > column.weight) Object.assign(column, { weight, look });
        continue;
      }
      fill(look, left, width > 4 ? width - 1 : width, share);
      if (width < 30 || share < 0.75) continue;
      this.use(/^k\d/.test(look.colour) ? "on-strong" : "text");
      const name = count > 1 ? `${count.toLocaleString("en")} merged` : look.name;
      this.write(name, left + 3, row.top + row.height / 2 + 0.5, width - 7);
    }
    flush();
    this.pen.globalAlpha = 1;
  }
}
