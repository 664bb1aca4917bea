{{/* Fragments that read the same on every database. A dialect's file, and then a
     module's own fragments, win over these. */}}

{{/* In an LKM: what the source is asked for. Takes a database link, or nothing. */}}
{{define "source query"}}{{include "plain source query" .}}{{end}}
{{define "plain source query"}}
select {{getPop "DISTINCT_ROWS"}} {{each "[EXPRESSION] as [ALIAS]" ""}}{{getCopiedMisfits}}
from {{if .}}{{getRemoteFrom .}}{{else}}{{source}}{{end}}
{{where getFilter}}
{{getGrpBy}}
{{getHaving}}
{{end}}

{{define "copy inside the database"}}
insert {{include "bulk hint"}} into {{work}} (
  {{columns ""}}{{if getCopiedMisfits}}, KM_REASON, KM_VALUE{{end}}
)
{{include "source query" .}}
{{end}}

{{define "misfit column definitions"}}
KM_REASON {{getDataType "DEST_VARCHAR" 250}},
KM_VALUE {{getDataType "DEST_TEXT"}}
{{end}}

{{define "misfit columns"}}{{if getPlan "MISFITS"}}, KM_REASON, KM_VALUE{{end}}{{end}}

{{/* Conditions on the target row whose alias they take. A live row stands for a
     source row; a row that matches is the one that a source row of its key changes. */}}
{{define "live"}}{{end}}
{{define "matches"}}{{end}}

{{/* What else target row T needs for flow row S to update it in place. */}}
{{define "same version"}}{{end}}

{{/* In a history, flow row S comes too late to take its place; or it is the last of its key. */}}
{{define "is too old"}}{{end}}
{{define "is latest"}}{{end}}

{{/* More columns for the flow table, each with a comma behind it. */}}
{{define "flow notes"}}{{end}}

{{/* A scope that is NULL for a row does not include it. */}}
{{define "outside scope"}}case when {{scope}} then 0 else 1 end = 1{{end}}

{{/* The target row's key is in the flow table with one of the given flags. */}}
{{define "flagged"}}
({{key}}) in (
  select {{key}} from {{flow}}
  where IND_UPDATE {{if kindIs "string" .}}= '{{.}}'{{else}}in ('{{join "', '" .}}'){{end}}
)
{{end}}

{{/* Where the work table holds only changes, a key that is not in it may just be unchanged. */}}
{{define "may have vanished"}}
{{if getPlan "CHANGES_ONLY"}}
  ({{key "T"}}) in (
    select {{key}} from {{work}}
    where KM_VANISHED is not null
  )
{{else}}
  {{keyIsSet "T"}}
{{end}}
{{end}}

{{/* The source's keys that repeat or are missing, or whose row has a value that did not fit. May take a select list. */}}
{{define "doubtful keys"}}
select {{default (key "C0") .}}
from {{source}}
{{if and . (getPlan "SOURCE_KEY")}}
where {{keyIsMissing "C0"}} {{if getPlan "MISFITS"}}or KM_REASON is not null{{end}}
{{else}}
group by {{key "C0"}}
having count(*) > 1 or {{keyIsMissing "C0"}}
  {{if getPlan "MISFITS"}}or count(KM_REASON) > 0{{end}}
{{end}}
{{end}}

{{define "repeated target keys"}}
select {{readable "UK"}}
from {{target}} T
{{where keyIsSet (include "matches" "T")}}
group by {{key}}
having count(*) > 1
{{end}}

{{define "analyze flow"}}{{include "analyze" "INT_NAME" (getColList "" "[COL_NAME]" ", " ", IND_UPDATE" "UK or CONSTRAINED")}}{{end}}

{{define "errors of this mapping"}}
ODI_ORIGIN = '{{getInfo "CT_ORIGIN"}}' and ODI_ERR_TYPE = '{{getInfo "CT_ERR_TYPE"}}'
{{end}}

{{/* Standard SQL, which a dialect's file overrides where it has to. */}}
{{define "drop table"}}drop table if exists {{.}}{{end}}
{{define "create work table"}}create table{{end}}
{{define "work table options"}}{{getInfo "DEST_WORK_TABLE_OPTIONS"}}{{end}}
{{define "bulk hint"}}{{end}}
{{define "index key"}}{{end}}
{{define "cannot merge"}}{{end}}
{{define "analyze"}}{{end}}
{{define "respelled keys"}}{{end}}
{{define "strict insert"}}insert{{end}}
{{define "no table"}}{{end}}
{{define "minus"}}except{{end}}
{{define "truncate"}}truncate table{{end}}
{{define "row number"}}row_number() over (){{end}}
{{define "advance identity"}}{{end}}
{{define "identity warning"}}{{end}}
{{define "list of names"}}(values {{getRuleColList "" "([COL_LITERAL])" ", " ""}}){{end}}

{{/* Takes an alias and a query for ODI_ROW_ID. */}}
{{define "has row id in"}}
{{include "row id" (index . 0)}} in (
  {{index . 1}}
)
{{end}}

{{/* Takes the type and a value. */}}
{{define "as time"}}cast({{index . 1}} as {{index . 0}}){{end}}
{{define "truth literal"}}{{.}}{{end}}
{{define "time literal"}}timestamp '{{.}}'{{end}}

{{/* Takes the assignments, which may use the flow row S and the target row T. */}}
{{define "update from flow"}}
update {{target}} as T
set {{.}}
from {{flow}} S
{{where "S.IND_UPDATE = 'U'" (sameKey "T" "S") (include "matches" "T")}}
{{end}}

{{/* What km itself runs around a module's steps. */}}
{{define "create target"}}
create table {{target}} (
  {{getTargetColList "[COL_NAME] [DEST_CRE_DT] [NOT_NULL]" ",\n" ""}}
  {{- getTargetColList ",\nprimary key (" "[COL_NAME]" ", " ")" "PK"}}
)
{{end}}

{{define "any row"}}select 1 from {{target}} limit 1{{end}}
{{define "count all"}}select count(*) from {{target}} T{{end}}
{{define "count in scope"}}{{include "count all"}} {{where scope (include "live" "T")}}{{end}}
{{define "count outside"}}
select count(*) from {{default target .}} T where {{include "outside scope"}}
{{end}}
{{define "count rows"}}select count(*) from {{.}} T{{end}}
{{define "live rows"}}select * from {{target}} T {{where (include "live" "T")}}{{end}}
{{define "count flow"}}select count(*) from {{flow}} where IND_UPDATE <> 'D'{{end}}
{{define "count source"}}select count(*) from {{source}}{{end}}

{{/* Take the table, the column and the condition of a table sequence. */}}
{{define "advance cell"}}
update {{index . 0}} set {{index . 1}} = {{index . 1}} + :KM_COUNT {{where (index . 2)}}
{{end}}
{{define "read cell"}}select {{index . 1}} from {{index . 0}} {{where (index . 2)}}{{end}}

{{/* What `km plan` reads from its scratch tables. */}}
{{define "preview counts"}}
select IND_UPDATE, count(*) from {{flow}} group by IND_UPDATE
{{end}}

{{define "preview inserts"}}
select {{each "[FLOW_VALUE] as [COL_NAME]" "STAGED and not EXTRA"}}
from {{flow}} S
where IND_UPDATE = 'I'
{{end}}

{{define "preview updates"}}
select {{each "[FLOW_VALUE] as [COL_NAME]" "(UK or UPD and STAGED) and SHOWN"}},
  {{each "[TARGET_VALUE] as KM_OLD_[POS]" "(UK or UPD and STAGED) and SHOWN"}}
from {{flow}} S, {{target}} T
{{where "S.IND_UPDATE = 'U'" (sameKey "T" "S") (include "matches" "T")}}
{{end}}

{{define "preview deletes"}}
select {{each "[TARGET_VALUE] as [COL_NAME]" "STAGED and not EXTRA"}}
from {{target}} T
{{where (include "flagged" "D") (include "live" "T")}}
{{end}}

{{/* What `km rejects` reads. */}}
{{define "rejects by rule"}}
select ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS, count(*)
from {{errors}}
where ODI_ORIGIN = '{{getInfo "CT_ORIGIN"}}'
group by ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS
order by 4 desc, 1, 3
{{end}}

{{/* Takes a select list. */}}
{{define "rejected rows"}}
select {{.}} from {{errors}}
where ODI_ORIGIN = '{{getInfo "CT_ORIGIN"}}'
order by ODI_ERR_TYPE, ODI_SESS_NO, ODI_ROW_ID, ODI_CONS_NAME
{{end}}

{{/* Takes a query for rows of the target. It waits for whoever is giving them a child, and returns one number. */}}
{{define "lock rows"}}{{end}}
{{define "before probe"}}{{end}}

{{/* Ends a select list with the exact text of each key column that has several spellings. Takes the row's alias. */}}
{{define "key spellings"}}{{end}}

{{/* Both take a table of km's that has no key. The first has a row if the second has to run before rows can be deleted. */}}
{{define "lacks replica identity"}}{{end}}
{{define "set replica identity"}}{{end}}

{{define "drop rejects"}}delete from {{errors}} where ODI_ORIGIN = '{{getInfo "CT_ORIGIN"}}'{{end}}
{{define "drop reject counts"}}delete from {{getTable "CHECK_NAME"}} where ORIGIN = '{{getInfo "CT_ORIGIN"}}'{{end}}

{{define "previous errors"}}{{include "errors of this mapping"}} and ODI_SESS_NO <> :KM_ATTEMPT_ID{{end}}

{{/* A row has one error for each rule that it breaks. */}}
{{define "count previous rejects"}}
select count(*) from (
  select distinct ODI_SESS_NO, ODI_ROW_ID from {{errors}}
  where {{include "previous errors"}}
) E
{{end}}

{{/* Takes some rows, as C0. A row is known by its key, or where it has none by all its values. */}}
{{define "delete previous errors among"}}
{{$values := print (columns "MAP") (include "misfit columns")}}
delete from {{errors}}
where ODI_PK in (
  {{if hasColumns "UK"}}
    {{include "previous errors like" . (columns "UK or DATED") (columns "UK or DATED") keyIsSet}}
    union all
    {{include "previous errors like" . $values (include "all values") keyIsMissing}}
  {{else}}
    {{include "previous errors like" . $values (include "all values") ""}}
  {{end}}
)
{{end}}

{{/* Takes the rows, the columns to select and to compare, and a condition for both sides.
     It sorts and does not join, since the error table's statistics never know this run's rows. */}}
{{define "previous errors like"}}
select ODI_PK from (
  select ODI_PK, count(case when ODI_PK is null then 1 end) over (partition by {{index . 2}}) as KM_COPIES
  from (
    select ODI_PK, {{index . 1}} from {{errors}}
    {{where (include "previous errors") (index . 3)}}
    union all
    select null, {{index . 1}} from {{index . 0}}
    {{where (index . 3)}}
  ) E
) E
where KM_COPIES > 0 and ODI_PK is not null
{{end}}

{{/* What sorts equal rows of the error table together. */}}
{{define "all values"}}{{columns "MAP"}}{{include "misfit columns"}}{{end}}

{{/* The rows that the flow table is about to change, and the values that they and the others have in each column. */}}
{{define "count updates"}}select count(*) from {{flow}} where IND_UPDATE = 'U'{{end}}
{{define "value counts"}}{{getColList "count(case when [COL_NAME] is not null then 1 end) as KM_[POS]" ",\n  " .}}{{end}}
{{define "count new values"}}
select {{include "value counts" .}}
from {{source}}
{{end}}
{{define "count old values"}}
select {{include "value counts" .}}
from {{target}} T
{{where scope (include "live" "T") (and (not (getPlan "FULL_RELOAD")) (include "key is in the source") | default "")}}
{{end}}
{{define "key is in the source"}}exists (select 1 from {{source}} where {{sameKey "C0" "T"}}){{end}}
{{/* Takes a selector, and whether the rows that the source lacks are deleted. */}}
{{define "count kept values"}}
select {{include "value counts" (index . 0)}}
from {{target}} T
{{where scope (include "live" "T") (print "not " (include "key is in the source"))}}
{{if index . 1}}and not exists (select 1 from {{flow}} D where D.IND_UPDATE = 'D' and {{sameKey "D" "T"}}){{end}}
{{end}}

{{define "overriding"}}{{end}}
{{define "advance sequences"}}{{end}}

{{/* For the check of a foreign key: flow row S refers to P. */}}
{{define "refers to"}}{{getRuleColList "P.[PK_COL_NAME] = S.[COL_NAME]" " and "}}{{end}}
