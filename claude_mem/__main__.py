"""`python -m claude_mem` is `cmem`."""

from claude_mem.frontends.cli import main

main()
