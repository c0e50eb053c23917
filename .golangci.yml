version: "2"

run:
  build-tags: [localstack, browser]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gosec
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      # Imports run one way: cmd, infra, functions -> platforms -> ports and domain.
      rules:
        shared-is-the-bottom:
          files: ["**/shared/**"]
          deny:
            - {pkg: sluice/functions, desc: shared/ never imports a function}
            - {pkg: sluice/cmd, desc: shared/ never imports a command}
            - {pkg: sluice/infra, desc: shared/ never imports the CDK app}
        payment-logic-knows-no-platform:
          files:
            - "**/shared/**"
            - "**/functions/**"
            - "!**/shared/platform/**"
            - "!**/functions/*/lambda/**"
            - "!**/functions/authorizer/**"
            - "!$test"
          deny:
            - {pkg: sluice/shared/platform, desc: handlers and domain packages see only shared/port}
            - {pkg: github.com/aws, desc: AWS belongs in shared/platform/aws}
            - {pkg: github.com/awslabs, desc: AWS belongs in shared/platform/aws}
            - {pkg: github.com/cockroachdb/pebble, desc: Pebble belongs in the embedded platform}
        functions-stand-alone:
          files: ["**/functions/**"]
          deny:
            - {pkg: sluice/cmd, desc: a function never imports a command}
        only-infra-imports-cdk:
          files: ["!**/infra/**"]
          deny:
            - {pkg: github.com/aws/aws-cdk-go, desc: "the CDK bindings take minutes to compile, so they stay in infra/"}
            - {pkg: github.com/aws/constructs-go, desc: CDK stays in infra/}
            - {pkg: github.com/aws/jsii-runtime-go, desc: CDK stays in infra/}
            - {pkg: github.com/cdklabs, desc: CDK stays in infra/}
            - {pkg: sluice/infra, desc: CDK stays in infra/}
    gosec:
      excludes:
        - G104 # unchecked errors are errcheck's job
        - G115 # flags every integer conversion, bounded or not
        - G304 # reading the file that the user names is what a command is for
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    warn-unused: false
    rules:
      # A deferred Close has nobody to tell. Writers are closed, and checked, in line.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)$'
      # Output to a terminal or a reply that has gone away cannot be reported anywhere.
      - linters: [errcheck]
        text: 'Error return value of `fmt\.Fprint(f|ln)?` is not checked'
      # A method that implements an interface is documented there.
      - linters: [revive]
        text: '^exported: exported method .* should have comment'
      # Tests draw from seeded generators, and run and call what they started themselves.
      - linters: [gosec]
        path: '(_test\.go$|^tests/)'
        text: '^G(107|204|404|702|703|704):'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [sluice]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
