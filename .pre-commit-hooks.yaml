- id: crosscheck
  name: crosscheck
  description: Review the staged change with several AI models, and stop the commit on a high or critical finding.
  # In the entry, so that setting `args` does not switch the check off. A later --fail-on wins.
  entry: crosscheck review --scope staged --fail-on high
  language: python
  pass_filenames: false
  always_run: true # a commit that only deletes files is a change too
  verbose: true # lesser findings are worth seeing when the commit goes through
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
