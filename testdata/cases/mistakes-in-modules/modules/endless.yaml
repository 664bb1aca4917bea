extends: incremental-update
steps:
  - name: Mine
    sql: |
      {{range 1000000000000}}{{end}}
