extends: incremental-update
steps:
  - name: Mine
    sql: |
      select	count(*)
      	from {{getTable "INT_NAME"}};
