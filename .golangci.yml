version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    depguard:
      rules:
        product:
          files: ["!**/e2e/**", "!$test"]
          deny:
            - pkg: github.com/lifeboat-dr/lifeboat/e2e
              desc: the product knows nothing of the lab
        hub:
          files: ["${base-path}/hub/**"]
          deny:
            - pkg: github.com/lifeboat-dr/lifeboat/spoke
              desc: what hub and spoke share belongs in pkg
        spoke:
          files: ["${base-path}/spoke/**"]
          deny:
            - pkg: github.com/lifeboat-dr/lifeboat/hub
              desc: what hub and spoke share belongs in pkg
        checker:
          files: ["${base-path}/e2e/chaos/check/**", "${base-path}/e2e/chaos/history/**", "${base-path}/e2e/harness/leak/**"]
          deny:
            - pkg: github.com/lifeboat-dr/lifeboat/
              desc: the checker reads only the history, and shares no code with what it judges
          list-mode: lax
          allow:
            - github.com/lifeboat-dr/lifeboat/e2e/chaos/check
            - github.com/lifeboat-dr/lifeboat/e2e/chaos/history
            - github.com/lifeboat-dr/lifeboat/e2e/harness/leak
    forbidigo:
      forbid:
        - pattern: '(^|\.)(t|b|f|tb)\.Skip(f|Now)?$'
          msg: skip through e2e/harness/needs, so that make test lists the test and the reason
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: e2e/harness/needs/
        linters: [forbidigo]
      # Gomega's matchers are made to be imported with a dot.
      - path: _test\.go$
        linters: [revive, staticcheck]
        text: dot.imports

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
