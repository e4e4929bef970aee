"""Gives a newly set up repo something to say: starts `cmem learn`, and finds its rule files."""

from collections.abc import Mapping

from claude_mem.core.workspace import Workspace
from claude_mem.service import control

LEARNING = (
    "Reading this repo's commits and your past Claude Code conversations in it, in the background. "
    "Their words, without secrets, stay on this machine, as will those of later conversations. "
    "If the search model is not here yet, it is fetched (220 MB)."
)
TO_TURN_OFF = (
    "`cmem config episode_days 0` keeps no conversations and removes those that were kept. "
    "`cmem config auto_learn false` reads no other repo's past unasked."
)


def start_learning(workspace: Workspace, variables: Mapping[str, str]) -> None:
    """With the settings of whoever asked, which may not be those of this process."""
    control.spawn(workspace, ["learn", "--quiet"], variables)
