-- Mapping append loads dw.RELOADED (postgres)
-- LKM sql-to-sql: append does not say "accepts: changes"
-- IKM append
-- Reads all rows: sql-to-sql loads every row
-- Its expressions and options have the mark 5756a9b4a990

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
create table stage."e$_RELOADED" (
  ODI_ROW_ID text,
  ODI_ERR_TYPE varchar(1),
  ODI_ERR_MESS varchar(250),
  ODI_CHECK_DATE timestamp(0),
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40),
  ODI_ORIGIN varchar(250),
  ODI_CONS_NAME varchar(128),
  ODI_CONS_TYPE varchar(2),
  ODI_PK varchar(32) primary key,
  ODI_SESS_NO varchar(36),
  KM_REASON varchar(250),
  KM_VALUE text
);

-- #### An empty target is filled directly
-- It is empty if this finds no row:
select 1 from dw."RELOADED" limit 1;

-- == Delete previous summary [prepare, error-tables, on dw]
delete from stage.snp_check_tab
where ORIGIN = 'shop.append' and ERR_TYPE = 'F';

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
-- Read on erp:
select "CUSTOMERS"."ID" as "ID", "CUSTOMERS"."NAME" as "NAME",
  "CUSTOMERS"."CITY" as "CITY"
from erp."CUSTOMERS" "CUSTOMERS";
-- For each row:
insert into dw."RELOADED" (
  "ID", "NAME", "CITY"
) values (
  :"ID", :"NAME", :"CITY"
);

-- == Delete previous errors [apply, error-tables, on dw]
delete from stage."e$_RELOADED" as T
where ODI_ORIGIN = 'shop.append' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- #### Otherwise, and after a bad row has rolled that back

-- == Drop old work table [prepare, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0RELOADED";

-- == Create work table [prepare, sql-to-sql, on dw]
create unlogged table stage."c$_0RELOADED" (
  KM_REASON varchar(250),
  KM_VALUE text,
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40)
) with (autovacuum_enabled = false);

-- == Load data [prepare, sql-to-sql, on dw]
-- Read on erp:
select "CUSTOMERS"."ID" as "ID", "CUSTOMERS"."NAME" as "NAME",
  "CUSTOMERS"."CITY" as "CITY"
from erp."CUSTOMERS" "CUSTOMERS";
-- For each row:
insert into stage."c$_0RELOADED" (
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
) values (
  :"ID", :"NAME", :"CITY", :KM_REASON, :KM_VALUE
);

-- == Analyze work table [prepare, sql-to-sql, on dw]
-- Not for a handful of rows.
analyze stage."c$_0RELOADED" ("ID");

-- == Drop old flow table [prepare, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."i$_RELOADED";

-- == Create flow table [prepare, flow-table, on dw]
create unlogged table stage."i$_RELOADED" (
  IND_UPDATE varchar(1),
  KM_REASON varchar(250),
  KM_VALUE text,
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40)
) with (autovacuum_enabled = false);

-- == Insert flow into I$ table [prepare, append, on dw]
insert into stage."i$_RELOADED" (
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE, IND_UPDATE
)
select C0."ID", C0."NAME", C0."CITY", KM_REASON, KM_VALUE, 'I'
from stage."c$_0RELOADED" C0;

-- == Analyze flow table [prepare, append, on dw]
-- Not for a handful of rows.
analyze stage."i$_RELOADED" ("ID", IND_UPDATE);

-- == Delete previous summary [prepare, error-tables, on dw]
delete from stage.snp_check_tab
where ORIGIN = 'shop.append' and ERR_TYPE = 'F';

-- == Reject values that do not fit [prepare, check, on dw]
insert into stage."e$_RELOADED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.append',
  'TYPE', 'DT', S.KM_REASON,
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_RELOADED" S
where S.KM_REASON is not null;

-- == Reject missing values [prepare, check, on dw]
insert into stage."e$_RELOADED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.append',
  N.column1, 'NN', N.column1 || ' is NULL',
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_RELOADED" S,
  (values ('ID'), ('NAME')) N
where (N.column1 = 'ID' and S."ID" is null
  or N.column1 = 'NAME' and S."NAME" is null)
  and S.KM_REASON is null
  and IND_UPDATE <> 'D';

-- == Reject repeated keys (RELOADED_pk) [prepare, check, on dw]
insert into stage."e$_RELOADED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.append',
  'RELOADED_pk', 'PK', '(ID) is not unique',
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_RELOADED" S
where ("ID") in (
  select "ID" from stage."i$_RELOADED" S
  where IND_UPDATE <> 'D'
  group by "ID"
  having count(*) > 1
)
  and IND_UPDATE <> 'D';

-- == Remove rejected rows [prepare, check, on dw]
-- Its rows go to the reject total.
delete from stage."i$_RELOADED" as S
where S.ctid in (
  select ODI_ROW_ID::tid from (
    select ODI_ROW_ID from stage."e$_RELOADED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
  ) E
);

-- == Summarize errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
insert into stage.snp_check_tab (
  SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE,
  ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
)
select 'dw', 'RELOADED', 'dw."RELOADED"',
  ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME,
  ODI_CONS_TYPE, count(*)
from stage."e$_RELOADED"
where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ORIGIN = 'shop.append'
  and ODI_ERR_TYPE = 'F'
group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE;

-- == Delete superseded errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
delete from stage."e$_RELOADED"
where ODI_PK in (
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by "ID") as KM_COPIES
    from (
      select ODI_PK, "ID" from stage."e$_RELOADED"
      where ODI_ORIGIN = 'shop.append' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and "ID" is not null
      union all
      select null,
        "ID" from (select * from stage."e$_RELOADED" where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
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
        KM_VALUE from stage."e$_RELOADED"
      where ODI_ORIGIN = 'shop.append' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and "ID" is null
      union all
      select null, "ID", "NAME", "CITY", KM_REASON,
        KM_VALUE from (select * from stage."e$_RELOADED" where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where "ID" is null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
);

-- == Check delete limit [prepare, delete-limit, on dw]
-- Stops the run if this is over the delete limit.
select (
  select count(*) from dw."RELOADED" T
) - (
  select count(*) from stage."i$_RELOADED" where IND_UPDATE = 'I'
);

-- == Delete all rows [apply, append, on dw]
-- Effect: empties the scope, said to keep to the scope.
-- First, if a foreign key would cascade, so that no row gains a child unseen:
select count(*) from (
  select * from dw."RELOADED"
    for update
) D;
-- First, for each foreign key that would cascade, the rows that it would
--   reach:
select count(*) from CHILD_TABLE C
where (CHILD_KEY) in (select PARENT_KEY from (
select * from dw."RELOADED"
) D);
-- The step itself:
delete from dw."RELOADED";

-- == Insert new rows [apply, append, on dw]
-- Effect: inserts.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the rows before and after:
select count(*) from dw."RELOADED" T;
-- The step itself:
insert into dw."RELOADED" (
  "ID", "NAME", "CITY"
)
select S."ID", S."NAME", S."CITY"
from stage."i$_RELOADED" S
where S.IND_UPDATE = 'I';

-- == Delete previous errors [apply, error-tables, on dw]
delete from stage."e$_RELOADED" as T
where ODI_ORIGIN = 'shop.append' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- #### If the database refuses a row, the apply phase is tried again in parts
-- After a rollback, the flow table's rows are held in a copy:
drop table if exists stage."i$_RELOADED_38795381";
create unlogged table stage."i$_RELOADED_38795381" as select S.*,
  dense_rank() over (order by S."ID") as KM_PART
from stage."i$_RELOADED" S where 1 = 0;
create index "i$_RELOADED_38795381_234447da" on stage."i$_RELOADED_38795381" (KM_PART);
insert into stage."i$_RELOADED_38795381" select S.*,
  dense_rank() over (order by S."ID") as KM_PART
from stage."i$_RELOADED" S;
select coalesce(max(KM_PART), 0) from stage."i$_RELOADED_38795381";
-- Before each try, one of these:
delete from stage."i$_RELOADED";
truncate stage."i$_RELOADED";
-- The parts to try, with the flow table's columns for KM_FLOW_COLUMNS:
insert into stage."i$_RELOADED" (KM_FLOW_COLUMNS)
select KM_FLOW_COLUMNS from stage."i$_RELOADED_38795381" where KM_PART between :KM_FIRST
  and :KM_LAST;
-- Each key that is refused alone is rejected:
insert into stage."e$_RELOADED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.append',
  'DATABASE', 'DB', :KM_REFUSAL,
  S."ID", S."NAME", S."CITY", KM_REASON, KM_VALUE
from stage."i$_RELOADED" S;
delete from stage."i$_RELOADED_38795381" where KM_PART between :KM_FIRST
  and :KM_LAST;

-- #### The limits are checked, and the transaction commits
-- The rows in scope, asked when a limit first needs them:
select count(*) from dw."RELOADED" T;
-- The source's rows, unless a step has counted them:
select count(*) from stage."c$_0RELOADED" C0;
-- If most rows may change, the values that the source has in each column:
select count(case when "CITY" is not null then 1 end) as KM_3
from stage."c$_0RELOADED" C0;
-- If a column has none, the values that would go:
select count(case when "CITY" is not null then 1 end) as KM_3
from dw."RELOADED" T;
-- The rows of each flag, to hold the steps' counts against:
select IND_UPDATE, count(*) from stage."i$_RELOADED" group by IND_UPDATE;

-- == Drop work table [cleanup, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0RELOADED";

-- == Drop flow table [cleanup, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."i$_RELOADED";
