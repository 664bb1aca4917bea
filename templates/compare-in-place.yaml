extends: sql-to-sql
description: On one server, has the database find what differs, and stages only that.
accepts: direct
declares: {compares: true}
# One statement sees the source at one moment. It also brings a row that tallies the source, since the others no longer do.
steps:
  - name: Load all rows
    before: Load data
    when: not (getPlan "CHANGES_ONLY")
    source_sql: '{{if getPlan "THROUGH_KM"}}{{include "source query"}}{{end}}'
    sql: '{{include "load all rows"}}'
  - replace: Load data
    when: getPlan "CHANGES_ONLY"
    counter: none
    source_sql: '{{if getPlan "THROUGH_KM"}}{{include "differences"}}{{end}}'
    sql: |
      insert {{if not (getPlan "THROUGH_KM")}}{{include "bulk hint"}}{{end}} into {{work}} (
        KM_VANISHED, KM_TALLY, {{columns ""}}
      {{- if getPlan "THROUGH_KM"}}, KM_REASON, KM_VALUE
        ) values (
          :KM_VANISHED, :KM_TALLY, {{each ":[ALIAS]" ""}}, :KM_REASON, :KM_VALUE
        )
      {{else}}
        )
        {{include "differences"}}
      {{end}}
  - name: Read the tally
    before: Index work table
    when: getPlan "CHANGES_ONLY"
    if_rows: Load data
    counter: read
    sql: select KM_TALLY from {{work}} where KM_TALLY is not null
  - name: Delete the tally
    before: Index work table
    when: getPlan "CHANGES_ONLY"
    if_rows: Load data
    sql: delete from {{work}} where KM_TALLY is not null
fragments:
  notes: |
    KM_VANISHED {{getDataType "DEST_VARCHAR" 1}},
    KM_TALLY {{getDataType "DEST_NUMERIC" 19}},
    {{if or (getPlan "THROUGH_KM") getCopiedMisfits}}{{include "misfit column definitions"}},{{end}}
  differences: |
    {{$rows := include "comparable" (include "source query")}}
    {{if not (getPlan "ONE_TABLE")}}with KM_ROWS as {{$rows}}{{$rows = "KM_ROWS"}}{{end}}
    {{$narrowed := and (getPlan "NARROWED") (getPlan "WANTS_VANISHED")}}
    {{$all := $rows}}{{if $narrowed}}{{$all = include "comparable" (getSourceRows "all")}}{{end}}
    select {{include "join hint"}} null as KM_VANISHED, {{include "no number"}} as KM_TALLY, {{each "C0.[COL_NAME] as [ALIAS]" ""}}
    from {{$rows}} C0
    where not {{include "has equal row"}}
    {{if not (getPlan "SOURCE_KEY")}}
      union all
      select null, null, {{columns "" "C0"}}
      from (select {{key}} from {{$rows}} C0 group by {{key}} having count(*) > 1) R, {{$rows}} C0
      where {{sameKey "C0" "R"}}
        and {{include "has equal row"}}
    {{end}}
    {{if $narrowed}}
      union all
      select null, null, {{columns "" "C0"}}
      from {{include "comparable" (getSourceRows "unchanged")}} C0
      where not exists (
        select 1 from {{target}} T
        {{where (sameKey "T" "C0") (include "live" "T")}}
      )
    {{end}}
    {{if getPlan "WANTS_VANISHED"}}
      union all
      select 'Y', null, {{include "key and nulls"}}
      from (select {{key}} from {{target}} T {{where keyIsSet scope (include "live" "T")}}) T
      left join {{$all}} C0 on {{sameKey "T" "C0"}}
      where {{getColList "C0.[COL_NAME] is null" " and " "UK"}}
    {{end}}
    union all
    select 'N', count(*), {{each "null" ""}}
    from {{$all}} C0
  # A row with no key has none.
  has equal row: |
    exists (
      select 1 from {{target}} T
      {{where (sameKey "T" "C0") scope (include "live" "T") (include "same values" "CMP" "C0") (include "was not rejected")}}
    )
  # An error leaves when its row is staged again, even if that row is now as the target has it.
  was not rejected: |
    {{if getPlan "KEEPS_REJECTS"}}
      not exists (select 1 from {{errors}} E where {{sameKey "E" "T"}} and {{include "errors of this mapping"}})
    {{end}}
  # Statistics take a slice that is newer than they are for one row, and a nested loop then takes the square of its rows.
  # It is safe where it can only look each row up by the target's key, and quickest where a filter leaves few of those.
  join hint:
    default: ""
    postgres: '{{if or (getPlan "WANTS_VANISHED") (getPlan "SCOPED") (not (getPlan "TARGET_KEY"))}}/*+ km_no_nested_loops */{{end}}'
  key and nulls: |
    {{$key := splitList "\x00" (getColList "[COL_NAME]" "\x00" "UK")}}
    {{range $i, $name := splitList "\x00" (getColList "[COL_NAME]" "\x00" "")}}{{if $i}}, {{end}}{{if has $name $key}}T.{{$name}}{{else}}null{{end}}{{end}}
  no number: cast(null as {{getDataType "DEST_NUMERIC" 19}})
  # Takes a query. Its text then compares as that of a work table does, whatever the collations of the source.
  comparable:
    default: |
      (
        {{.}}
      )
    postgres: |
      (
        select {{join ", " (compact (list (columns "not TEXT") (each `[COL_NAME] collate "default" as [COL_NAME]` "TEXT")))}}
        from (
          {{.}}
        ) C0
      )
