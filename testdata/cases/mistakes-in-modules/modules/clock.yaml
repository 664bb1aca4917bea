extends: incremental-update
steps:
  - name: Mine
    sql: |
      select {{now}} from dual
