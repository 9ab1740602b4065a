// Which of this browser's tabs has the wallet. A `hello` from any other would end that tab's round.
import { load, save } from "../lib/storage.js";

const TAB = `tab ${Math.random()}`;

// The browser takes this lock away with the tab, however the tab ends.
navigator.locks?.request(TAB, () => new Promise(() => {})).catch(() => {});

export const hold = () => save("holder", TAB);
export const release = () => load("holder", "") === TAB && save("holder", "");

export async function isHeldElsewhere() {
	const holder = load("holder", "");
	if (!holder || holder === TAB) return false;
	// A tab that crashed has left its name behind. Plain HTTP has no locks to tell that by, so there the player is asked.
	const locks = await navigator.locks?.query().catch(() => {});
	return locks?.held?.some(({ name }) => name === holder) ?? true;
}

addEventListener("pagehide", release);
