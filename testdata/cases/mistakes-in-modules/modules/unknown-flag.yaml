extends: incremental-update
steps:
  - name: Mine
    sql: |
      select {{getColList "[COL_NAME]" ", " "UK and (INS or UPDD)"}} from dual
