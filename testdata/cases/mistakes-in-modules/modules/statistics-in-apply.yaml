extends: incremental-update
steps:
  - name: Mine
    after: Insert new rows
    sql: |
      begin dbms_stats.gather_table_stats('DW', 'CUSTOMERS'); end;
