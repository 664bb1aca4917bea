extends: incremental-update
steps:
  - name: Mine
    after: Insert new rows
    sql: |
      begin
        update OTHER set A = 1;
        commit;
      end;
