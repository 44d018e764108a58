"""Name the game's builds in one way, for our own runs and for imported ones."""

# The SMAC paper used the first, and PyMARL's installer fetches the second.
KNOWN_BUILDS = {69232: "4.6.2", 75689: "4.10"}


def version_of(build: int) -> str:
    return KNOWN_BUILDS.get(build, f"build {build}")
