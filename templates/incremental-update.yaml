kind: ikm
description: Inserts new rows and updates changed ones. It never deletes.
accepts: [changes, direct]
behaviour: upsert
declares:
  reloads: option "DELETE_ALL"
  needs_every_row: eq (option "DETECTION_STRATEGY") "NONE"
  appends: false

options:
  INSERT: {default: true, help: Insert the rows whose key the target lacks.}
  UPDATE: {default: true, help: Update the rows that changed.}
  DELETE_ALL: {default: false, help: "Delete every row in scope first, in the same transaction."}
  DETECTION_STRATEGY:
    default: NOT_EXISTS
    choices: [NOT_EXISTS, MINUS, NONE]
    help: How unchanged rows are left out. NONE updates every row that has a match.
  FLOW_CONTROL: {default: true, help: Move bad rows to the error table and load the others.}

# The source's rows are in the work table, as C0. The flow table S gets those
# that differ from the target T, flagged I or U, and is then applied.
steps:
  - use: direct-load
  - use: flow-table

  - name: Insert flow into I$ table
    sql: |
      insert {{include "bulk hint"}} into {{flow}} (
        {{columns "STAGED"}}, IND_UPDATE
      )
      select {{columns "STAGED" "C0"}}, 'I'
      from {{source}}
      where {{keyIsSet "C0"}} {{with include "flows at once"}}and {{.}}{{end}}
      {{if getPlan "FULL_RELOAD"}}
      {{else if eq (option "DETECTION_STRATEGY") "NOT_EXISTS"}} and {{include "no equal row"}}
      {{else if eq (option "DETECTION_STRATEGY") "MINUS"}} and {{include "left after minus"}}
      {{end}}

  - use: recycling

  - name: Index flow table
    when: hasColumns "UK"
    sql: '{{include "index key" "INT_NAME"}}'

  - name: Analyze flow table
    sql: '{{include "analyze flow"}}'

  - name: Flow control
    when: option "FLOW_CONTROL"
    check: flow

  - name: Flag rows for update
    when: not (getPlan "FULL_RELOAD")
    description: Only rows flagged I may turn into U. A D row is in the target too, and has to stay a D row.
    sql: |
      update {{flow}} {{as}} S
      set IND_UPDATE = 'U'
      where S.IND_UPDATE = 'I'
        and exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") (include "same version")}}
        )

  - name: Delete all rows
    phase: apply
    order: first
    when: option "DELETE_ALL"
    touches: scope
    sql: |
      delete from {{target}}
      {{where scope}}

  - name: Update existing rows
    phase: apply
    when: and (option "UPDATE") (hasColumns "UPD") (not (getPlan "FULL_RELOAD"))
    touches: U
    sql: '{{include "update from flow" (getColList "[COL_NAME] = [UPDATE_VALUE]" ",\n" "UPD")}}'

  - name: Insert new rows
    phase: apply
    order: early-if-own-parent # there, an updated row may point to a new one
    when: option "INSERT"
    touches: I
    sql: |
      insert into {{target}} (
        {{columns "INS"}}
      ) {{include "overriding"}}
      select {{each "[INSERT_VALUE]" "INS"}}
      from {{flow}} S
      where S.IND_UPDATE = 'I'

  - use: guards
  - use: after-load

fragments:
  # A condition on C0, for a module that expects repeated keys. The guards bring the rows of those.
  flows at once: ""
  no equal row: |
    not exists (
      select 1 from {{target}} T
      {{where (sameKey "T" "C0") (include "live" "T") (include "same values" "CMP" "C0")}}
    )
  left after minus: |
    {{with columns "CMP and OPAQUE and not UK"}}{{fail (print "MINUS cannot compare " . "; use NOT_EXISTS")}}{{end}}
    ({{key "C0"}}) in (
      select {{key}}
      from (
        select {{columns "UK or CMP" "C0"}}{{include "key spellings" "C0"}}
        from {{source}}
        {{include "minus"}}
        select {{columns "UK or CMP" "T"}}{{include "key spellings" "T"}}
        from {{target}} T
        {{where (include "live" "T")}}
      ) X
    )
