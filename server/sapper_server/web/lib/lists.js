// Small helpers for lists and plain data.

/** @type {(length: number) => number[]} */
export const range = (length) => [...Array(length).keys()];

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @type {(whole: unknown[], part: unknown[]) => boolean} */
export const startsWith = (whole, part) => same(whole.slice(0, part.length), part);

/** @type {<T>(items: T[], of: (item: T) => number) => number} */
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
