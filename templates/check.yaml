kind: ckm
description: Moves rows that break a key, NOT NULL, a foreign key or a condition to the E$ error table.
accepts: direct

options:
  CHECK_UPDATE_KEY: {default: true, help: Reject every copy of a repeated update key.}
  CHECK_PRIMARY_KEY: {default: true, help: "Check the primary key, where it is not the update key."}
  CHECK_UNIQUE_KEY: {default: true, help: Check the unique keys.}
  CHECK_NOT_NULL: {default: true, help: Reject a NULL in a NOT NULL column or in the update key.}
  CHECK_FOREIGN_KEY: {default: true, help: Reject a row that has no parent.}
  CHECK_CONSTRAINT: {default: true, help: Check the conditions in the target's model.}
  CHECK_CONDITION: {default: true, help: Check the conditions in the mapping.}

fragments:
  # Takes the rule's name, type and message, each as SQL.
  insert errors: |
    {{$misfits := ternary ", KM_REASON, KM_VALUE" "" (getPlan "MISFITS")}}
    insert into {{getTable "L" "ERR_NAME" "W"}} (
      ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
      ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
      {{getColList "" "[COL_NAME]" ", " "" "MAP"}}{{$misfits}}
    )
    select {{include "unique id"}}, :KM_ATTEMPT_ID, {{include "row id" "S"}}, '{{getInfo "CT_ERR_TYPE"}}', :KM_RUN_TIME, '{{getInfo "CT_ORIGIN"}}',
      {{join ", " .}},
      {{getColList "" "S.[COL_NAME]" ", " "" "MAP"}}{{$misfits}}
    from {{getTable "L" "CT_NAME" "A"}} S
  reject: |
    {{include "insert errors" (print "'" (getRule "NAME") "'") (print "'" (getRule "TYPE") "'") (print "'" (getRule "MESS") "'")}}
  rejected: |
    select ODI_ROW_ID from {{getTable "L" "ERR_NAME" "W"}}
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = '{{getInfo "CT_ERR_TYPE"}}'
  not yet rejected: |
    {{include "row id" .}} not in (
      {{include "rejected"}}
    )

steps:
  - name: Create check table
    order: first
    path: both
    ignore: exists
    sql: |
      create table {{getTable "L" "CHECK_NAME" "W"}} (
        CATALOG_NAME {{getDataType "DEST_VARCHAR" 128}},
        SCHEMA_NAME {{getDataType "DEST_VARCHAR" 128}},
        RESOURCE_NAME {{getDataType "DEST_VARCHAR" 128}},
        FULL_RES_NAME {{getDataType "DEST_VARCHAR" 261}},
        ERR_TYPE {{getDataType "DEST_VARCHAR" 1}},
        ERR_MESS {{getDataType "DEST_VARCHAR" 250}},
        CHECK_DATE {{getDataType "DEST_DATE"}},
        ORIGIN {{getDataType "DEST_VARCHAR" 250}},
        CONS_NAME {{getDataType "DEST_VARCHAR" 128}},
        CONS_TYPE {{getDataType "DEST_VARCHAR" 2}},
        ERR_COUNT {{getDataType "DEST_NUMERIC" 10}}
      )

  - name: Create error table
    order: first
    path: both
    ignore: exists
    sql: |
      create table {{getTable "L" "ERR_NAME" "W"}} (
        ODI_ROW_ID {{include "row id type"}},
        ODI_ERR_TYPE {{getDataType "DEST_VARCHAR" 1}},
        ODI_ERR_MESS {{getDataType "DEST_VARCHAR" 250}},
        ODI_CHECK_DATE {{getDataType "DEST_DATE"}},
        {{getColList "" "[COL_NAME] [DEST_WRI_DT]" ",\n" "" ""}},
        ODI_ORIGIN {{getDataType "DEST_VARCHAR" 250}},
        ODI_CONS_NAME {{getDataType "DEST_VARCHAR" 128}},
        ODI_CONS_TYPE {{getDataType "DEST_VARCHAR" 2}},
        ODI_PK {{getDataType "DEST_VARCHAR" 32}} primary key,
        ODI_SESS_NO {{getDataType "DEST_VARCHAR" 36}},
        {{include "misfit column definitions"}}
      )

  - name: Delete previous summary
    path: both
    sql: |
      delete from {{getTable "L" "CHECK_NAME" "W"}}
      where ORIGIN = '{{getInfo "CT_ORIGIN"}}' and ERR_TYPE = '{{getInfo "CT_ERR_TYPE"}}'

  - name: Delete previous errors
    path: both
    when: not (getPlan "RECYCLES")
    sql: |
      delete from {{getTable "L" "ERR_NAME" "W"}}
      where {{include "errors of this mapping"}}

  - name: Reject values that do not fit
    when: getPlan "MISFITS"
    sql: |
      {{include "insert errors" "'TYPE'" "'DT'" "S.KM_REASON"}}
      where S.KM_REASON is not null

  - name: Reject missing values
    for_each: not-null-list
    when: getOption "CHECK_NOT_NULL"
    sql: |
      {{include "insert errors" "N.column1" "'NN'" "N.column1 || ' is NULL'"}},
        {{include "list of names"}} N
      {{where (getRuleColList "(" "N.column1 = [COL_LITERAL] and S.[COL_NAME] is null" "\nor " ")")
              (ternary "S.KM_REASON is null" "" (getPlan "MISFITS"))
              getFilter}}
      {{with getRule "ROWS"}}
        and {{if eq . "NEW"}}not {{end}}exists (
          select 1 from {{getTable "L" "TARG_NAME" "A"}} T
          where {{getColList "" "T.[COL_NAME] = S.[COL_NAME]" " and " "" "UK"}}
        )
      {{end}}

  - name: Reject failed conditions
    for_each: condition
    when: getOption (print "CHECK_" (getRule "KIND"))
    sql: |
      {{include "reject"}}
      {{where (print "not (" (getCK "COND_SQL") ")") getFilter}}

  - name: Reject repeated keys
    for_each: key
    when: getOption (print "CHECK_" (getRule "KIND"))
    sql: |
      {{$current := ternary (include "matches" "S") "" (eq (getInfo "CT_ERR_TYPE") "S")}}
      {{include "reject"}}
      where ({{getRuleColList "" "[COL_NAME]" ", " ""}}) in (
          select {{getRuleColList "" "[COL_NAME]" ", " ""}} from {{getTable "L" "CT_NAME" "A"}} S
          {{where getFilter $current}}
          group by {{getRuleColList "" "[COL_NAME]" ", " ""}}
          having count(*) > 1
        )
        {{getFilter}} {{with $current}}and {{.}}{{end}}

  # Rejecting one row can leave a value in place that another was to take over,
  # or take the parent from another, so the next two steps repeat.
  - name: Reject keys that the target keeps
    for_each: key
    when: and (getOption (print "CHECK_" (getRule "KIND"))) (getRule "MAY_COLLIDE")
    repeat: true
    sql: |
      {{include "reject"}}
      {{where (include "not yet rejected" "S") getFilter}}
        and exists (
          select 1 from {{getTable "L" "TARG_NAME" "A"}} T
          where {{getRuleColList "" "T.[COL_NAME] = S.[COL_NAME]" " and " ""}}
          {{if getPlan "FULL_RELOAD"}}
            and {{include "outside scope"}}
          {{else if and (getPlan "UPDATES") (not (getRule "MAY_BE_FREED"))}}
            and not ({{getColList "" "T.[COL_NAME] = S.[COL_NAME]" " and " "" "UK"}})
            {{if getPlan "DELETES_FIRST"}}and not ({{include "flagged" "D"}}){{end}}
          {{else if getPlan "UPDATES"}}
            and not exists (
              select 1 from {{getTable "L" "CT_NAME" "A"}} P
              {{where (getColList "" "P.[COL_NAME] = T.[COL_NAME]" " and " "" "UK")
                      (ternary "" getFilter (getPlan "DELETES_FIRST"))
                      (include "not yet rejected" "P")}}
            )
          {{end}}
        )

  - name: Reject orphans
    for_each: foreign-key
    when: getOption "CHECK_FOREIGN_KEY"
    repeat: true
    sql: |
      {{$parent := getFKColList "" "P.[PK_COL_NAME] = S.[COL_NAME]" " and " ""}}
      {{include "reject"}}
      {{where (getFKColList "" "S.[COL_NAME] is not null" " and " "") getFilter}}
        and {{include "row id" "S"}} not in (
          {{include "rejected"}} and ODI_CONS_NAME = '{{getRule "NAME"}}'
        )
      {{if not (getRule "PARENT_RELOADS")}}
        and not exists (
          select 1 from {{getTable "L" "FK_PK_TABLE_NAME" "A"}} P
          where {{$parent}}
          {{range getParentFlows}}{{if .Deletes}}
            and not exists (
              select 1 from {{.Table}} D
              where D.IND_UPDATE = 'D' and {{getFKColList "" "D.[PK_COL_NAME] = P.[PK_COL_NAME]" " and " ""}}
            )
          {{end}}{{end}}
        )
      {{end}}
      {{range getParentFlows}}
        and not exists (
          select 1 from {{.Table}} P
          where {{$parent}} and P.IND_UPDATE <> 'D'
          {{if .Own}}and {{include "not yet rejected" "P"}}{{end}}
        )
      {{end}}

  - name: Remove rejected rows
    when: eq (getInfo "CT_ERR_TYPE") "F"
    sql: |
      delete from {{getTable "L" "CT_NAME" "A"}} {{getInfo "DEST_TAB_ALIAS_WORD"}} S
      where {{include "has row id in" "S" (include "rejected")}}

  - name: Count bad rows
    when: eq (getInfo "CT_ERR_TYPE") "S"
    counter: reject
    sql: |
      select count(distinct ODI_ROW_ID) from (
        {{include "rejected"}}
      ) E

  - name: Summarize errors
    if_rows: reject
    sql: |
      insert into {{getTable "L" "CHECK_NAME" "W"}} (
        SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE, ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
      )
      select {{sqlLiteral (getTargetTable "SCHEMA")}}, {{sqlLiteral (getTargetTable "TABLE_NAME")}}, {{sqlLiteral (getTable "L" "TARG_NAME" "A")}},
        ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE, count(*)
      from {{getTable "L" "ERR_NAME" "W"}}
      where ODI_SESS_NO = :KM_ATTEMPT_ID and {{include "errors of this mapping"}}
      group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE

  # A recycled row may exist nowhere but in the error table, so it leaves that
  # table only for a newer copy, or in the transaction that loads it.
  - name: Delete superseded errors
    when: getPlan "RECYCLES"
    if_rows: reject
    sql: |
      delete from {{getTable "L" "ERR_NAME" "W"}}
      where {{include "errors of this mapping"}} and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and ({{getColList "" "[COL_NAME]" ", " "" "UK"}}) in (
          select {{getColList "" "[COL_NAME]" ", " "" "UK"}} from {{getTable "L" "ERR_NAME" "W"}}
          where ODI_SESS_NO = :KM_ATTEMPT_ID
        )

  - name: Delete recycled errors
    phase: apply
    when: getPlan "RECYCLES"
    sql: |
      delete from {{getTable "L" "ERR_NAME" "W"}}
      where {{include "errors of this mapping"}} and ODI_SESS_NO <> :KM_ATTEMPT_ID
