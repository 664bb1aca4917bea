kind: steps
description: >-
  For an IKM that matches rows by key through the flow table. Brings every doubtful row to
  the CKM, and screens the D rows, whichever step has added them.

steps:
  - name: Check target key
    before: Drop old flow table
    when: not (getPlan "FULL_RELOAD")
    unless_enforced: true
    refuse: the key is not unique in the target
    sql: '{{include "repeated target keys"}}'

  # A row can look unchanged and still be bad: its key repeats in the source, or
  # a value did not fit and travels as NULL. All such rows have to reach the CKM.
  - name: Look for doubtful rows
    after: Insert flow into I$ table
    refuse: |
      {{if not (option "FLOW_CONTROL")}}a key is missing or repeated in the source, and FLOW_CONTROL is off{{end}}
    sql: '{{include "doubtful keys" (readable "UK" "C0")}}'

  - name: Withdraw doubtful rows
    after: Insert flow into I$ table
    if_rows: Look for doubtful rows
    sql: |
      delete from {{flow}}
      where ({{key}}) in (
        {{include "doubtful keys"}}
      )

  - name: Insert doubtful rows
    after: Insert flow into I$ table
    if_rows: Look for doubtful rows
    sql: |
      insert into {{flow}} (
        {{columns "STAGED"}}{{include "misfit columns"}}, IND_UPDATE
      )
      select {{columns "STAGED"}}{{include "misfit columns"}}, 'I'
      from (
        select C0.*, count(*) over (partition by {{key "C0"}}) as KM_COPIES
        from {{source}}
      ) S
      where KM_COPIES > 1 or {{keyIsMissing}}
        {{if getPlan "MISFITS"}}or KM_REASON is not null{{end}}

  # These end the prepare phase.
  - name: Analyze flags
    order: last
    sql: '{{include "analyze" "INT_NAME" "IND_UPDATE"}}'

  - name: Check spelling of times
    order: last
    when: and (hasColumns "UK and TIME") (not (getPlan "FULL_RELOAD"))
    refuse: >-
      the target spells a time of its key otherwise than km does (2024-12-31 23:59:59), so the row would be loaded twice;
      update the target's keys to the new spelling, or convert the source's in an expression
    sql: '{{include "respelled keys" (print flow " where IND_UPDATE = ''I''")}}'

  # Where mappings feed one target by scope, a row that has moved is updated by its new owner, or rejected
  # by it, and not deleted by its old one.
  - name: Hand over moved rows
    order: last
    when: getSiblingFlows
    sql: |
      update {{flow}}
      set IND_UPDATE = 'H'
      where IND_UPDATE = 'D'
        and ({{key}}) in (
          {{include "keys of siblings" "'U'"}}
          {{if option "FLOW_CONTROL"}}
            union all
            select {{key}} from {{errors}} where ODI_ERR_TYPE = 'F' and ODI_ORIGIN <> '{{getInfo "CT_ORIGIN"}}'
          {{end}}
        )

  - name: Check scope
    order: last
    when: getPlan "SCOPED"
    refuse: a key of the source belongs to a target row outside the mapping's scope
    sql: |
      select {{readable "UK"}}
      from {{target}} T
      {{where (include "outside scope") (include "matches" "T")}}
        and ({{key}}) in (
          select {{key}}
          from {{flow}}
          where IND_UPDATE <> 'D'
        )
      {{if getSiblingFlows}}
        {{with include "live" "T"}}and {{.}}{{end}}
        and ({{key}}) not in (
          {{include "keys of siblings" "'D', 'H'"}}
        )
      {{end}}

  - name: Spare rows outside the scope
    order: last
    when: getPlan "SCOPED"
    sql: |
      delete from {{flow}} {{as}} S
      where S.IND_UPDATE = 'D'
        and not exists (
          select 1 from {{target}} T
          {{where (sameKey "T" "S") scope}}
        )

  - name: Withhold deletes
    order: last
    if_rows: Look for doubtful rows
    warn: deletes are withheld, because a rejected row has no key and could be any of those rows
    sql: |
      delete from {{flow}}
      where IND_UPDATE = 'D'
        and exists (
          select 1 from {{source}}
          where {{keyIsMissing "C0"}}
        )

  - use: delete-limit

fragments:
  # Takes a list of flags.
  keys of siblings: |
    {{$flags := .}}
    {{range $i, $flow := getSiblingFlows}}
      {{if $i}}union all{{end}}
      select {{key}} from {{$flow}} where IND_UPDATE in ({{$flags}})
    {{end}}
