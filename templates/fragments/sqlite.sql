{{define "truncate"}}delete from{{end}}

{{/* SQLite joins only by nested loops, so a work table needs an index. Takes a name that getTable knows. */}}
{{define "index key"}}
create index {{getObjectName (print (getInfo .) " key")}} on {{getTable "L" . "W"}} ({{key}})
{{end}}

{{define "index held rows"}}create index {{index . 0}} on {{index . 2}} (KM_PART){{end}}

{{/* Takes a selector and the alias of the row to compare T with. */}}
{{define "same values"}}
{{$plain := print (index . 0) " and not OPAQUE"}}{{$other := print (index . 1) ".[COL_NAME]"}}
{{allOf
  (print (getColList "(" "T.[COL_NAME]" ", " ")\nis " $plain) (getColList "(" $other ", " ")" $plain))
  (getColList "" (print "T.[COL_NAME] collate binary is " $other) "\nand " "" (print (index . 0) " and OPAQUE"))}}
{{end}}

{{/* A target may be WITHOUT ROWID, and then it has a primary key. */}}
{{define "row id"}}
{{if and (eq (getInfo "CT_ERR_TYPE") "S") (hasColumns "PK")}}
  {{getColList "" (print "quote(" . ".[COL_NAME])") " || ',' || " "" "PK"}}
{{else}}
  {{.}}._rowid_
{{end}}
{{end}}
{{define "row id type"}}{{end}}
{{define "unique id"}}hex(randomblob(16)){{end}}

{{/* Times are text here, and a cast would make numbers of them. */}}
{{define "as time"}}{{index . 1}}{{end}}
{{define "time literal"}}'{{.}}'{{end}}

{{/* Target rows whose key is that of a new row, but for how a time is spelled. Takes where the new rows are. */}}
{{define "respelled keys"}}
{{$fraction := include "fraction" "[COL_NAME]"}}
{{$key := print (getColList "" "[COL_NAME]" ", " ", " "UK and not TIME") (each (print "julianday([COL_NAME]), " $fraction) "UK and TIME")}}
select {{key}}
from {{target}}
where ({{getColList "[COL_NAME] glob '*T*' or [COL_NAME] glob '*Z' or [COL_NAME] glob '*.*0' and [COL_NAME] not glob '*+*' or length([COL_NAME]) in (10, 16) or [COL_NAME] glob '* 00:00:00'" " or " "UK and TIME"}})
  and ({{key}}) not in (select {{key}} from {{.}} and {{keyIsSet}})
  and ({{$key}}) in (
    select {{$key}} from {{.}}
  )
{{end}}

{{/* A table can be declared to replace or skip a row that breaks a constraint. */}}
{{define "strict insert"}}insert or abort{{end}}

{{/* Goes before the target in an EXISTS, where its key may have no index. SQLite would scan it for each outer row.
     It takes this one row for many, and so builds an index for the statement unless it finds one. */}}
{{define "before probe"}}(with O as materialized (select 1 from json_each('[1]')) select * from O) cross join{{end}}

{{define "key spellings"}}{{getColList ", " (print . ".[COL_NAME] collate binary as KM_SPELLING_[POS]") ", " "" "UK and CMP"}}{{end}}

{{/* A time may be spelled in several ways, or be a number, so its Julian day decides. The tests
     of its text let an index serve, whatever its offset. Numbers sort before all text. */}}
{{define "watermark is"}}
{{$w := index . 0}}{{$is := index . 1}}{{$bind := index . 2}}
{{if not $w.IsTime}}
{{$w.SQL}} {{$is}} {{$bind}}
{{else}}
{{if hasPrefix ">" $is}}({{include "may be after" $w.SQL $bind}}){{else}}{{$w.SQL}} < date({{$bind}}, '+2 days'){{end}}
{{if $w.Once}}
and {{include "exact time" $w.SQL}} {{$is}} {{include "exact time" $bind}}
{{else}}
and {{include "julian day" $w.SQL}} {{$is}} julianday({{$bind}})
{{end}}
{{end}}
{{end}}
{{define "may be after"}}{{index . 0}} >= date({{index . 1}}, '-1 day') or {{index . 0}} < '1900-'{{end}}
{{/* The second form is for an offset with no minutes. */}}
{{define "julian day"}}coalesce(julianday({{.}}, 'auto'), julianday({{.}} || ':00')){{end}}
{{define "fraction"}}iif(substr({{.}}, 20, 1) = '.', cast(substr({{.}}, 20) as real), 0){{end}}
{{/* A Julian day ends at milliseconds, which is too coarse where a row at the mark is not read again.
     So it gives only the whole second, from that second's middle, and the text gives the rest. */}}
{{define "exact time"}}
{{$day := include "julian day" .}}{{$fraction := include "fraction" .}}
iif({{$fraction}} = 0, strftime('%Y-%m-%d %H:%M:%f000000', {{$day}}),
  strftime('%Y-%m-%d %H:%M:%S', {{$day}} + (0.5 - {{$fraction}}) / 86400) || substr(printf('%.9f', {{$fraction}}), 2))
{{end}}
{{define "no watermark"}}{{if .IsTime}}{{include "julian day" .SQL}}{{else}}{{.SQL}}{{end}} is null{{end}}
{{define "always read"}}
{{.SQL}} is null {{if .IsTime}}or ({{include "may be after" .SQL ":KM_WINDOW_START"}}) and {{include "no watermark" .}}{{end}}
{{end}}
{{define "extreme"}}
{{$w := index . 0}}
{{if not $w.IsTime}}
{{index . 1}}({{$w.SQL}})
{{else if $w.Once}}
{{index . 1}}({{include "exact time" $w.SQL}})
{{else}}
strftime('%Y-%m-%d %H:%M:%f', {{index . 1}}({{include "julian day" $w.SQL}}))
{{end}}
{{end}}
