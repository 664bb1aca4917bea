extends: append
description: Reloads the target in one transaction, if its rows are not the source's. It needs no key, and repeated rows count.
accepts: direct
declares: {reloads: true}

options:
  DELETE_ALL: {remove: true}
  TRUNCATE: {remove: true}

steps:
  - name: Look for differences
    sql: |
      select 1 {{include "no table"}}
      {{if not (include "cannot group")}}
        where exists (
          select sum(KM_COPIES)
          from (
            select {{include "values" "S"}} 1 as KM_COPIES from {{flow}} S
            union all
            select {{include "values" "T"}} -1 from {{target}} T {{where scope}}
          ) X
          {{with columns "UK or CMP"}}group by {{.}}{{end}}
          having sum(KM_COPIES) <> 0
        )
      {{end}}

  - remove: Truncate target
  - replace: Delete all rows
    when: true
    if_rows: Look for differences
  - replace: Insert new rows
    if_rows: Look for differences

fragments:
  # Takes an alias. The values are equal only where they are spelled alike.
  values: |
    {{getColList "" (print . ".[COL_NAME]") ", " "," "(UK or CMP) and not OPAQUE"}}
    {{getColList "" (print (include "exactly" (print . ".[COL_NAME]")) " as [COL_NAME]") ", " "," "(UK or CMP) and OPAQUE"}}
  exactly:
    default: '{{.}}'
    postgres: '{{.}}::text collate "C"'
    sqlite: '{{.}} collate binary'
  cannot group:
    default: ""
    oracle: '{{columns "(UK or CMP) and OPAQUE"}}'
