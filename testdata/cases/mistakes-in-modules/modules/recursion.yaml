extends: incremental-update
fragments:
  again: '{{include "again"}}'
steps:
  - name: Mine
    sql: |
      {{include "again"}}
