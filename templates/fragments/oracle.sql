{{define "drop table"}}drop table {{.}} purge{{end}}
{{define "work table options"}}nologging {{getInfo "DEST_WORK_TABLE_OPTIONS"}}{{end}}
{{define "no table"}}from dual{{end}}
{{define "minus"}}minus{{end}}
{{define "any row"}}select 1 from {{target}} where rownum = 1{{end}}

{{/* Only for work tables, and only where the step commits before anything reads the table again. */}}
{{define "bulk hint"}}{{if not (getPlan "LATE")}}/*+ append */{{end}}{{end}}

{{/* Takes a name that getTable knows, and the columns that matter. */}}
{{define "analyze"}}
{{$table := index . 0}}{{$schema := getSchemaName (ternary "D" "W" (eq $table "TARG_NAME")) -}}
begin
  dbms_stats.gather_table_stats(
    ownname => {{if $schema}}{{sqlLiteral $schema}}{{else}}sys_context('userenv', 'current_schema'){{end}},
    tabname => {{sqlLiteral (getInfo $table)}}
    {{- with index . 1}},
    method_opt => {{sqlLiteral (print "for columns size 1 " . (ternary " size 8" "" (hasSuffix " IND_UPDATE" (print " " .))))}}
    {{- end}}
  );
end;
{{end}}

{{/* With no statistics, and none ever gathered while it is empty, Oracle samples a table for each statement. */}}
{{define "settle kept table"}}
begin
  dbms_stats.lock_table_stats(
    ownname => {{with index . 1}}{{sqlLiteral .}}{{else}}sys_context('userenv', 'current_schema'){{end}},
    tabname => {{sqlLiteral (index . 2)}}
  );
end;
{{end}}
{{define "login"}}select user from dual{{end}}

{{/* DECODE takes two NULLs for equal, but cannot take a LOB. The driver cannot
     tell an empty LOB from NULL, so neither does this. */}}
{{define "same values"}}
{{$other := print (index . 1) ".[COL_NAME]"}}{{$lob := ternary "[FLOW_VALUE]" "[SOURCE_VALUE]" (eq (index . 1) "S")}}
{{allOf
  (getColList "" (print "decode(T.[COL_NAME], " $other ", 0, 1) = 0") "\nand " "" (print (index . 0) " and not OPAQUE"))
  (getColList "" (print "nvl(dbms_lob.getlength([TARGET_VALUE]), 0) = nvl(dbms_lob.getlength(" $lob "), 0)\n"
                        "and nvl(dbms_lob.compare([TARGET_VALUE], " $lob "), 0) = 0") "\nand " "" (print (index . 0) " and OPAQUE"))}}
{{end}}

{{/* A MERGE takes no view that has a join or a trigger, and no table whose policy leaves out a kind of write. */}}
{{define "cannot merge"}}{{if or (getPlan "VIEW") (getPlan "ROW_SECURITY")}}true{{end}}{{end}}

{{/* Begins an UPDATE in place of a MERGE. Takes the assignments, the rows that are S, and a condition on them. */}}
{{define "update by key"}}
{{$set := splitAssignments (index . 0)}}
update {{target}} T
set ({{$set.Columns}}) = (
  select {{$set.Values}}
  from {{index . 1}} S
  {{where (index . 2) (sameKey "T" "S")}}
)
{{end}}

{{/* That UPDATE looks S up for each row. Two long texts would be too much for an index, so it has one at most. */}}
{{define "index key"}}
{{if include "cannot merge"}}
{{$text := first (splitList "\x00" (getColList "[COL_NAME]" "\x00" "UK and TEXT"))}}
create index {{getObjectName "L" (print (getInfo .) "_KEY") "W"}} on {{getTable "L" . "W"}} (
  {{join ", " (compact (list (getColList "[COL_NAME]" ", " "UK and not TEXT") $text))}}
)
{{end}}
{{end}}

{{/* A MERGE cannot update a column of its ON clause, so other conditions go in the WHERE. */}}
{{define "update from flow"}}
{{if include "cannot merge"}}
{{include "update by key" . flow "S.IND_UPDATE = 'U'"}}
{{where (include "flagged" "U") (include "matches" "T")}}
{{else}}
merge into {{target}} T
using (select * from {{flow}} where IND_UPDATE = 'U') S
on ({{sameKey "T" "S"}})
when matched then update
set {{.}}
{{where (include "matches" "T")}}
{{end}}
{{end}}

{{define "link circle"}}
{{if include "cannot merge"}}
{{$flagged := print "S.IND_UPDATE in ('" (join "', '" .) "')"}}
{{include "update by key" (each "[COL_NAME] = S.[COL_NAME]" "CIRCULAR") flow $flagged}}
{{where (include "matches" "T") (print "exists (\nselect 1 from " flow " S\n"
  (where $flagged (sameKey "T" "S") (print "not (" (include "same values" "CIRCULAR" "S") ")")) "\n)")}}
{{else}}
merge into {{target}} T
using (select * from {{flow}} where IND_UPDATE in ('{{join "', '" .}}')) S
on ({{sameKey "T" "S"}})
when matched then update
set {{each "[COL_NAME] = S.[COL_NAME]" "CIRCULAR"}}
{{where (include "matches" "T") (print "not (" (include "same values" "CIRCULAR" "S") ")")}}
{{end}}
{{end}}

{{define "row id"}}{{.}}.rowid{{end}}
{{/* Autonomous Database may forbid a column of type UROWID. */}}
{{define "row id type"}}VARCHAR2(4000 BYTE){{end}}
{{define "unique id"}}rawtohex(sys_guid()){{end}}
{{/* One SYS_GUID begins like the next. */}}
{{define "scattered id"}}to_char(ora_hash(sys_guid()), 'FM0XXXXXXX') || {{include "unique id"}}{{end}}
{{define "list of names"}}({{getRuleColList "" "select [COL_LITERAL] as column1 from dual" "\nunion all " ""}}){{end}}

{{define "row number"}}row_number() over (order by null){{end}}
{{define "next value"}}{{.}}.nextval{{end}}
{{define "draw values"}}select {{.}}.nextval from dual connect by level <= :KM_COUNT{{end}}

{{/* Moving the generator takes ALTER TABLE, which is the owner's to decide. */}}
{{define "advance identity"}}select 1 from dual{{end}}
{{define "identity warning"}}
{{with getColList "[COL_NAME]" "" "INS and IDENTITY" -}}
the identity generator of {{.}} may be behind the ids that were loaded; this moves it:
alter table {{target}} modify {{.}} generated by default as identity (start with limit value)
{{end}}
{{- getColList "the default of [COL_NAME], [DEF_VALUE], may be behind the ids that were loaded" "\n" "INS and NUMBERED and not IDENTITY"}}
{{end}}

{{/* How a column of a type is read where the driver would get it wrong. A year BC
     is spelled so that it is rejected, as Oracle's -0001 is ISO's 0000. */}}
{{define "read TIMESTAMP WITH TIME ZONE"}}
nullif(regexp_replace(to_char(sys_extract_utc({{.}}), 'SYYYY-MM-DD HH24:MI:SS.FF9'), '^-', 'BC ') || '+00:00', '+00:00')
{{end}}
{{define "read TIMESTAMP WITH LOCAL TIME ZONE"}}{{include "read TIMESTAMP WITH TIME ZONE" .}}{{end}}
{{define "read XMLTYPE"}}xmlserialize(content {{.}} as clob no indent){{end}}
{{define "read SYS.XMLTYPE"}}{{include "read XMLTYPE" .}}{{end}}
{{define "read JSON"}}json_serialize({{.}} returning clob){{end}}
{{define "read BOOLEAN"}}case when {{.}} then 1 when not {{.}} then 0 end{{end}}
{{define "read INTERVAL DAY TO SECOND"}}to_char({{.}}){{end}}

{{/* How a column is copied to a work table's column of another type, inside the database. */}}
{{define "stage LONG"}}to_lob({{.}}){{end}}
{{define "stage LONG RAW"}}to_lob({{.}}){{end}}
{{define "stage XMLTYPE"}}{{include "read XMLTYPE" .}}{{end}}
{{define "stage SYS.XMLTYPE"}}{{include "read XMLTYPE" .}}{{end}}
{{define "stage JSON"}}{{include "read JSON" .}}{{end}}

{{/* How a work table's column is written to a target column of another type. */}}
{{define "write XMLTYPE"}}xmlparse(content {{.}}){{end}}
{{define "write SYS.XMLTYPE"}}{{include "write XMLTYPE" .}}{{end}}
{{/* SQL cannot make a LONG of a long LOB. These fail at one with ORA-22835, so that it is never cut. */}}
{{define "write LONG"}}to_char({{.}}){{end}}
{{define "write LONG RAW"}}utl_raw.concat({{.}}){{end}}

{{/* A LOB cannot be sorted, so a row that has one is like no other. */}}
{{define "all values"}}
{{if hasColumns "MAP and OPAQUE"}}ODI_PK{{else}}
{{columns "MAP"}}{{if getPlan "MISFITS"}}, KM_REASON, to_char(substr(KM_VALUE, 1, 1000)){{end}}
{{end}}
{{end}}

{{define "extreme"}}
{{$w := index . 0}}{{$value := print (index . 1) "(" $w.SQL ")"}}
{{if contains "TIME ZONE" (upper $w.Type)}}{{include "read TIMESTAMP WITH TIME ZONE" $value}}{{else}}{{$value}}{{end}}
{{end}}
