version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      locale: UK
      ignore-rules:
        - center # TileJSON and SVG keys
        - color
        - artifact # wire names
        - artifacts
        - authorization # HTTP names
        - unauthorized
        - canceled # context.Canceled
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
