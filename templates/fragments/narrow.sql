{{/* What km runs to read only the rows that changed, by marks or by a watermark. A dialect's file wins over these. */}}

{{define "stage rows"}}
insert into {{work}} (
  {{columns ""}}{{include "misfit columns"}}
) values (
  {{each ":[ALIAS]" ""}}{{if getPlan "MISFITS"}}, :KM_REASON, :KM_VALUE{{end}}
)
{{end}}

{{define "stage keys"}}insert into {{work}} ({{key}}, KM_VANISHED) values ({{each ":[ALIAS]" "UK"}}, :KM_VANISHED){{end}}

{{/* These take more to select. A source row with a KM_PLACE is read after all, unless a target row agrees with it in the rest. */}}
{{define "source keys"}}
select {{getPop "DISTINCT_ROWS"}} {{each "[EXPRESSION] as [ALIAS]" "UK"}}{{with .}}, {{.}}{{end}}
from {{source}}
{{where getFilter}}
{{end}}

{{define "target keys"}}
select {{each "[TARGET_VALUE] as [ALIAS]" "UK"}}{{with .}}, {{.}}{{end}}
from {{target}} T
{{where scope (include "live" "T")}}
{{end}}

{{/* Takes a window. */}}
{{define "place outside"}}case when {{.}} then null else 'Y' end as KM_PLACE{{end}}

{{/* These take the watermark: its .SQL, its .Type, whether it .IsTime, and the .Relation to ask in place of the source. */}}
{{define "window"}}{{include "from the start" .}} or {{include "always read" .}} or {{include "to try again" .}}{{end}}
{{define "first window"}}{{include "up to the end" .}} or {{include "no watermark" .}}{{end}}
{{define "next window"}}
{{include "watermark is" (list . ">" ":KM_WINDOW_START")}} and {{include "up to the end" .}} or {{include "to try again" .}}
{{end}}
{{define "from the start"}}{{include "watermark is" (list . ">=" ":KM_WINDOW_START")}}{{end}}
{{define "up to the end"}}{{include "watermark is" (list . "<=" ":KM_WINDOW_END")}}{{end}}
{{define "no watermark"}}{{.SQL}} is null{{end}}
{{define "always read"}}{{.SQL}} is null{{end}}
{{define "to try again"}}
{{include "watermark is" (list . ">=" ":KM_RETRY_FIRST")}} and {{include "watermark is" (list . "<=" ":KM_RETRY_LAST")}}
{{end}}

{{/* Takes the watermark, an operator and a bind. In the column's own type, the bind lets an index serve. */}}
{{define "watermark is"}}
{{$w := index . 0}}{{$w.SQL}} {{index . 1}} {{if $w.IsTime}}{{include "as time" $w.Type (index . 2)}}{{else}}{{index . 2}}{{end}}
{{end}}

{{/* Takes the watermark, and min or max. It gives the value in a form that can be read exactly. */}}
{{define "extreme"}}{{index . 1}}({{(index . 0).SQL}}){{end}}

{{/* Take the watermark and a condition. */}}
{{define "highest"}}select {{include "extreme" (index . 0) "max"}} as KM_HIGHEST {{include "rows with watermark" .}}{{end}}
{{define "count watermarks"}}select count(*) {{include "rows with watermark" .}}{{end}}
{{define "rows with watermark"}}
{{$w := index . 0}}from {{default source $w.Relation}}
{{where (ternary getFilter "" (empty $w.Relation)) (index . 1)}}
{{end}}

{{define "any row in scope"}}
select 1 {{include "no table"}} where exists (select 1 from {{target}} T {{where scope}})
{{end}}

{{/* For a module that appends. */}}
{{define "leave out loaded keys"}}
delete from {{work}} {{as}} C0
where exists (select 1 from {{target}} T where {{sameKey "T" "C0"}})
{{end}}

{{/* These take the target's column that holds the watermark, in the form of a watermark. */}}
{{define "rejected watermarks"}}
select {{include "extreme" . "min"}} as KM_FIRST, {{include "extreme" . "max"}} as KM_LAST,
  count(case when {{.SQL}} is null and {{if getPlan "MISFITS"}}KM_REASON is not null{{else}}1 = 0{{end}} then 1 end) as KM_LOST
from {{errors}}
where ODI_SESS_NO = :KM_ATTEMPT_ID
{{end}}

{{/* Among the rows that were read to be tried again, some may be loaded. One is known not to be if it is just as
     it was rejected, or if its value is a rejected row's and no loaded row's. */}}
{{define "leave out loaded rows"}}
delete from {{work}} {{as}} C0
where {{include "watermark is" (list . "<=" ":KM_RETRY_LAST")}}
  and not exists (
    select 1 from {{getTable "PAST_ERR_NAME"}} T
    {{where (print "T." .SQL " = C0." .SQL) (include "errors of this mapping") (include "same values" "CMP" "C0")}}
  )
  and (
    not exists (
      select 1 from {{getTable "PAST_ERR_NAME"}} T
      where T.{{.SQL}} = C0.{{.SQL}} and {{include "errors of this mapping"}}
    )
    or exists (select 1 from {{target}} T where T.{{.SQL}} = C0.{{.SQL}})
  )
{{end}}

{{define "delete retried errors"}}
delete from {{errors}} {{as}} E
where {{include "previous errors"}} and {{.SQL}} in (select {{.SQL}} from {{work}})
  and not exists (select 1 from {{target}} T where T.{{.SQL}} = E.{{.SQL}})
{{end}}
