extends: incremental-update
steps:
  - name: Mine
    sql: |
      select 1
      from dual
      where {{getColLst "" "" "" ""}}
