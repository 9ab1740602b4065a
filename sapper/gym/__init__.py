"""Gymnasium environments: `gymnasium.make("sapper.gym:sapper/Pattern-v0", mines=3)`."""

from sapper.extras import require

require("gym", "sapper.gym", "gymnasium")

import gymnasium  # noqa: E402

for _name in ("pattern", "classic", "ladder"):
    gymnasium.register(f"sapper/{_name.title()}-v0", "sapper.gym.env:SapperEnv", kwargs={"game": _name})
gymnasium.register("sapper/Game-v0", "sapper.gym.env:SapperEnv", kwargs={"game": "pattern"})
