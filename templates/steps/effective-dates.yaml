kind: steps
description: For scd2, where the source says from when each version holds. Turns the rows of each key into periods.

# The flow table has every source row of a key that has several, and a single one if it differs from the current version.
steps:
  # A key that was closed and is back begins where it ended, since periods never overlap.
  - name: Resume closed keys
    before: Flow control
    when: include "has dated history"
    sql: |
      update {{flow}} {{as}} S
      set {{columns "DATED"}} = (select max({{columns "SCD_END" "T"}}) from {{target}} T where {{sameKey "T" "S"}})
      where S.IND_UPDATE = 'I' and S.KM_REASON is null
        and not exists (select 1 from {{target}} T {{where (sameKey "T" "S") (include "live" "T")}})
        and exists (select 1 from {{target}} T where {{sameKey "T" "S"}} and {{include "ends later"}})
        and not {{include "has later row"}}

  - name: Leave out the current version
    before: Flow control
    when: include "has dated history"
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'I' and S.KM_REASON is null
        and exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") (include "live" "T") (include "starts later") (include "same values" "CMP" "S")}}
        )
        and not {{include "has later row"}}

  # A source that keeps its own past brings it again every night.
  - name: Leave out past versions
    before: Flow control
    when: include "has dated history"
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'I' and S.KM_REASON is null
        and exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") (include "is closed") (include "ends later") (include "same tracked values")}}
            and not {{include "starts later"}}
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

fragments:
  has dated history: '{{if and (hasColumns "DATED") (hasColumns "SCD_END") (not (getPlan "FULL_RELOAD"))}}yes{{end}}'
  in order: over (partition by {{key}} order by {{columns "DATED"}})
  keys with several rows: select {{key}} from {{flow}} group by {{key}} having count(*) > 1

  # About target row T and flow row S.
  starts later: '({{columns "DATED" "T"}} > {{columns "DATED" "S"}})'
  ends later: '{{getTargetColList "T.[COL_NAME]" "" "SCD_END"}} > {{columns "DATED" "S"}}'
  is closed: 'case when {{include "live" "T"}} then 0 else 1 end = 1'
  has later row: |
    exists (select 1 from {{flow}} T where {{sameKey "T" "S"}} and {{include "starts later"}})
  is too old: |
    {{if and (hasColumns "DATED") (not (getPlan "FULL_RELOAD"))}}
      exists (
        select 1 from {{target}} T
        where {{sameKey "T" "S"}}
          and ({{include "starts later"}} or {{include "is closed"}} and {{include "ends later"}})
      )
    {{end}}
  is latest: '{{if hasColumns "DATED"}}S.KM_END is null{{end}}'
  # A row with the date of the current version corrects that, since a period is never empty.
  amends the version: |
    S.KM_FOLLOWS is null
    {{with include "same tracked values"}}and ({{columns "DATED" "T"}} = {{columns "DATED" "S"}} or {{.}}){{end}}

  next starts: |
    select {{key}}, min({{columns "DATED"}}) as KM_NEXT from {{flow}} where IND_UPDATE = 'I' group by {{key}}
  close at the next start:
    default: |
      update {{target}} as T
      set {{include "closing" "S.KM_NEXT"}}
      from ({{include "next starts"}}) S
      {{where (sameKey "T" "S") (include "live" "T")}}
    oracle: |
      {{if include "cannot merge"}}
        {{include "update by key" (include "closing" "S.KM_NEXT") (print "(" (include "next starts") ")") ""}}
        {{where (include "flagged" "I") (include "live" "T")}}
      {{else}}
        merge into {{target}} T
        using ({{include "next starts"}}) S
        on ({{sameKey "T" "S"}})
        when matched then update
        set {{include "closing" "S.KM_NEXT"}}
        {{where (include "live" "T")}}
      {{end}}

  # An old row that a watermark reads again must not come without the later ones of its key.
  to try again: |
    {{include "watermark is" (list . ">=" ":KM_RETRY_FIRST")}}
    {{- if not (hasColumns "DATED")}} and {{include "watermark is" (list . "<=" ":KM_RETRY_LAST")}}{{end}}
