-- Mapping scd2 loads dw.VERSIONED (postgres)
-- LKM compare: scd2 needs only the rows that differ
-- IKM scd2
-- Reads all rows: no constraint of the source keeps the key unique
-- Its expressions and options have the mark 4cf332cb90fe
-- Sequence CUSTOMER_SEQ on dw: shop.CUSTOMER_SEQ in KM_SEQUENCES, from 1, in
--   steps of 1

-- == Create check table [prepare, error-tables, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table stage.snp_check_tab (
  CATALOG_NAME varchar(128),
  SCHEMA_NAME varchar(128),
  RESOURCE_NAME varchar(128),
  FULL_RES_NAME varchar(261),
  ERR_TYPE varchar(1),
  ERR_MESS varchar(250),
  CHECK_DATE timestamp(0),
  ORIGIN varchar(250),
  CONS_NAME varchar(128),
  CONS_TYPE varchar(2),
  ERR_COUNT numeric(10,0)
);

-- == Look for publications [prepare, error-tables, on dw]
select 1 from pg_catalog.pg_class
where oid = to_regclass('stage.snp_check_tab') and relreplident = 'd'
  and pg_has_role(relowner, 'usage')
  and exists (select 1 from pg_catalog.pg_publication);

-- == Set replica identity [prepare, error-tables, on dw]
-- Only if "Look for publications" had rows.
alter table stage.snp_check_tab replica identity full;

-- == Create error table [prepare, error-tables, on dw]
-- Ignores: exists
create table stage."e$_VERSIONED" (
  ODI_ROW_ID text,
  ODI_ERR_TYPE varchar(1),
  ODI_ERR_MESS varchar(250),
  ODI_CHECK_DATE timestamp(0),
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40),
  "SK" INTEGER,
  "VALID_FROM" TIMESTAMP,
  "VALID_TO" TIMESTAMP,
  "IS_CURRENT" INTEGER,
  ODI_ORIGIN varchar(250),
  ODI_CONS_NAME varchar(128),
  ODI_CONS_TYPE varchar(2),
  ODI_PK varchar(32) primary key,
  ODI_SESS_NO varchar(36),
  KM_REASON varchar(250),
  KM_VALUE text
);

-- == Load data (compare) [prepare, compare, on dw]
-- If nothing differs, only the steps that say so are left to run before the
--   commit.
-- A key that only the target has is a difference too.
-- Read on erp:
select "CUSTOMERS"."ID" as "ID", "CUSTOMERS"."NAME" as "NAME",
  "CUSTOMERS"."CITY" as "CITY"
from erp."CUSTOMERS" "CUSTOMERS";
-- Compare with:
select T."ID" as "ID", T."NAME" as "NAME", T."CITY" as "CITY"
from dw."VERSIONED" T
where T."IS_CURRENT" = 1;

-- == Drop old work table [prepare, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0VERSIONED";

-- == Create work table [prepare, sql-to-sql, on dw]
create unlogged table stage."c$_0VERSIONED" (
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
insert into stage."c$_0VERSIONED" (
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE, KM_VANISHED
) values (
  :"ID", :"NAME", :"CITY", :KM_REASON, :KM_VALUE, :KM_VANISHED
);

-- == Analyze work table [prepare, sql-to-sql, on dw]
-- Not for a handful of rows.
analyze stage."c$_0VERSIONED" ("ID");

-- == Check target key [prepare, guards, on dw]
-- Only if no constraint keeps the key unique.
-- Any row stops the run: the key is not unique in the target
select "ID"
from dw."VERSIONED" T
where "ID" is not null
  and T."IS_CURRENT" = 1
group by "ID"
having count(*) > 1;

-- == Drop old flow table [prepare, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."i$_VERSIONED";

-- == Create flow table [prepare, flow-table, on dw]
create unlogged table stage."i$_VERSIONED" (
  IND_UPDATE varchar(1),
  KM_REASON varchar(250),
  KM_VALUE text,
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40)
) with (autovacuum_enabled = false);

-- == Insert flow into I$ table [prepare, incremental-update, on dw]
insert into stage."i$_VERSIONED" (
  "ID", "NAME", "CITY", IND_UPDATE
)
select C0."ID", C0."NAME", C0."CITY", 'I'
from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0
where C0."ID" is not null
  and not exists (
    select 1 from dw."VERSIONED" T
    where T."ID" = C0."ID"
      and T."IS_CURRENT" = 1
      and (T."NAME", T."CITY")
      is not distinct from (C0."NAME", C0."CITY")
  );

-- == Look for doubtful rows [prepare, guards, on dw]
select C0."ID"
from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0
group by C0."ID"
having count(*) > 1 or C0."ID" is null
  or count(KM_REASON) > 0;

-- == Withdraw doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
delete from stage."i$_VERSIONED"
where ("ID") in (
  select C0."ID"
  from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0
  group by C0."ID"
  having count(*) > 1 or C0."ID" is null
    or count(KM_REASON) > 0
);

-- == Insert doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
insert into stage."i$_VERSIONED" (
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE, IND_UPDATE
)
select "ID", "NAME", "CITY", KM_REASON, KM_VALUE, 'I'
from (
  select C0.*, count(*) over (partition by C0."ID") as KM_COPIES
  from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0
) S
where KM_COPIES > 1 or "ID" is null
  or KM_REASON is not null;

-- == Insert deleted rows [prepare, scd2, on dw]
insert into stage."i$_VERSIONED" ("ID", IND_UPDATE)
select T."ID", 'D'
from dw."VERSIONED" T
where (T."ID") in (
  select "ID" from stage."c$_0VERSIONED"
  where KM_VANISHED is not null
)
  and T."IS_CURRENT" = 1
  and not exists (
    select 1 from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0
    where C0."ID" = T."ID"
  );

-- == Analyze flow table [prepare, incremental-update, on dw]
-- Not for a handful of rows.
analyze stage."i$_VERSIONED" ("ID", IND_UPDATE);

-- == Delete previous summary [prepare, error-tables, on dw]
-- Also if nothing differs.
delete from stage.snp_check_tab
where ORIGIN = 'shop.scd2' and ERR_TYPE = 'F';

-- == Reject values that do not fit [prepare, check, on dw]
insert into stage."e$_VERSIONED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.scd2',
  'TYPE', 'DT', S.KM_REASON,
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_VERSIONED" S
where S.KM_REASON is not null;

-- == Reject missing values [prepare, check, on dw]
insert into stage."e$_VERSIONED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.scd2',
  N.column1, 'NN', N.column1 || ' is NULL',
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_VERSIONED" S,
  (values ('ID'), ('NAME')) N
where (N.column1 = 'ID' and S."ID" is null
  or N.column1 = 'NAME' and S."NAME" is null)
  and S.KM_REASON is null
  and IND_UPDATE <> 'D';

-- == Reject repeated keys (UPDATE_KEY) [prepare, check, on dw]
insert into stage."e$_VERSIONED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.scd2',
  'UPDATE_KEY', 'AK', '(ID) is not unique',
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_VERSIONED" S
where ("ID") in (
  select "ID" from stage."i$_VERSIONED" S
  where IND_UPDATE <> 'D'
  group by "ID"
  having count(*) > 1
)
  and IND_UPDATE <> 'D';

-- == Remove rejected rows [prepare, check, on dw]
-- Its rows go to the reject total.
delete from stage."i$_VERSIONED" as S
where S.ctid in (
  select ODI_ROW_ID::tid from (
    select ODI_ROW_ID from stage."e$_VERSIONED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
  ) E
);

-- == Summarize errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
insert into stage.snp_check_tab (
  SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE,
  ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
)
select 'dw', 'VERSIONED', 'dw."VERSIONED"',
  ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME,
  ODI_CONS_TYPE, count(*)
from stage."e$_VERSIONED"
where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ORIGIN = 'shop.scd2'
  and ODI_ERR_TYPE = 'F'
group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE;

-- == Delete superseded errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
delete from stage."e$_VERSIONED"
where ODI_PK in (
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by "ID") as KM_COPIES
    from (
      select ODI_PK, "ID" from stage."e$_VERSIONED"
      where ODI_ORIGIN = 'shop.scd2' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and "ID" is not null
      union all
      select null,
        "ID" from (select * from stage."e$_VERSIONED" where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where "ID" is not null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
  union all
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by "ID", "NAME", "CITY", KM_REASON, KM_VALUE) as KM_COPIES
    from (
      select ODI_PK, "ID", "NAME", "CITY", KM_REASON,
        KM_VALUE from stage."e$_VERSIONED"
      where ODI_ORIGIN = 'shop.scd2' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and "ID" is null
      union all
      select null, "ID", "NAME", "CITY", KM_REASON,
        KM_VALUE from (select * from stage."e$_VERSIONED" where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where "ID" is null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
);

-- == Flag rows for update [prepare, incremental-update, on dw]
update stage."i$_VERSIONED" as S
set IND_UPDATE = 'U'
where S.IND_UPDATE = 'I'
  and exists (
    select 1 from dw."VERSIONED" T
    where T."ID" = S."ID"
      and T."IS_CURRENT" = 1
      and (T."CITY")
      is not distinct from (S."CITY")
  );

-- == Analyze flags [prepare, guards, on dw]
-- Not for a handful of rows.
analyze stage."i$_VERSIONED" (IND_UPDATE);

-- == Withhold deletes [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
-- Any row warns: deletes are withheld, because a rejected row has no key and
--   could be any of those rows
delete from stage."i$_VERSIONED"
where IND_UPDATE = 'D'
  and exists (
    select 1 from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0
    where C0."ID" is null
  );

-- == Check delete limit [prepare, delete-limit, on dw]
-- Stops the run if this is over the delete limit.
select count(*) from stage."i$_VERSIONED" where IND_UPDATE = 'D';

-- == Check the clock [prepare, scd2, on dw]
-- Any row stops the run: the run's time is not after the start of the latest
--   version, so its period would be empty or reversed
select T."ID", T."VALID_FROM"
from dw."VERSIONED" T
where (T."VALID_FROM" >= cast(:KM_RUN_TIME as TIMESTAMP)
  or not (T."IS_CURRENT" = 1)
  and T."VALID_TO" > cast(:KM_RUN_TIME as TIMESTAMP))
  and ("ID") in (
    select "ID" from stage."i$_VERSIONED"
    where IND_UPDATE in ('I', 'D')
  );

-- == Synchronize deletions [apply, scd2, on dw]
-- Effect: marks rows as deleted, said to keep to the scope.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from stage."i$_VERSIONED" S
where S.IND_UPDATE = 'D' and exists (
  select 1 from dw."VERSIONED" T
  where T."ID" = S."ID"
    and T."IS_CURRENT" = 1
);
-- The step itself:
update dw."VERSIONED" as T
set "VALID_TO" = :KM_RUN_TIME, "IS_CURRENT" = 0
where T."IS_CURRENT" = 1
  and ("ID") in (
    select "ID" from stage."i$_VERSIONED"
    where IND_UPDATE = 'D'
  );

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from stage."i$_VERSIONED" S
where S.IND_UPDATE = 'U' and not exists (
  select 1 from dw."VERSIONED" T
  where T."ID" = S."ID"
    and T."IS_CURRENT" = 1
);
-- Then the rows that do not hold what was written:
select T."NAME" as KM_IS_2, T."CITY" as KM_IS_3,
  S."NAME" as KM_WAS_2, S."CITY" as KM_WAS_3
from stage."i$_VERSIONED" S, dw."VERSIONED" T
where S.IND_UPDATE = 'U'
  and T."ID" = S."ID"
  and T."IS_CURRENT" = 1
  and not ((T."NAME", T."CITY")
    is not distinct from (S."NAME", S."CITY"));
-- The step itself:
update dw."VERSIONED" as T
set "NAME" = S."NAME",
  "CITY" = S."CITY"
from stage."i$_VERSIONED" S
where S.IND_UPDATE = 'U'
  and T."ID" = S."ID"
  and T."IS_CURRENT" = 1;

-- == Close old versions [apply, scd2, on dw]
-- Effect: updates.
update dw."VERSIONED" as T
set "VALID_TO" = :KM_RUN_TIME, "IS_CURRENT" = 0
where T."IS_CURRENT" = 1
  and ("ID") in (
    select "ID" from stage."i$_VERSIONED"
    where IND_UPDATE = 'I'
  );

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from stage."i$_VERSIONED" S
where S.IND_UPDATE = 'I' and not exists (
  select 1 from dw."VERSIONED" T
  where T."ID" = S."ID"
    and T."IS_CURRENT" = 1
);
-- Then the rows that do not hold what was written:
select T."NAME" as KM_IS_2, T."CITY" as KM_IS_3,
  S."NAME" as KM_WAS_2, S."CITY" as KM_WAS_3
from stage."i$_VERSIONED" S, dw."VERSIONED" T
where S.IND_UPDATE = 'I'
  and T."ID" = S."ID"
  and T."IS_CURRENT" = 1
  and not ((T."NAME", T."CITY")
    is not distinct from (S."NAME", S."CITY"));
-- The step itself:
-- How many numbers to reserve:
select count(*) from stage."i$_VERSIONED" S
where S.IND_UPDATE = 'I';
-- With the first of them:
insert into dw."VERSIONED" (
  "ID", "NAME", "CITY", "SK", "VALID_FROM", "VALID_TO", "IS_CURRENT"
)
select S."ID", S."NAME", S."CITY",
  (:CUSTOMER_SEQ_NEXTVAL + (row_number() over () - 1)), :KM_RUN_TIME,
  '9999-12-31 00:00:00', 1
from stage."i$_VERSIONED" S
where S.IND_UPDATE = 'I';

-- == Delete previous errors [apply, error-tables, on dw]
-- Also if nothing differs.
delete from stage."e$_VERSIONED" as T
where ODI_ORIGIN = 'shop.scd2' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- #### If the database refuses a row, the apply phase is tried again in parts
-- After a rollback, the flow table's rows are held in a copy:
drop table if exists stage."i$_VERSIONED_5896f4f2";
create unlogged table stage."i$_VERSIONED_5896f4f2" as select S.*,
  dense_rank() over (order by S."ID") as KM_PART
from stage."i$_VERSIONED" S where 1 = 0;
create index "i$_VERSIONED_5896f4f2_fe4e774a" on stage."i$_VERSIONED_5896f4f2" (KM_PART);
insert into stage."i$_VERSIONED_5896f4f2" select S.*,
  dense_rank() over (order by S."ID") as KM_PART
from stage."i$_VERSIONED" S;
select coalesce(max(KM_PART), 0) from stage."i$_VERSIONED_5896f4f2";
-- Before each try, one of these:
delete from stage."i$_VERSIONED";
truncate stage."i$_VERSIONED";
-- The parts to try, with the flow table's columns for KM_FLOW_COLUMNS:
insert into stage."i$_VERSIONED" (KM_FLOW_COLUMNS)
select KM_FLOW_COLUMNS from stage."i$_VERSIONED_5896f4f2" where KM_PART between :KM_FIRST
  and :KM_LAST;
-- Each key that is refused alone is rejected:
insert into stage."e$_VERSIONED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.scd2',
  'DATABASE', 'DB', :KM_REFUSAL,
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_VERSIONED" S;
delete from stage."i$_VERSIONED_5896f4f2" where KM_PART between :KM_FIRST
  and :KM_LAST;

-- #### The limits are checked, and the transaction commits
-- The rows in scope, asked when a limit first needs them:
select count(*) from dw."VERSIONED" T where T."IS_CURRENT" = 1;
-- The source's rows, unless a step has counted them:
select count(*) from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0;
-- Before the apply phase, the rows to update, if max_updates is stated:
select count(*) from stage."i$_VERSIONED" where IND_UPDATE = 'U';
-- Otherwise the new and changed rows:
select count(*) from stage."i$_VERSIONED" where IND_UPDATE <> 'D';
-- If most rows may change, the values that the source has in each column:
select count(case when "CITY" is not null then 1 end) as KM_3
from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0;
-- If a column has none, the values that would go:
select count(case when "CITY" is not null then 1 end) as KM_3
from dw."VERSIONED" T
where T."IS_CURRENT" = 1
  and exists (select 1 from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0 where C0."ID" = T."ID");
-- If those are too many, the values that would be left:
select count(case when "CITY" is not null then 1 end) as KM_3
from dw."VERSIONED" T
where T."IS_CURRENT" = 1
  and not exists (select 1 from (select * from stage."c$_0VERSIONED" where KM_VANISHED is null) C0 where C0."ID" = T."ID")
  and not exists (select 1 from stage."i$_VERSIONED" D where D.IND_UPDATE = 'D'
      and D."ID" = T."ID");
-- The rows of each flag, to hold the steps' counts against:
select IND_UPDATE, count(*) from stage."i$_VERSIONED" group by IND_UPDATE;

-- == Drop work table [cleanup, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0VERSIONED";

-- == Drop flow table [cleanup, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."i$_VERSIONED";
