// Reads what timeline_data.cpp writes. Times are nanoseconds.
/* exported Axis, readLane, countBelow, formatDuration, formatMoment */
"use strict";

/**
 * @typedef {object} Look what events of one kind share
 * @property {string} name
 * @property {string} colour
 * @property {string} [duration] in words, where an event's length on the timeline is not that
 * @property {string[][]} details
 *
 * @typedef {object} TimelineData
 * @property {boolean} hasStarts
 * @property {number[][]} folds the start and the end of each of the profiler's pauses
 * @property {Look[]} looks
 * @property {{heading: string, label: string, isStream: boolean, lanes: number[][]}[]} tracks
 *
 * @typedef {object} Piece one event, or several that were merged
 * @property {number} start
 * @property {number} duration
 * @property {number} left this and `right` are on the Axis
 * @property {number} right
 * @property {Look} look
 * @property {number} count
 * @property {number} busy the time that its events cover
 */

/**
 * How many of some sorted items are below a bound.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} isBelow
 */
function countBelow(items, isBelow) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBelow(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Time without the profiler's pauses, which can be far longer than all the rest. */
class Axis {
  /** @param {number[][]} folds */
  constructor(folds) {
    let removed = 0;
    this.folds = folds.map(([start, end]) => {
      const place = start - removed;
      removed += end - start;
      return { start, end, place };
    });
  }

  /** @param {number} time */
  place(time) {
    const fold = this.folds[countBelow(this.folds, (each) => each.start <= time) - 1];
    return fold ? fold.place + Math.max(time - fold.end, 0) : time;
  }

  /** @param {number} place */
  time(place) {
    const fold = this.folds[countBelow(this.folds, (each) => each.place <= place) - 1];
    return fold ? fold.end + place - fold.place : place;
  }
}

/**
 * A piece is the gap before it, its duration and its look. A merged one has minus its count before
 * its look, and its busy time after.
 * @param {number[]} numbers
 * @param {Look[]} looks
 * @param {Axis} axis
 */
function readLane(numbers, looks, axis) {
  /** @type {Piece[]} */
  const pieces = [];
  for (let at = 0, end = 0; at < numbers.length;) {
    const start = end + numbers[at++];
    const duration = numbers[at++];
    const count = numbers[at] < 0 ? -numbers[at++] : 1;
    const look = looks[numbers[at++]];
    const busy = count > 1 ? numbers[at++] : duration;
    end = start + duration;
    const [left, right] = [axis.place(start), axis.place(end)];
    pieces.push({ start, duration, left, right, look, count, busy });
  }
  return pieces;
}

/**
 * As in the rest of the report: 850 ns, 12.3 us, 1.50 s.
 * @param {number} time
 */
function formatDuration(time) {
  if (time < 999.5) return `${time.toFixed(0)} ns`;
  const units = ["us", "ms", "s"];
  for (time /= 1000; time >= 999.5 && units.length > 1; time /= 1000) units.shift();
  return `${time.toFixed(time < 9.995 ? 2 : time < 99.95 ? 1 : 0)} ${units[0]}`;
}

/** @param {number} time */
function formatMoment(time) {
  return `${(time / 1e9).toFixed(9)} s`;
}
