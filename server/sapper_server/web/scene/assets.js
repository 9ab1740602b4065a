// The styles and artwork of tiles and cards, for the screens that use them.
export const sceneAssets = ["tiles.css", "cards.css", "art.svg"].map((file) => new URL(file, import.meta.url));
