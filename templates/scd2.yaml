extends: sync
description: Keeps history. A change closes the current version of a row and adds a new one.
accepts: [changes, direct]
behaviour: history

options:
  CLOSE_MISSING: {default: false, help: Close the current version of a key that left the source.}
  OPEN_END: {default: "", help: "The end of a current version, such as 9999-12-31, or empty for NULL."}
  FIRST_START: {default: "", help: "Where the first version of each key begins, such as 1900-01-01."}

# A new version starts now or at the source's date. It has an open end and is current, unless a later one comes with it.
fills:
  - scd: start
    from_source: true
    insert: '{{if option "FIRST_START"}}coalesce(S.KM_START, {{each "[RUN_TIME]" "SCD_START"}}){{else}}:KM_RUN_TIME{{end}}'
  - scd: end
    insert: |
      {{$open := sqlValue . (option "OPEN_END")}}
      {{if hasColumns "DATED"}}coalesce(S.KM_END, {{$open}}){{else}}{{$open}}{{end}}
  - scd: current
    insert: |
      {{if hasColumns "DATED"}}case when S.KM_END is null then {{sqlValue . "1"}} else {{sqlValue . "0"}} end{{else}}{{sqlValue . "1"}}{{end}}

# The inherited steps flag a row U where only overwrite columns changed, and update it in place.
# Any other change stays an I row: its old version is closed here, and it is inserted as the new one.
steps:
  - replace: Insert deleted rows
    when: and (option "CLOSE_MISSING") (not (getPlan "FULL_RELOAD"))

  - replace: Fill empty target
    when: and (option "INSERT") (not (option "FIRST_START")) (not (hasColumns "DATED"))

  - use: effective-dates

  - name: Begin first versions early
    after: Flag rows for update
    when: option "FIRST_START"
    sql: |
      {{if not (hasColumns "SCD_START")}}{{fail "FIRST_START needs a column with scd: start"}}{{end}}
      {{$first := sqlValue (columns "SCD_START") (option "FIRST_START")}}
      update {{flow}} {{as}} S
      set {{default "KM_START" (columns "DATED")}} = {{$first}}
      where S.IND_UPDATE = 'I'
        {{with columns "DATED" "S"}}and S.KM_FOLLOWS is null and {{.}} > {{$first}}{{end}}
        {{if not (getPlan "FULL_RELOAD")}}and not exists (select 1 from {{target}} T where {{sameKey "T" "S"}}){{end}}

  - name: Check the clock
    order: last
    when: and (hasColumns "SCD_START and not DATED") (not (getPlan "FULL_RELOAD"))
    refuse: the run's time is not after the start of the latest version, so its period would be empty or reversed
    sql: |
      select {{readable "UK or SCD_START" "T"}}
      from {{target}} T
      where ({{include "starts now or later"}} {{- if hasColumns "SCD_END"}} or {{include "was closed later"}}{{end}})
        and {{include "flagged" "I" "D"}}

  - replace: Synchronize deletions
    when: and (option "CLOSE_MISSING") (not (getPlan "FULL_RELOAD"))
    counter: delete
    touches: D
    sql: '{{include "close versions" "D"}}'

  - name: Close old versions
    before: Insert new rows
    when: and (option "INSERT") (not (getPlan "FULL_RELOAD"))
    touches: I
    sql: '{{if hasColumns "DATED"}}{{include "close at the next start"}}{{else}}{{include "close versions" "I"}}{{end}}'

fragments:
  flow notes: |
    {{if hasColumns "DATED"}}KM_FOLLOWS {{getDataType "DEST_VARCHAR" 1}}, KM_END {{each "[DEST_WRI_DT]" "DATED"}},
    {{else if option "FIRST_START"}}KM_START {{each "[DEST_WRI_DT]" "SCD_START"}},{{end}}

  # Takes the flag of the rows whose current versions end now.
  close versions: |
    update {{target}} {{as}} T
    set {{include "closing"}}
    {{where (include "live" "T") (include "flagged" .) scope}}
  # May take the time.
  closing: |
    {{$time := default ":KM_RUN_TIME" .}}
    {{with columns "SCD_END"}}{{.}} = {{$time}}{{end}}
    {{- if and (hasColumns "SCD_END") (hasColumns "SCD_FLAG")}}, {{end}}
    {{- with columns "SCD_FLAG"}}{{.}} = {{sqlValue . "0"}}{{end}}

  # Only the current version of a key stands for its source row. Takes the row's alias.
  live: |
    {{$current := getTargetColList "[COL_NAME]" "" "SCD_FLAG"}}
    {{$end := getTargetColList "[COL_NAME]" "" "SCD_END"}}
    {{if $current}}
      {{.}}.{{$current}} = {{sqlValue $current "1"}}
    {{else if not $end}}
      {{fail "scd2 needs a column with scd: end or scd: current"}}
    {{else if option "OPEN_END"}}
      {{.}}.{{$end}} is null or {{.}}.{{$end}} = {{sqlValue $end (option "OPEN_END")}}
    {{else}}
      {{.}}.{{$end}} is null
    {{end}}
  matches: '{{include "live" .}}'
  same version: |
    {{if hasColumns "DATED"}}{{include "amends the version"}}{{else}}{{allOf (include "live" "T") (include "same tracked values")}}{{end}}
  # No column that adds a version has changed.
  same tracked values: '{{include "same values" "CMP and SCD_INS" "S"}}'

  starts now or later: '{{each "T.[COL_NAME] >= [RUN_TIME]" "SCD_START"}}'
  was closed later: 'not ({{include "live" "T"}}) and {{each "T.[COL_NAME] > [RUN_TIME]" "SCD_END"}}'

  # For `km plan`: closing an old version counts as an update.
  preview counts: |
    select IND_UPDATE, count(*) from {{flow}} group by IND_UPDATE
    union all
    select 'U', count(*) from {{target}} T
    {{where (include "live" "T") (include "flagged" "I")}}
