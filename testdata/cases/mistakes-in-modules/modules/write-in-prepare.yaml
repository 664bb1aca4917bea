extends: incremental-update
steps:
  - name: Mine
    sql: |
      delete from {{getTable "TARG_NAME"}}
