from claude_mem.frontends.cli import main

main()
