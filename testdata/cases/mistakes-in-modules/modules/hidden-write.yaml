extends: incremental-update
steps:
  - name: Mine
    phase: finish
    sql: |
      begin execute immediate 'truncate table {{getTable "TARG_NAME"}}'; end;
