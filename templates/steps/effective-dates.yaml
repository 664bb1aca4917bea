kind: steps
description: For scd2, where the source says from when each version holds. Turns the rows of each key into periods.

# The flow table has every source row of a key that has several, and a single one if it differs from the current version.
steps:
  # A source that keeps its own past brings it again every night. The history has NULL in a column that was added later.
  - name: Leave out past versions
    before: Flow control
    when: include "has dated history"
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'I' and S.KM_REASON is null
        and exists (
          select 1 from ({{include "past rows"}}) P, {{target}} T
          where {{sameKey "P" "S"}} and {{columns "DATED" "P"}} = {{columns "DATED" "S"}}
            and {{sameKey "T" "P"}} and {{columns "DATED" "T"}} = P.KM_HOLDER
            and {{include "ends later"}}
            {{getColList "and " "(T.[COL_NAME] is null or T.[COL_NAME] = S.[COL_NAME])" "\nand " "" "CMP and SCD_INS and not OPAQUE"}}
        )

  # As where the history began with the run's time.
  - name: Leave out the current version
    before: Flow control
    when: include "has dated history"
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'I' and S.KM_REASON is null
        and ({{columns "UK" "S"}}, {{columns "DATED" "S"}}) in (select {{key}}, max({{columns "DATED"}}) from {{flow}} group by {{key}})
        and exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") (include "live" "T") (include "starts later") (include "same values" "CMP" "S")}}
        )

  # The CKM rejects such rows. This is for one that does not.
  - name: Check the order of versions
    before: Flag rows for update
    when: include "has dated history"
    refuse: a version is older than the latest one that the target has
    sql: |
      select {{readable "UK or DATED" "S"}} from {{flow}} S
      where S.IND_UPDATE = 'I' and {{include "is too old"}}

  - name: Flag rows that add no version
    before: Flag rows for update
    when: hasColumns "DATED"
    sql: |
      {{if not (option "FLOW_CONTROL")}}{{fail "effective dates need FLOW_CONTROL"}}{{end}}
      {{if not (hasColumns "SCD_END")}}{{fail "effective dates need a column with scd: end"}}{{end}}
      update {{flow}} {{as}} S
      set IND_UPDATE = 'R'
      where S.IND_UPDATE = 'I'
        and exists (
          select 1
          from (
            select F.*, lead({{columns "DATED"}}) {{include "in order"}} as KM_NEXT
            from {{flow}} F
            where IND_UPDATE = 'I' and ({{key}}) in ({{include "keys with several rows"}})
          ) T
          {{where (sameKey "T" "S") (print "T.KM_NEXT = " (columns "DATED" "S")) (include "same tracked values")}}
        )

  # A version begins with its first row, has the overwritten values of its last, and ends where the next begins.
  - name: Insert periods
    before: Flag rows for update
    when: hasColumns "DATED"
    sql: |
      {{$start := columns "DATED"}}{{$others := columns "STAGED and not DATED"}}
      insert into {{flow}} (
        {{$others}}, {{$start}}, KM_END, KM_FOLLOWS, IND_UPDATE
      )
      select {{$others}}, KM_START, KM_NEXT, case when KM_START > KM_EARLIEST then 'Y' end, 'P'
      from (
        select {{$others}},
          min({{$start}}) {{include "in order"}} as KM_EARLIEST,
          max(case when IND_UPDATE = 'I' then {{$start}} end) {{include "in order"}} as KM_START,
          lead({{$start}}) {{include "in order"}} as KM_NEXT,
          lead(IND_UPDATE) {{include "in order"}} as KM_NEXT_FLAG
        from {{flow}}
        where IND_UPDATE in ('I', 'R') and ({{key}}) in ({{include "keys with several rows"}})
      ) V
      where KM_NEXT_FLAG is null or KM_NEXT_FLAG = 'I'

  - name: Delete the rows of periods
    before: Flag rows for update
    when: hasColumns "DATED"
    if_rows: Insert periods
    sql: |
      delete from {{flow}}
      where IND_UPDATE in ('I', 'R') and {{include "flagged" "P"}}

  - name: Flag periods for insert
    before: Flag rows for update
    when: hasColumns "DATED"
    if_rows: Insert periods
    sql: update {{flow}} set IND_UPDATE = 'I' where IND_UPDATE = 'P'

  - name: Analyze periods
    after: Flag rows for update
    when: include "has dated history"
    if_rows: Flag rows for update
    sql: '{{include "analyze" "INT_NAME" "IND_UPDATE"}}'

  - name: Leave out unchanged versions
    after: Flag rows for update
    when: include "has dated history"
    if_rows: Flag rows for update
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'U'
        and exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") (include "live" "T") (include "same values" "CMP" "S")}}
        )

  - name: Put off closing
    after: Flag rows for update
    when: and (include "has dated history") (option "CLOSE_MISSING")
    warn: a key that has left the source stays current until its last version has begun, or its period would be empty or reversed
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'D'
        and exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") (include "live" "T") (include "starts now or later")}}
        )

  # A key that was closed and is back with an earlier date has not been away, by the source's account.
  - name: Reopen versions
    before: Update existing rows
    when: include "has dated history"
    touches: I
    counter: none
    sql: '{{include "reopen"}}'

fragments:
  analyze flow: |
    {{$notes := ternary "KM_REASON, KM_FOLLOWS, " "" (hasColumns "DATED")}}
    {{include "analyze" "INT_NAME" (getColList "" "[COL_NAME]" ", " (print ", " $notes "IND_UPDATE") "UK or CONSTRAINED or DATED")}}
  has dated history: '{{if and (hasColumns "DATED") (hasColumns "SCD_END") (not (getPlan "FULL_RELOAD"))}}yes{{end}}'
  flows at once: |
    {{if hasColumns "DATED"}}({{key "C0"}}) in (select {{key "C0"}} from {{source}} group by {{key "C0"}} having count(*) = 1){{end}}
  in order: over (partition by {{key}} order by {{columns "DATED"}})
  keys with several rows: select {{key}} from {{flow}} group by {{key}} having count(*) > 1

  # About target row T and flow row S.
  starts later: '({{columns "DATED" "T"}} > {{columns "DATED" "S"}})'
  ends later: '{{getTargetColList "T.[COL_NAME]" "" "SCD_END"}} > {{columns "DATED" "S"}}'
  is closed: 'case when {{include "live" "T"}} then 0 else 1 end = 1'
  is too old: |
    {{if and (hasColumns "DATED") (not (getPlan "FULL_RELOAD"))}}
      exists (
        select 1 from (
          select {{key}}, max({{columns "DATED"}}) as {{columns "DATED"}} from {{target}}
          where ({{key}}) in (select {{key}} from {{flow}})
          group by {{key}}
        ) T
        where {{sameKey "T" "S"}} and {{include "starts later"}}
      )
    {{end}}
  is latest: '{{if hasColumns "DATED"}}S.KM_END is null{{end}}'
  # A row with the date of the current version corrects that, since a period is never empty.
  amends the version: |
    S.KM_FOLLOWS is null and (({{include "live" "T"}}) or {{include "ends later"}})
    {{with include "same tracked values"}}and ({{columns "DATED" "T"}} = {{columns "DATED" "S"}} or {{.}}){{end}}

  # The rows that come before both the last row and the last version of their key, each with the start of the version
  # that holds it. It sorts, since a join would take the square of a key's rows.
  past rows: |
    {{$start := columns "DATED"}}
    select {{key}}, {{$start}}, KM_HOLDER
    from (
      select {{key}}, {{$start}}, KM_BEGINS,
        max(KM_BEGINS) {{include "in order"}} as KM_HOLDER,
        max(KM_BEGINS) over (partition by {{key}}) as KM_LAST_VERSION,
        max(case when KM_BEGINS is null then {{$start}} end) over (partition by {{key}}) as KM_LAST_ROW
      from (
        select {{key}}, {{$start}}, {{$start}} as KM_BEGINS from {{target}}
        where ({{key}}) in ({{include "keys with several rows"}})
        union all
        select {{key}}, {{$start}}, null from {{flow}}
        where ({{key}}) in ({{include "keys with several rows"}})
      ) A
    ) B
    where KM_BEGINS is null and {{$start}} < KM_LAST_VERSION and {{$start}} < KM_LAST_ROW

  reopen: |
    {{$end := columns "SCD_END"}}
    {{$set := print $end " = " (sqlValue $end (option "OPEN_END"))}}
    {{with columns "SCD_FLAG"}}{{$set = print $set ", " . " = " (sqlValue . "1")}}{{end}}
    {{include "update by first start" $set "'I', 'U'" (allOf (include "is closed") (include "ends later"))}}
  close at the next start: |
    {{include "update by first start" (include "closing" (columns "DATED" "S")) "'I'" (include "live" "T")}}

  # These take the assignments, a list of flags, and a condition. S has the first start of each key among those rows.
  first starts: |
    select {{key}}, min({{columns "DATED"}}) as {{columns "DATED"}} from {{flow}} where IND_UPDATE in ({{index . 1}}) group by {{key}}
  update by first start:
    default: |
      update {{target}} as T
      set {{index . 0}}
      from ({{include "first starts" .}}) S
      {{where (sameKey "T" "S") (index . 2)}}
    oracle: |
      {{if include "cannot merge"}}
        {{include "update by key" (index . 0) (print "(" (include "first starts" .) ")") ""}}
        where exists (select 1 from ({{include "first starts" .}}) S {{where (sameKey "T" "S") (index . 2)}})
      {{else}}
        merge into {{target}} T
        using ({{include "first starts" .}}) S
        on ({{sameKey "T" "S"}})
        when matched then update
        set {{index . 0}}
        {{where (index . 2)}}
      {{end}}

  # An old row that a watermark reads again must not come without the later ones of its key.
  to try again: |
    {{include "watermark is" (list . ">=" ":KM_RETRY_FIRST")}}
    {{- if not (hasColumns "DATED")}} and {{include "watermark is" (list . "<=" ":KM_RETRY_LAST")}}{{end}}
