-- Mapping merge loads dw.UPSERTED (postgres)
-- LKM compare: merge needs only the rows that differ
-- IKM merge
-- Reads all rows: no constraint of the source keeps the key unique
-- Its expressions and options have the mark 33bf6fbd7cd8

-- == Load data (compare) [prepare, compare, on dw]
-- If nothing differs, only the steps that say so are left to run before the
--   commit.
-- Read on erp:
select "CUSTOMERS"."ID" as "ID", "CUSTOMERS"."NAME" as "NAME",
  "CUSTOMERS"."CITY" as "CITY"
from erp."CUSTOMERS" "CUSTOMERS";
-- Compare with:
select T."ID" as "ID", T."NAME" as "NAME", T."CITY" as "CITY"
from dw."UPSERTED" T;

-- == Drop old work table [prepare, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0UPSERTED";

-- == Create work table [prepare, sql-to-sql, on dw]
create unlogged table stage."c$_0UPSERTED" (
  KM_VANISHED varchar(1),
  KM_REASON varchar(250),
  KM_VALUE text,
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40)
) with (autovacuum_enabled = false);

-- == Load data [prepare, compare, on dw]
-- Also if nothing differs.
-- For each difference:
insert into stage."c$_0UPSERTED" (
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE, KM_VANISHED
) values (
  :"ID", :"NAME", :"CITY", :KM_REASON, :KM_VALUE, :KM_VANISHED
);

-- == Analyze work table [prepare, sql-to-sql, on dw]
-- Not for a handful of rows.
analyze stage."c$_0UPSERTED" ("ID");

-- == Check source key [prepare, merge-guards, on dw]
-- Any row stops the run: a key is missing or repeated in the source
select C0."ID"
from (select * from stage."c$_0UPSERTED" where KM_VANISHED is null) C0
group by C0."ID"
having count(*) > 1 or C0."ID" is null
  or count(KM_REASON) > 0;

-- == Check target key [prepare, merge-guards, on dw]
-- Only if no constraint keeps the key unique.
-- Any row stops the run: the key is not unique in the target
select "ID"
from dw."UPSERTED" T
where "ID" is not null
group by "ID"
having count(*) > 1;

-- == Merge rows [apply, merge, on dw]
-- Effect: inserts, updates.
-- Before and after, to tell what it did:
select count(*) from dw."UPSERTED" T;
-- The step itself:
merge into dw."UPSERTED" T
using (
  select * from (select * from stage."c$_0UPSERTED" where KM_VANISHED is null) C0
  where not exists (
    select 1 from dw."UPSERTED" T
    where T."ID" = C0."ID"
      and (T."NAME", T."CITY")
      is not distinct from (C0."NAME", C0."CITY")
  )
) S
on (T."ID" = S."ID")
when matched then update set "NAME" = S."NAME", "CITY" = S."CITY"
when not matched then insert ("ID", "NAME", "CITY")
values (S."ID", S."NAME", S."CITY");

-- #### The limits are checked, and the transaction commits
-- The rows in scope, asked when a limit first needs them:
select count(*) from dw."UPSERTED" T;
-- The source's rows, unless a step has counted them:
select count(*) from (select * from stage."c$_0UPSERTED" where KM_VANISHED is null) C0;
-- If most rows may change, the values that the source has in each column:
select count(case when "CITY" is not null then 1 end) as KM_3
from (select * from stage."c$_0UPSERTED" where KM_VANISHED is null) C0;
-- If a column has none, the values that would go:
select count(case when "CITY" is not null then 1 end) as KM_3
from dw."UPSERTED" T
where exists (select 1 from (select * from stage."c$_0UPSERTED" where KM_VANISHED is null) C0 where C0."ID" = T."ID");
-- If those are too many, the values that would be left:
select count(case when "CITY" is not null then 1 end) as KM_3
from dw."UPSERTED" T
where not exists (select 1 from (select * from stage."c$_0UPSERTED" where KM_VANISHED is null) C0 where C0."ID" = T."ID");

-- == Drop work table [cleanup, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0UPSERTED";
