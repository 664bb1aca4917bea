extends: incremental-update
steps:
  - name: Mine
    after: Insert new rows
    sql: |
      create index X on {{getTable "TARG_NAME"}} (CITY)
