extends: incremental-update
steps:
  - name: Mine
    sql: |
      select {{.Table}} from dual
