"""The games that come with Sapper."""
