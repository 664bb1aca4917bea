{{/* ODI's incremental update with the two delete steps. It is fed by COPY, which is faster
     than ODI's batched inserts, and as in ODI a source on the same server is not staged. */}}
{{define "source"}}
copy {{if .Partitioned}}(table {{.Table}}){{else}}{{.Table}}{{end}} to stdout;
\echo '\\.'
{{end}}

{{define "target"}}
{{- $stage := or .LocalSource "stage"}}
{{- if not .LocalSource}}
create unlogged table stage (like {{.Table}});
\copy stage from pstdin
analyze stage;
{{- end}}
create unlogged table flow as select *, null::char(1) ind_update from {{.Table}} with no data;
insert into flow select *, 'I' from {{$stage}} s where not exists (
  select 1 from {{.Table}} t where {{all "t.@ = s.@" .Key}}
    and {{all "(t.@ = s.@ or t.@ is null and s.@ is null)" .Values}});
create index on flow ({{list "@" .Key}});
analyze flow;
create table rejects as select ctid row_id, * from flow f
where not ({{all "@ is not null" .Key}})
   or exists (select 1 from flow d where {{all "d.@ = f.@" .Key}} group by {{list "d.@" .Key}} having count(*) > 1);
delete from flow f where exists (select 1 from rejects r where r.row_id = f.ctid);
insert into flow ({{list "@" .Key}}, ind_update)
select {{list "@" .Key}}, 'D' from {{.Table}} t where not exists (select 1 from {{$stage}} s where {{all "s.@ = t.@" .Key}});
update flow set ind_update = 'U' where ind_update = 'I' and ({{list "@" .Key}}) in (select {{list "@" .Key}} from {{.Table}});
begin;
update {{.Table}} t set ({{list "@" .Values}}) = (select {{list "f.@" .Values}} from flow f where {{all "f.@ = t.@" .Key}})
where ({{list "@" .Key}}) in (select {{list "@" .Key}} from flow where ind_update = 'U');
insert into {{.Table}} select {{list "@" .Columns}} from flow where ind_update = 'I';
delete from {{.Table}} t where exists (select 1 from flow f where {{all "f.@ = t.@" .Key}} and f.ind_update = 'D');
commit;
drop table {{if not .LocalSource}}stage, {{end}}flow, rejects;
{{end}}
