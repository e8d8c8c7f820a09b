version: "2"

linters:
  default: standard

formatters:
  enable:
    - gofmt

issues:
  # Report every finding, not only the first few of a kind.
  max-issues-per-linter: 0
  max-same-issues: 0
