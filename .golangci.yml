version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [modelled, cancelled, cancelling, labelled, licence, initialise, initialised, vectorise, vectorised, optimise, serialise, serialised, behaviour, recognise, normalise, honoured, neighbour, flavour, centre, colour]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - {path: kernel/kmath/, linters: [unconvert]} # a conversion forbids fusing
      - {path: ^core/, linters: [unused], text: "Seal is unused|opener"} # internal/wiring calls them by type assertion
issues:
  max-same-issues: 0
formatters:
  enable: [gofmt]
