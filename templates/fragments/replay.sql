{{/* What km runs to learn what the database has done, or why it will not. A dialect's file wins over these. */}}

{{define "count flags"}}select IND_UPDATE, count(*) from {{flow}} group by IND_UPDATE{{end}}

{{/* Take a flag. */}}
{{define "keys astray"}}
select count(*) from {{flow}} S
where S.IND_UPDATE = '{{.}}' and {{if ne . "D"}}not {{end}}exists (
  select 1 from {{target}} T
  {{if eq . "D"}}{{where (sameKey "T" "S") (include "live" "T") scope}}{{else}}{{where (sameKey "T" "S") (include "matches" "T")}}{{end}}
)
{{end}}

{{define "differing rows"}}
{{$written := print "CMP and not CIRCULAR and " (ternary "INS" "UPD" (eq . "I"))}}
{{$shown := print $written " and SHOWN"}}
{{if hasColumns $shown}}
select {{each "[TARGET_VALUE] as KM_IS_[POS]" $shown}},
  {{each "[FLOW_VALUE] as KM_WAS_[POS]" $shown}}
from {{flow}} S, {{target}} T
{{where (print "S.IND_UPDATE = '" . "'") (sameKey "T" "S") (include "matches" "T") (include "is latest")}}
  and not ({{include "same values" $written "S"}})
{{end}}
{{end}}

{{/* Take the table that holds the flow table's rows while they are tried in parts. */}}
{{define "flow in parts"}}
select S.*, {{if hasColumns "UK"}}dense_rank() over (order by {{key "S"}}){{else}}{{include "row number"}}{{end}} as KM_PART
from {{flow}} S
{{end}}
{{define "create held rows"}}{{include "create work table"}} {{.}} as {{include "flow in parts"}} where 1 = 0{{end}}
{{define "index held rows"}}create index {{index . 0}} on {{index . 1}} (KM_PART){{end}}
{{define "hold rows"}}insert into {{.}} {{include "flow in parts"}}{{end}}
{{define "count parts"}}select coalesce(max(KM_PART), 0) from {{.}}{{end}}
{{define "forget parts"}}delete from {{.}} where KM_PART between :KM_FIRST and :KM_LAST{{end}}
{{define "release parts"}}
insert into {{flow}} (KM_FLOW_COLUMNS)
select KM_FLOW_COLUMNS from {{.}} where KM_PART between :KM_FIRST and :KM_LAST
{{end}}
{{define "no flow"}}select * from {{flow}} where 1 = 0{{end}}
{{define "create empty flow"}}{{include "create work table"}} {{.}} as {{include "no flow"}}{{end}}
{{define "empty flow"}}delete from {{flow}}{{end}}
{{define "clear flow"}}{{include "empty flow"}}{{end}}
{{define "reject refused rows"}}{{include "insert errors" "'DATABASE'" "'DB'" ":KM_REFUSAL"}}{{end}}

{{/* In a circle of foreign keys: sets the columns that were left for later. Takes the flags of the rows. */}}
{{define "link circle"}}
update {{target}} as T
set {{each "[COL_NAME] = S.[COL_NAME]" "CIRCULAR"}}
from {{flow}} S
{{where (print "S.IND_UPDATE in ('" (join "', '" .) "')") (sameKey "T" "S") (include "matches" "T")}}
  and not ({{include "same values" "CIRCULAR" "S"}})
{{end}}

{{/* For a foreign key whose own check is put off until the commit. */}}
{{define "orphans in flow"}}
select {{getRuleColList "[FLOW_VALUE] as [COL_NAME]" ", "}}
from {{flow}} S
{{where "S.IND_UPDATE <> 'D'" (getRuleColList "S.[COL_NAME] is not null" " and ")}}
  and not exists (
    select 1 from {{getTable "FK_PK_TABLE_NAME"}} P
    where {{getRuleColList "P.[PK_COL_NAME] = S.[COL_NAME]" " and "}}
  )
{{end}}

{{/* What a later member of the group reads in place of the target. */}}
{{define "rows that stay"}}
select * from {{target}} T
where not exists (select 1 from {{flow}} D where D.IND_UPDATE = 'D' and {{sameKey "D" "T"}})
{{end}}
