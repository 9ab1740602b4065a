// What this browser remembers. Where storage is blocked or full, it lasts as long as the page.

const fallback = new Map();

/** @type {<T>(key: string, otherwise: T) => T} */
export const load = (key, otherwise) => {
	try {
		return (fallback.has(key) ? fallback.get(key) : JSON.parse(localStorage[`sapper.${key}`])) ?? otherwise;
	} catch {
		return otherwise;
	}
};

/** @type {(key: string, value: unknown) => void} */
export const save = (key, value) => {
	try {
		localStorage.setItem(`sapper.${key}`, JSON.stringify(value));
		fallback.delete(key);
	} catch {
		fallback.set(key, value);
	}
};

/** @type {(key: string, item: {id: string}, limit: number) => void} */
export const saveLatest = (key, item, limit) => {
	const others = load(key, [item]).filter(({ id }) => id !== item.id);
	save(key, [item, ...others].slice(0, limit));
};
