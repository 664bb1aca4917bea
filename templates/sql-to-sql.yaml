kind: lkm
description: Copies the source query into the C$ work table.
accepts: direct
declares: {in_database: option "IN_DATABASE"}

options:
  IN_DATABASE:
    default: false
    help: >-
      On one server, keep the rows inside it even where a conversion could fail.
      A value that does not fit then stops the run instead of being rejected.

fragments:
  notes: |
    {{if or (getPlan "THROUGH_KM") getCopiedMisfits}}{{include "misfit column definitions"}},{{end}}

  load all rows: |
    {{if getPlan "THROUGH_KM"}}
      insert into {{work}} (
        {{columns ""}}, KM_REASON, KM_VALUE
      ) values (
        {{each ":[ALIAS]" ""}}, :KM_REASON, :KM_VALUE
      )
    {{else}}
      {{include "copy inside the database"}}
    {{end}}

steps:
  - name: Drop old work table
    ignore: not-found
    sql: '{{include "drop table" work}}'

  - name: Create work table
    sql: |
      {{include "create work table"}} {{work}} (
        {{include "notes"}}
        {{getColList "[CX_COL_NAME] [DEST_WRI_DT]" ",\n" ""}}
      ) {{include "work table options"}}

  - name: Load data
    source_sql: |
      {{if getPlan "THROUGH_KM"}}{{include "source query"}}{{end}}
    sql: '{{include "load all rows"}}'
  - name: Index work table
    when: hasColumns "UK"
    sql: '{{include "index key" "COLL_NAME"}}'

  - name: Analyze work table
    sql: '{{include "analyze" "COLL_NAME" key}}'

  - name: Drop work table
    phase: cleanup
    ignore: not-found
    sql: '{{include "drop table" work}}'
