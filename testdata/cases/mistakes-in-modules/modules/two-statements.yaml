extends: incremental-update
steps:
  - name: Mine
    sql: |
      delete from A;
      delete from B
