extends: sync
description: Keeps the rows that left the source, and stamps every change with a flag and the time.
accepts: [changes, direct]
behaviour: soft-delete

options:
  FLAG_COLUMN: {default: CHANGE_FLAG, help: The target column for the flag.}
  TIME_COLUMN: {default: CHANGED_AT, help: "The target column for the time of the change, or empty for none."}
  INSERTED_FLAG: {default: I, help: "The flag of a new row, or of one that came back."}
  UPDATED_FLAG: {default: U, help: The flag of a changed row.}
  DELETED_FLAG: {default: D, help: The flag of a row that left the source.}

fills:
  - option: FLAG_COLUMN
    type: text
    insert: '{{include "flag" "INSERTED_FLAG"}}'
    update: case when {{include "live" "T"}} then {{include "flag" "UPDATED_FLAG"}} else {{include "flag" "INSERTED_FLAG"}} end
  - option: TIME_COLUMN
    type: time
    insert: ":KM_RUN_TIME"
    update: ":KM_RUN_TIME"

fragments:
  flag: '{{sqlValue (option "FLAG_COLUMN") (option .)}}'
  live: |
    {{$flag := sqlName (option "FLAG_COLUMN")}}
    ({{.}}.{{$flag}} is null or {{.}}.{{$flag}} <> {{include "flag" "DELETED_FLAG"}})
  # Target row T has a time that a change in this run would not come after.
  stamped now or later: |
    {{$time := print "T." (sqlName (option "TIME_COLUMN")) " >= "}}
    {{range splitList "\x00" (getColList "T.[COL_NAME] >= [RUN_TIME]" "\x00" "TRG")}}{{if hasPrefix $time .}}{{.}}{{end}}{{end}}

steps:
  # A reader keeps the highest time that it has seen in the whole table, so no scope applies.
  - name: Check the clock
    order: last
    when: option "TIME_COLUMN"
    refuse: >-
      the run's time, as the target stores it, is not after its latest change, so a reader of the changes would miss these;
      run again later, or give the column a finer type that has a time zone
    sql: |
      {{$time := sqlName (option "TIME_COLUMN")}}
      select {{sqlRead (option "TIME_COLUMN") (print "max(T." $time ")")}} as {{$time}}
      from {{target}} T
      where exists (select 1 from {{flow}}) and {{include "stamped now or later"}}
      having count(*) > 0

  - replace: Synchronize deletions
    counter: delete
    touches: D
    sql: |
      {{if has (option "DELETED_FLAG") (list (option "INSERTED_FLAG") (option "UPDATED_FLAG"))}}
        {{fail "DELETED_FLAG has to differ from the other two flags"}}
      {{end}}
      update {{target}}
      set {{sqlName (option "FLAG_COLUMN")}} = {{include "flag" "DELETED_FLAG"}}
        {{- with option "TIME_COLUMN"}}, {{sqlName .}} = :KM_RUN_TIME{{end}}
      {{where (include "flagged" "D") scope}}
