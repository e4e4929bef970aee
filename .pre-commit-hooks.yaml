- id: cmem-check
  name: cmem check
  description: Holds staged changes to the guards, and finds unsound memories in .claude-mem.
  entry: cmem check --scope project --staged --store
  language: system
  always_run: true  # A change to the code can make a citation stale.
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]  # Disputes come with merges.
  minimum_pre_commit_version: "3.2.0"
