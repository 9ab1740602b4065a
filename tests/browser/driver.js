// Runs in each page under test, before the page's own code.
{
	// Nobody watches or listens, so no pixel is filled and no sample mixed. Layout and hit tests are as ever.
	const sheet = new CSSStyleSheet();
	sheet.replaceSync(":root:not([data-watched]) { opacity: 0 }");
	document.adoptedStyleSheets = [sheet];
	AudioContext = class extends AudioContext {
		resume() {
			return this.suspend();
		}
	};

	/** It looks again after each change, in a task of its own as a person would, and needs no clock. */
	const until = (find) =>
		new Promise((resolve) => {
			const { port1, port2 } = new MessageChannel();
			const changes = new MutationObserver(() => port2.postMessage(null));
			changes.observe(document, { subtree: true, childList: true, attributes: true });
			port1.onmessage = () => {
				const found = find();
				if (!found) return;
				changes.disconnect();
				port1.close();
				resolve(found);
			};
			port2.postMessage(null);
		});
	const nameOf = (node) => (node.ariaLabel ?? node.textContent).trim();
	const isUsable = (node) =>
		!node.matches(":disabled, [aria-disabled=true], [inert] *, :has(:modal) :not(:modal *)") && node.checkVisibility();
	const shown = (selector) => until(() => document.querySelector(selector));
	const settled = () => until(() => !document.querySelector("[aria-busy=true]"));

	/** The page takes no move until its last news has been seen, so this lets a second go by. */
	const look = () => {
		const now = performance.now.bind(performance);
		performance.now = () => now() + 1000;
	};

	// A step that is taken here costs a fraction of the several that Playwright would take for it.
	window.driver = {
		settled,
		look,
		async press(selector, name = "", then = ":root") {
			const fits = (node) => RegExp(`^${name}`).test(nameOf(node)) && isUsable(node);
			const found = await until(() => [...document.querySelectorAll(selector)].find(fits));
			look();
			found.click();
			await shown(then);
			await settled();
		},
		text: async (selector) => (await shown(selector)).textContent,
		async type(selector, text) {
			Object.assign(await shown(selector), { value: text }).dispatchEvent(new Event("input"));
		},
		async verdict() {
			const dialog = await shown("#proof[open]");
			dialog.close();
			const texts = (selector) => [...dialog.querySelectorAll(selector)].map((node) => node.textContent);
			return [...texts("#verdict"), texts(".fail")];
		},
	};
}
