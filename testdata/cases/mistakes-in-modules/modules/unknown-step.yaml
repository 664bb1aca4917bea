extends: incremental-update
steps:
  - name: Mine
    before: Flag rows for updates
    sql: |
      select 1 from dual
