extends: incremental-update
steps:
  - name: Mine
    sql: |
      select 1
      {{if true}} from dual
