extends: incremental-update
options:
  SPARE: {default: 1}
steps:
  - name: Mine
    when: getOption "ARCHIVE"
    sql: |
      select 1 from dual
