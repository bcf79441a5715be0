version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - ginkgolinter
    - gocognit
    - gocritic
    - gocyclo
    - lll
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit: {min-complexity: 30}
    gocyclo: {min-complexity: 25}
    lll: {line-length: 140}
    # Imports follow the pipeline in docs/architecture.md. After the first, a rule denies one layer to all but the folders it lists.
    depguard:
      rules:
        resilience:
          files: ["**/resilience/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/faultshop/faultshop/resilience]
        harness:
          files: ["$all", "!$test", "!${base-path}/{harness,suites}/**"]
          deny:
            - {pkg: github.com/faultshop/faultshop/harness}
            - {pkg: github.com/onsi}
        tools:
          files: ["$all", "!$test", "!${base-path}/cmd/**", "!${base-path}/internal/{whatif,lab,playground}/**"]
          deny:
            - {pkg: github.com/faultshop/faultshop/internal/whatif}
            - {pkg: github.com/faultshop/faultshop/internal/lab}
            - {pkg: github.com/faultshop/faultshop/internal/playground}
        ingest:
          files: ["$all", "!$test", "!${base-path}/{cmd,harness}/**", "!${base-path}/internal/{whatif,ingest}/**"]
          deny: [{pkg: github.com/faultshop/faultshop/internal/ingest}]
        view:
          files: ["$all", "!$test", "!${base-path}/cmd/**", "!${base-path}/internal/{whatif,lab,playground,view,ingest}/**"]
          deny: [{pkg: github.com/faultshop/faultshop/internal/view}]
        judge:
          files: ["$all", "!$test", "!${base-path}/{cmd,harness}/**", "!${base-path}/internal/{whatif,lab,playground,view,judge,run/batch,run/workers,run/runtest}/**"]
          deny: [{pkg: github.com/faultshop/faultshop/internal/judge}]
        run:
          files: ["$all", "!$test", "!${base-path}/{cmd,harness}/**", "!${base-path}/internal/{whatif,lab,playground,view,run}/**"]
          deny:
            - {pkg: github.com/faultshop/faultshop/internal/run$}
            - {pkg: github.com/faultshop/faultshop/internal/run/}
        runtime:
          files: ["$all", "!$test", "!${base-path}/{cmd,harness}/**", "!${base-path}/internal/{whatif,lab,playground,view,run,runtime,testkit}/**"]
          deny: [{pkg: github.com/faultshop/faultshop/internal/runtime}]
        history:
          files: ["$all", "!$test", "!${base-path}/cmd/**", "!${base-path}/internal/{whatif,lab,playground,view,ingest,judge,run,history}/**"]
          deny: [{pkg: github.com/faultshop/faultshop/internal/history}]
        scenario:
          files: ["$all", "!$test", "!${base-path}/{cmd,harness,scenarios}/**", "!${base-path}/internal/{whatif,lab,playground,view,ingest,judge,run,runtime,history,scenario,testkit}/**"]
          list-mode: lax
          allow: [github.com/faultshop/faultshop/internal/scenario/system]
          deny: [{pkg: github.com/faultshop/faultshop/internal/scenario}]
        leaves:
          files: ["${base-path}/internal/{diag,output,overlay,protocol,punctual,random,task,timeheap,units,words}/**", "!$test"]
          deny:
            - {pkg: github.com/faultshop/faultshop/cluster}
            - {pkg: github.com/faultshop/faultshop/gateway}
            - {pkg: github.com/faultshop/faultshop/nginx}
            - {pkg: github.com/faultshop/faultshop/rules}
            - {pkg: github.com/faultshop/faultshop/services}
            - {pkg: github.com/faultshop/faultshop/internal/scenario}
            - {pkg: github.com/faultshop/faultshop/internal/upstream}
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: early-return
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

run:
  allow-parallel-runners: true
