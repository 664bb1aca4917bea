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

# Each check copies the rows S that break a rule to the error table. At the end they leave the flow table.
steps:
  - use: error-tables

  - name: Reject values that do not fit
    when: getPlan "MISFITS"
    sql: |
      {{include "insert errors" "'TYPE'" "'DT'" "S.KM_REASON"}}
      where S.KM_REASON is not null

  # One pass covers many columns: each row is joined to the list N of their names.
  - name: Reject missing values
    for_each: not-null-list
    when: option "CHECK_NOT_NULL"
    sql: |
      {{include "insert errors" "N.column1" "'NN'" "N.column1 || ' is NULL'"}},
        {{include "list of names"}} N
      {{where (include "named column is null") (include "every value fits") getFilter (include "column is written")}}

  - name: Reject failed conditions
    for_each: condition
    when: option (print "CHECK_" (getRule "KIND"))
    sql: |
      {{include "reject"}}
      where not ({{getRule "COND_SQL"}})
        {{getFilter}}

  - name: Reject old versions
    when: and (not (getPlan "STATIC")) (include "is too old")
    sql: |
      {{include "insert errors" "'VERSION'" "'CK'" "'the version is older than the latest one that the target has'"}}
      {{where (include "is too old") getFilter}}

  - name: Reject repeated keys
    for_each: key
    when: option (print "CHECK_" (getRule "KIND"))
    sql: |
      {{$columns := getRuleColList "[COL_NAME]" ", "}}
      {{include "reject"}}
      where ({{$columns}}) in (
          select {{$columns}} from {{checked}} S
          {{where getFilter (include "is no old version")}}
          group by {{$columns}}
          having count(*) > 1
        )
        {{getFilter}} {{with include "is no old version"}}and {{.}}{{end}}

  # Rejecting one row can leave a value in place that another was to take over,
  # or take the parent from another, so the next two steps repeat.
  - name: Reject keys that the target keeps
    for_each: key
    when: and (option (print "CHECK_" (getRule "KIND"))) (getRule "MAY_COLLIDE")
    repeat: true
    sql: |
      {{include "reject"}}
      {{where (include "not yet rejected" "S") getFilter}}
        and exists (
          select 1 from {{target}} T
          {{where (getRuleColList "T.[COL_NAME] = S.[COL_NAME]" " and ") (include "target row keeps the value")}}
        )

  - name: Index references to the table itself
    for_each: foreign-key
    when: and (option "CHECK_FOREIGN_KEY") (include "refers to itself")
    sql: '{{include "index references"}}'

  - name: Reject orphans
    for_each: foreign-key
    when: option "CHECK_FOREIGN_KEY"
    repeat: true
    sql: |
      {{include "reject"}}
      {{where (getRuleColList "S.[COL_NAME] is not null" " and ") getFilter}}
        and {{include "row id" "S"}} not in (
          {{include "rejected"}} and ODI_CONS_NAME = '{{getRule "NAME"}}'
        )
      {{if not (getRule "PARENT_RELOADS")}}
        and not {{include "parent stays"}}
      {{end}}
      {{range getParentFlows}}
        and not {{include "parent arrives" .}}
      {{end}}

  - name: Remove rejected rows
    when: not (getPlan "STATIC")
    sql: |
      delete from {{checked}} {{as}} S
      where {{include "has row id in" "S" (include "rejected")}}

  - name: Count bad rows
    when: getPlan "STATIC"
    counter: reject
    sql: |
      select count(distinct ODI_ROW_ID) from (
        {{include "rejected"}}
      ) E

  - use: error-summary

fragments:
  # Starts the copy of the rows S that break the current rule.
  reject: |
    {{$name := print "'" (getRule "NAME") "'"}}
    {{$type := print "'" (getRule "TYPE") "'"}}
    {{$message := print "'" (getRule "MESS") "'"}}
    {{include "insert errors" $name $type $message}}
  # The same for any rule. Takes its name, type and message, each as SQL.
  insert errors: |
    insert into {{errors}} (
      ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
      ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
      {{columns "MAP"}}{{include "misfit columns"}}
    )
    select {{include "unique id"}}, :KM_ATTEMPT_ID, {{include "row id" "S"}}, '{{getInfo "CT_ERR_TYPE"}}', :KM_RUN_TIME, '{{getInfo "CT_ORIGIN"}}',
      {{join ", " .}},
      {{each "[CHECKED_VALUE]" "MAP"}}{{include "misfit columns"}}
    from {{checked}} S

  # The ids of the rows that this attempt has rejected so far.
  rejected: |
    select ODI_ROW_ID from {{errors}}
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = '{{getInfo "CT_ERR_TYPE"}}'
  not yet rejected: |
    {{include "row id" .}} not in (
      {{include "rejected"}}
    )

  named column is null: '({{getRuleColList "N.column1 = [COL_LITERAL] and S.[COL_NAME] [IS_NULL]" "\nor "}})'
  # A value that did not fit travels as NULL, and has been rejected as such.
  every value fits: '{{if getPlan "MISFITS"}}S.KM_REASON is null{{end}}'
  # A NULL does no harm in a column that this row's insert or update leaves out.
  column is written: |
    {{if eq (getRule "ROWS") "NEW"}}not {{include "key is in the target"}}{{end}}
    {{if eq (getRule "ROWS") "EXISTING"}}{{include "key is in the target"}}{{end}}
  key is in the target: |
    exists (
      select 1 from {{target}} T
      where {{sameKey "T" "S"}}
    )

  # In a target with history, a key repeats only among the rows that a source row would change.
  is no old version: '{{if getPlan "STATIC"}}{{include "matches" "S"}}{{end}}'

  # The target row T still has the unique value when S is written.
  target row keeps the value: |
    {{if getPlan "FULL_RELOAD"}}
      {{include "outside scope"}}
    {{else if not (getPlan "UPDATES")}}
      {{/* Every row stays as it is. */}}
    {{else if getRule "MAY_BE_FREED"}}
      {{/* No good flow row P changes it or deletes it first. */}}
      not exists (
        select 1 from {{checked}} P
        {{where (sameKey "P" "T") (ternary "" getFilter (getPlan "DELETES_FREE")) (include "not yet rejected" "P")}}
      )
    {{else}}
      not ({{sameKey "T" "S"}})
      {{if getPlan "DELETES_FREE"}}and not ({{include "flagged" "D"}}){{end}}
    {{end}}

  # The parent P is in its table, and this transaction does not delete it.
  parent stays: |
    exists (
      select 1 from {{getTable "FK_PK_TABLE_NAME"}} P
      where {{include "refers to"}}
      {{range getParentFlows}}{{if .Deletes}}
        and not exists (
          select 1 from {{.Table}} D
          where D.IND_UPDATE = 'D' and {{getRuleColList "D.[PK_COL_NAME] = P.[PK_COL_NAME]" " and "}}
        )
      {{end}}{{end}}
    )
  # It comes in the same transaction. Takes one of getParentFlows.
  parent arrives: |
    exists (
      select 1 from {{.Table}} P
      where {{include "refers to"}} and P.IND_UPDATE <> 'D'
      {{if .Own}}
        and {{include "row id" "P"}} not in (
          {{include "rejected and their descendants"}}
        )
      {{end}}
    )

  refers to itself: '{{range getParentFlows}}{{if .Own}}yes{{end}}{{end}}'
  # Flow row S has no parent but the flow row that it refers to.
  needs its flow parent: |
    S.IND_UPDATE <> 'D'
    {{if not (getRule "PARENT_RELOADS")}}and not {{include "parent stays"}}{{end}}
    {{range getParentFlows}}{{if not .Own}}and not {{include "parent arrives" .}}{{end}}{{end}}
  # Following a chain in one query spares a round of the step for each link.
  rejected and their descendants:
    default: '{{include "rejected"}}'
    sqlite: |
      with recursive LOST (ID) as (
        {{include "rejected"}}
        union
        select S._rowid_
        from LOST cross join {{checked}} P cross join {{checked}} S
        where P._rowid_ = LOST.ID and {{include "refers to"}}
          and {{include "needs its flow parent"}}
      )
      select ID from LOST
    # The links are joined once, into a map, since the planner would scan the table for each.
    # It hashes a NOT IN only where it expects few rows, as it does of an array.
    postgres: |
      select unnest(array(
        with recursive LOST (ID) as (
          {{include "rejected"}}
          union
          select jsonb_array_elements_text((
            select jsonb_object_agg(ID, CHILDREN) from (
              select P.ctid::text as ID, jsonb_agg(S.ctid::text) as CHILDREN
              from {{checked}} P, {{checked}} S
              where {{include "refers to"}}
                and {{include "needs its flow parent"}}
              group by P.ctid
            ) LINKS
          ) -> LOST.ID)
          from LOST
        )
        select ID from LOST
      ))
  index references:
    default: '{{/* Only SQLite needs one. */}}'
    sqlite: |
      {{$name := getObjectName (print (getInfo "INT_NAME") " " (getRuleColList "[POS]" " "))}}
      create index if not exists {{$name}} on {{checked}} ({{getRuleColList "[COL_NAME]" ", "}})
