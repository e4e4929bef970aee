"""The most that claude_mem accepts. Each is far above real use, and past it input is refused."""

CONTENT_CHARACTERS = 10_000
LABEL_CHARACTERS = 1_000
CUE_CHARACTERS = 200
"""Of a cue or a tag that Claude writes."""
LABELS_PER_FIELD = 1_000
NESTING = 32
"""Of objects and arrays in a field, and of lists in Markdown."""
WILDCARDS_PER_PATTERN = 8
ENTRY_BYTES = 256 * 1024
GLOBAL_BYTES = 16 * 1024 * 1024
IMPORT_BYTES = 2 * 1024 * 1024
IMPORT_RULES = 5_000
IMPORT_GLOBS = 200
"""In one file's front matter, with braces expanded."""
FRONT_MATTER_CHARACTERS = 100_000
MARKDOWN_TOKENS = 200_000
"""A paragraph or a table's cell takes three, an item of a list five, and a *, _ or [ one."""
EXPORT_BYTES = 256 * 1024 * 1024
ROW_BYTES = 8 * 1024 * 1024
"""One line of a backup, or of the MCP memory server's file."""
CITED_BYTES = 4 * 1024 * 1024
MESSAGE_BYTES = 32 * 1024 * 1024
"""One line of a transcript, or a whole message list in plain JSON."""
REQUEST_BYTES = 4 * 1024 * 1024
PROMPT_CHARACTERS = 1_000_000
DAYS_COUNTED = 400
"""For which the numbers of recalls are kept."""
TOOL_FILES = 200
TOOL_LINES = 5_000
"""In all of one user's files of the memory tool. Each is an entry."""
TOOL_FILE_LINES = 1_000
TOOL_FILE_CHARACTERS = 50_000
TOOL_FILE_BYTES = 160_000
"""As JSON. With this, a file's outline is sure to fit in an entry."""
TOOL_PATH_CHARACTERS = 200
LOCK_WAIT_SECONDS = 30
GUARD_PATTERNS = 100
"""Of each kind, in one guard."""
GUARDED_BYTES = 2 * 1024 * 1024
"""Of a file or a shell line that guards look into."""
WATCHED_FILES = 5_000
"""The uncommitted or ignored files that guards follow across a shell command."""
