extends: incremental-update
steps:
  - name: Mine
    sql: |
      select 'oops from dual
