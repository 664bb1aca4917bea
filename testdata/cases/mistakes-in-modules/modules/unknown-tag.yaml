extends: incremental-update
steps:
  - name: Mine
    sql: |
      select 1,
        {{getColList "[COLNAME]" ", "}} from dual
