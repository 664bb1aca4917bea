{{/* Marks, for PostgreSQL. A row's xmin is the transaction that wrote it. A mark is the oldest transaction
     that was open when a run began to read, so a row with an older xmin has not been written since. */}}

{{/* Takes a row's alias and a mark. Ids come round again, so a very old row may count as new, which does no harm. */}}
{{define "is newer"}}age({{index . 0}}.xmin) & 2147483647 <= (select age(cast({{index . 1}} as xid))){{end}}

{{/* Takes a mark. */}}
{{define "others wrote it"}}({{include "is newer" "T" .}} and T.xmin <> cast(:KM_OWN_WRITES as xid)){{end}}

{{/* These take the source's alias. */}}
{{define "source row is new"}}{{include "is newer" . ":KM_SOURCE_MARK"}}{{end}}

{{define "place of old row"}}
null::text as KM_DOUBT, case when not ({{include "source row is new" .}}) then {{.}}.ctid::text end as KM_PLACE
{{end}}

{{define "doubt of row"}}
case when {{include "others wrote it" ":KM_TARGET_MARK"}}
  or T.ctid in (select unnest(cast(:KM_OPEN_PLACES as tid[]))) then 'Y' end as KM_DOUBT
{{end}}

{{/* Partitions share places, so this may read more. */}}
{{define "row was missed"}}{{.}}.ctid = any (cast(:KM_MISSED_PLACES as tid[])) and not ({{include "source row is new" .}}){{end}}

{{define "count changed source rows"}}
select count(*), count(*) filter (where {{include "source row is new" .}})
from {{source}}
{{where getFilter}}
{{end}}

{{define "count changed target rows"}}
select count(*), count(*) filter (where {{include "others wrote it" ":KM_TARGET_MARK"}})
from {{target}} T
{{where scope (include "live" "T")}}
{{end}}

{{/* A row that came after the counting is not known, so that a count that rests on these can only be too high. */}}
{{define "count known keys"}}
select count(*) filter (where KM_VANISHED is null),
  count(*) filter (where KM_VANISHED is null and KM_KNOWN), count(*) filter (where KM_VANISHED is not null and KM_KNOWN)
from (
  select KM_VANISHED, KM_KNOWN
  from {{work}} C0 left join (
    select {{key}}, true as KM_KNOWN from {{target}} T
    {{where scope (include "live" "T") (print "not " (include "others wrote it" ":KM_NEXT_MARK"))}}
  ) T on {{sameKey "T" "C0"}}
) K
{{end}}

{{/* Takes the most places to list. */}}
{{define "open rows"}}
select count(*), count(KM_PLACE), (array_agg(KM_PLACE) filter (where KM_PLACE is not null))[1:{{.}}]::text
from {{work}} C0 left join (
  select T.ctid as KM_PLACE, T.* from {{target}} T
  {{where scope (include "live" "T")}}
) T on {{sameKey "T" "C0"}}
where case when KM_VANISHED is not null then KM_PLACE is not null
  else KM_PLACE is null {{if getPlan "MISFITS"}}or KM_REASON is not null{{end}}
    or not ({{default "true" (include "same values" "CMP" "C0")}}) end
{{end}}

{{define "count staged writes"}}
select count(*) from {{target}} T
where T.xmin = (select cast((txid_current() % 4294967296)::text as xid))
  and exists (select 1 from {{work}} C0 where {{sameKey "T" "C0"}})
{{end}}

{{/* The rest take a table: its .Name, whether it is read .Only, whether it .HasOwnTypes, and whether the mapping .Computes, with which .Calls. */}}

{{/* A deferred trigger may write behind this count, so where there is one it gives none. */}}
{{define "count own writes"}}
select txid_current(), sum(pg_stat_get_xact_tuples_inserted(part) + pg_stat_get_xact_tuples_updated(part))
from unnest({{include "parts of table" .}}) part
where not exists (select 1 from pg_catalog.pg_trigger where tgdeferrable and not tgisinternal)
{{end}}

{{define "parts of table"}}
{{$table := print "to_regclass(" (sqlLiteral .Name) ")::oid"}}
{{if .Only}}array[{{$table}}]{{else}}
case when (select relhassubclass from pg_catalog.pg_class where oid = {{$table}}) then array(
  with recursive KM_PARTS (part) as (
    select {{$table}}
    union
    select unnest(array(select inhrelid from pg_catalog.pg_inherits where inhparent = part)) from KM_PARTS
  )
  select part from KM_PARTS
) else array[{{$table}}] end
{{end}}
{{end}}

{{/* A crash may give out ids again, and resets the statistics but not the server's start. Each change
     of a definition renews the xmin of its row in the catalog, even where a second takes it back. */}}
{{define "table state"}}
select txid_snapshot_xmin(txid_current_snapshot()), txid_snapshot_xmax(txid_current_snapshot()),
  md5(concat_ws(' ', extract(epoch from pg_postmaster_start_time()), extract(epoch from pg_stat_get_bgwriter_stat_reset_time()))),
  md5(concat_ws(' ', (select oid from pg_catalog.pg_database where datname = current_database()),
    current_setting('TimeZone'), current_setting('lc_monetary'),
    string_agg(concat_ws(' ', C.oid, C.xmin, pg_relation_filenode(C.oid),
      array(select xmin from pg_catalog.pg_attribute where attrelid = C.oid and attnum > 0 order by attnum),
      array(select xmin from pg_catalog.pg_inherits where inhrelid = C.oid order by inhseqno)), ' ' order by C.oid)
    {{- if .HasOwnTypes}},
    {{include "state of types" .}}
    {{- end}})),
  case when count(*) = 0 or bool_or(relkind <> 'p' and (relkind <> 'r' or relam <> 2)) then 'is no ordinary table of this server'
    when bool_or(relrowsecurity) then 'has row security'
    when not has_table_privilege(to_regclass({{sqlLiteral .Name}}), 'select') then 'lets this login read only some columns'
    {{if .Computes}}
    when exists (
      select 1 from pg_catalog.pg_proc
      where oid >= 16384 and not (provolatile = 'i' and prokind = 'f' and not proretset and prolang in (12, 13)) and (
        {{with .Calls}}proname in ('{{join "', '" .}}') or{{end}}
        oid in (select oprcode from pg_catalog.pg_operator where oid >= 16384)
        or oid in (select castfunc from pg_catalog.pg_cast where oid >= 16384)
      )
    ) then 'is in a database whose own functions, operators or casts may stand in for built-in ones'
    {{end}}
  end
from pg_catalog.pg_class C
where C.oid = any ({{include "parts of table" .}})
{{end}}

{{define "state of types"}}
array(
  with recursive KM_TYPES (id) as (
    select unnest(array(select atttypid from pg_catalog.pg_attribute where attrelid = to_regclass({{sqlLiteral .Name}}) and atttypid >= 16384))
    union
    select unnest(
      array(select refobjid from pg_catalog.pg_depend
        where classid = 'pg_catalog.pg_type'::regclass and objid = id and refclassid = classid)
      || array(select atttypid from pg_catalog.pg_attribute
        where attrelid = (select typrelid from pg_catalog.pg_type where oid = id) and atttypid >= 16384))
    from KM_TYPES
  )
  select concat_ws(' ', Y.xmin,
    array(select xmin from pg_catalog.pg_enum where enumtypid = Y.oid order by oid),
    array(select xmin from pg_catalog.pg_attribute where attrelid = typrelid and attnum > 0 order by attnum))
  from pg_catalog.pg_type Y where Y.oid = any (array(select id from KM_TYPES)) order by Y.oid
)
{{end}}
