// What this browser remembers. Where storage is blocked or full, it lasts as long as the page.

/** @param {() => Storage} area */
function shelf(area) {
	const fallback = new Map();
	return {
		/** @type {<T>(key: string, otherwise: T) => T} */
		load(key, otherwise) {
			try {
				return (fallback.has(key) ? fallback.get(key) : JSON.parse(area()[`sapper.${key}`])) ?? otherwise;
			} catch {
				return otherwise;
			}
		},
		/** @type {(key: string, value: unknown) => void} */
		save(key, value) {
			try {
				area().setItem(`sapper.${key}`, JSON.stringify(value));
				fallback.delete(key);
			} catch {
				fallback.set(key, value);
			}
		},
	};
}

export const { load, save } = shelf(() => localStorage);
/** For this tab alone. It outlasts a reload, and a browser's discarding of the tab. */
export const thisTab = shelf(() => sessionStorage);

/** Keep the newest items that fit in so many characters, and always the first. @type {(key: string, items: unknown[], room: number) => void} */
export const saveNewest = (key, items, room) => {
	let used = 0;
	const fitting = items.filter((item, index) => {
		used += JSON.stringify(item).length;
		return !index || used <= room;
	});
	save(key, fitting);
};
