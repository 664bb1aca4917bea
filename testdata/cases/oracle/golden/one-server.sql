-- Mapping one-server loads dw.NUMBERED (oracle)
-- LKM compare-in-place: source and target are on one server, and sync needs
--   only the rows that differ
-- IKM sync
-- Its expressions and options have the mark 474c5b804c85
-- scope: (REGION = '#REGION')
-- max_rejects: 1%
-- Sequence ORDER_SEQ on dw: select DW.ORDER_S.nextval from dual connect by
--   level <= :KM_COUNT

-- == Create check table [prepare, error-tables, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table STAGE.SNP_CHECK_TAB (
  CATALOG_NAME VARCHAR2(128 CHAR),
  SCHEMA_NAME VARCHAR2(128 CHAR),
  RESOURCE_NAME VARCHAR2(128 CHAR),
  FULL_RES_NAME VARCHAR2(261 CHAR),
  ERR_TYPE VARCHAR2(1 CHAR),
  ERR_MESS VARCHAR2(250 CHAR),
  CHECK_DATE DATE,
  ORIGIN VARCHAR2(250 CHAR),
  CONS_NAME VARCHAR2(128 CHAR),
  CONS_TYPE VARCHAR2(2 CHAR),
  ERR_COUNT NUMBER(10)
);

-- == Create error table [prepare, error-tables, on dw]
-- Ignores: exists
create table STAGE.E$_NUMBERED (
  ODI_ROW_ID VARCHAR2(4000 BYTE),
  ODI_ERR_TYPE VARCHAR2(1 CHAR),
  ODI_ERR_MESS VARCHAR2(250 CHAR),
  ODI_CHECK_DATE DATE,
  CODE VARCHAR2(10),
  REGION VARCHAR2(20),
  SK NUMBER,
  LOADED_AT DATE,
  ODI_ORIGIN VARCHAR2(250 CHAR),
  ODI_CONS_NAME VARCHAR2(128 CHAR),
  ODI_CONS_TYPE VARCHAR2(2 CHAR),
  ODI_PK VARCHAR2(32 CHAR) primary key,
  ODI_SESS_NO VARCHAR2(36 CHAR),
  KM_REASON VARCHAR2(250 CHAR),
  KM_VALUE CLOB
);

-- == Drop old work table [prepare, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.C$_0NUMBERED purge;

-- == Create work table [prepare, sql-to-sql, on dw]
create table STAGE.C$_0NUMBERED (
  KM_VANISHED VARCHAR2(1 CHAR),
  KM_TALLY NUMBER(19),
  CODE VARCHAR2(10),
  REGION VARCHAR2(20)
) nologging;

-- == Load data [prepare, compare-in-place, on dw]
insert /*+ append */ into STAGE.C$_0NUMBERED (
  KM_VANISHED, KM_TALLY, CODE, REGION
)
select null as KM_VANISHED, cast(null as NUMBER(19)) as KM_TALLY,
  C0.CODE as CODE, C0.REGION as REGION
from (
  select ORDERS.CODE as CODE, ORDERS.REGION as REGION
  from ODS.ORDERS ORDERS
  where (REGION = :REGION)
) C0
where not exists (
  select 1 from DW.NUMBERED T
  where T.CODE = C0.CODE
    and (REGION = 'O''Hare')
    and decode(T.REGION, C0.REGION, 0, 1) = 0
    and not exists (select 1 from STAGE.E$_NUMBERED E where E.CODE = T.CODE
        and ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F')
)
union all
select null, null, C0.CODE, C0.REGION
from (select CODE from (
  select ORDERS.CODE as CODE, ORDERS.REGION as REGION
  from ODS.ORDERS ORDERS
  where (REGION = :REGION)
) C0 group by CODE having count(*) > 1) R, (
  select ORDERS.CODE as CODE, ORDERS.REGION as REGION
  from ODS.ORDERS ORDERS
  where (REGION = :REGION)
) C0
where C0.CODE = R.CODE
  and exists (
    select 1 from DW.NUMBERED T
    where T.CODE = C0.CODE
      and (REGION = 'O''Hare')
      and decode(T.REGION, C0.REGION, 0, 1) = 0
      and not exists (select 1 from STAGE.E$_NUMBERED E where E.CODE = T.CODE
          and ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F')
  )
union all
select 'Y', null, T.CODE, null
from (select CODE from DW.NUMBERED T where CODE is not null
    and (REGION = 'O''Hare')) T
  left join (
    select ORDERS.CODE as CODE, ORDERS.REGION as REGION
    from ODS.ORDERS ORDERS
    where (REGION = :REGION)
  ) C0 on T.CODE = C0.CODE
where C0.CODE is null
union all
select 'N', count(*), null, null
from (
  select ORDERS.CODE as CODE, ORDERS.REGION as REGION
  from ODS.ORDERS ORDERS
  where (REGION = :REGION)
) C0;

-- == Read the tally [prepare, compare-in-place, on dw]
-- Only if "Load data" had rows.
select KM_TALLY from STAGE.C$_0NUMBERED where KM_TALLY is not null;

-- == Delete the tally [prepare, compare-in-place, on dw]
-- Only if "Load data" had rows.
delete from STAGE.C$_0NUMBERED where KM_TALLY is not null;

-- == Analyze work table [prepare, sql-to-sql, on dw]
-- Not for a handful of rows.
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'C$_0NUMBERED',
    method_opt => 'for columns size 1 CODE'
  );
end;
/

-- == Check target key [prepare, guards, on dw]
-- Only if no constraint keeps the key unique.
-- Any row stops the run: the key is not unique in the target
select CODE
from DW.NUMBERED T
where CODE is not null
group by CODE
having count(*) > 1;

-- == Drop old flow table [prepare, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.I$_NUMBERED purge;

-- == Create flow table [prepare, flow-table, on dw]
create table STAGE.I$_NUMBERED (
  IND_UPDATE VARCHAR2(1 CHAR),
  KM_REASON VARCHAR2(250 CHAR),
  KM_VALUE CLOB,
  CODE VARCHAR2(10),
  REGION VARCHAR2(20)
) nologging;

-- == Insert flow into I$ table [prepare, incremental-update, on dw]
insert /*+ append */ into STAGE.I$_NUMBERED (
  CODE, REGION, IND_UPDATE
)
select C0.CODE, C0.REGION, 'I'
from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
where C0.CODE is not null
  and not exists (
    select 1 from DW.NUMBERED T
    where T.CODE = C0.CODE
      and decode(T.REGION, C0.REGION, 0, 1) = 0
  );

-- == Look for doubtful rows [prepare, guards, on dw]
select C0.CODE
from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
group by C0.CODE
having count(*) > 1 or C0.CODE is null;

-- == Withdraw doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
delete from STAGE.I$_NUMBERED
where (CODE) in (
  select C0.CODE
  from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
  group by C0.CODE
  having count(*) > 1 or C0.CODE is null
);

-- == Insert doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
insert into STAGE.I$_NUMBERED (
  CODE, REGION, IND_UPDATE
)
select CODE, REGION, 'I'
from (
  select C0.*, count(*) over (partition by C0.CODE) as KM_COPIES
  from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
) S
where KM_COPIES > 1 or CODE is null;

-- == Insert deleted rows [prepare, sync, on dw]
insert into STAGE.I$_NUMBERED (CODE, IND_UPDATE)
select T.CODE, 'D'
from DW.NUMBERED T
where (T.CODE) in (
  select CODE from STAGE.C$_0NUMBERED
  where KM_VANISHED is not null
)
  and (REGION = 'O''Hare')
  and not exists (
    select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
    where C0.CODE = T.CODE
  );

-- == Analyze flow table [prepare, incremental-update, on dw]
-- Not for a handful of rows.
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'I$_NUMBERED',
    method_opt => 'for columns size 1 CODE, IND_UPDATE size 8'
  );
end;
/

-- == Delete previous summary [prepare, error-tables, on dw]
delete from STAGE.SNP_CHECK_TAB
where ORIGIN = 'shop.one-server' and ERR_TYPE = 'F';

-- == Look for previous errors [prepare, error-tables, on dw]
select 1 from dual
where exists (select 1 from STAGE.E$_NUMBERED where ODI_ORIGIN = 'shop.one-server'
    and ODI_ERR_TYPE = 'F' and ODI_SESS_NO <> :KM_ATTEMPT_ID);

-- == Reject missing values [prepare, check, on dw]
insert into STAGE.E$_NUMBERED (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  CODE, REGION
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', :KM_RUN_TIME,
  'shop.one-server',
  N.column1, 'NN', N.column1 || ' is NULL',
  S.CODE, S.REGION
from STAGE.I$_NUMBERED S,
  (select 'CODE' as column1 from dual) N
where (N.column1 = 'CODE' and S.CODE is null)
  and IND_UPDATE <> 'D';

-- == Reject repeated keys (UPDATE_KEY) [prepare, check, on dw]
insert into STAGE.E$_NUMBERED (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  CODE, REGION
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', :KM_RUN_TIME,
  'shop.one-server',
  'UPDATE_KEY', 'AK', '(CODE) is not unique',
  S.CODE, S.REGION
from STAGE.I$_NUMBERED S
where (CODE) in (
  select CODE from STAGE.I$_NUMBERED S
  where IND_UPDATE <> 'D'
  group by CODE
  having count(*) > 1
)
  and IND_UPDATE <> 'D';

-- == Remove rejected rows [prepare, check, on dw]
-- Its rows go to the reject total.
delete from STAGE.I$_NUMBERED S
where S.rowid in (
  select ODI_ROW_ID from STAGE.E$_NUMBERED
  where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
);

-- == Summarize errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
insert into STAGE.SNP_CHECK_TAB (
  SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE,
  ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
)
select 'DW', 'NUMBERED', 'DW.NUMBERED',
  ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME,
  ODI_CONS_TYPE, count(*)
from STAGE.E$_NUMBERED
where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ORIGIN = 'shop.one-server'
  and ODI_ERR_TYPE = 'F'
group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE;

-- == Delete superseded errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
delete from STAGE.E$_NUMBERED
where ODI_PK in (
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by CODE) as KM_COPIES
    from (
      select ODI_PK, CODE from STAGE.E$_NUMBERED
      where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and CODE is not null
      union all
      select null,
        CODE from (select * from STAGE.E$_NUMBERED where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where CODE is not null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
  union all
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by CODE, REGION) as KM_COPIES
    from (
      select ODI_PK, CODE, REGION from STAGE.E$_NUMBERED
      where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and CODE is null
      union all
      select null, CODE,
        REGION from (select * from STAGE.E$_NUMBERED where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where CODE is null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
);

-- == Flag rows for update [prepare, incremental-update, on dw]
update STAGE.I$_NUMBERED S
set IND_UPDATE = 'U'
where S.IND_UPDATE = 'I'
  and exists (
    select 1 from DW.NUMBERED T
    where T.CODE = S.CODE
  );

-- == Analyze flags [prepare, guards, on dw]
-- Not for a handful of rows.
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'I$_NUMBERED',
    method_opt => 'for columns size 1 IND_UPDATE size 8'
  );
end;
/

-- == Check scope [prepare, guards, on dw]
-- Any row stops the run: a key of the source belongs to a target row outside
--   the mapping's scope
select CODE
from DW.NUMBERED T
where case when (REGION = 'O''Hare') then 0 else 1 end = 1
  and (CODE) in (
    select CODE
    from STAGE.I$_NUMBERED
    where IND_UPDATE <> 'D'
  );

-- == Spare rows outside the scope [prepare, guards, on dw]
delete from STAGE.I$_NUMBERED S
where S.IND_UPDATE = 'D'
  and not exists (
    select 1 from DW.NUMBERED T
    where T.CODE = S.CODE
      and (REGION = 'O''Hare')
  );

-- == Withhold deletes [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
-- Any row warns: deletes are withheld, because a rejected row has no key and
--   could be any of those rows
delete from STAGE.I$_NUMBERED
where IND_UPDATE = 'D'
  and exists (
    select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
    where C0.CODE is null
  );

-- == Check delete limit [prepare, delete-limit, on dw]
-- Stops the run if this is over the delete limit.
select count(*) from STAGE.I$_NUMBERED where IND_UPDATE = 'D';

-- == Synchronize deletions [apply, sync, on dw]
-- Effect: removes rows, said to keep to the scope.
-- First, for each foreign key that would cascade, the rows that it would
--   reach:
select count(*) from CHILD_TABLE C
where (CHILD_KEY) in (select PARENT_KEY from (
select * from DW.NUMBERED
where (CODE) in (
  select CODE from STAGE.I$_NUMBERED
  where IND_UPDATE = 'D'
)
  and (REGION = 'O''Hare')
) D);
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from STAGE.I$_NUMBERED S
where S.IND_UPDATE = 'D' and exists (
  select 1 from DW.NUMBERED T
  where T.CODE = S.CODE
    and (REGION = 'O''Hare')
);
-- The step itself:
delete from DW.NUMBERED
where (CODE) in (
  select CODE from STAGE.I$_NUMBERED
  where IND_UPDATE = 'D'
)
  and (REGION = 'O''Hare');

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from STAGE.I$_NUMBERED S
where S.IND_UPDATE = 'U' and not exists (
  select 1 from DW.NUMBERED T
  where T.CODE = S.CODE
);
-- Then the rows that do not hold what was written:
select T.REGION as KM_IS_2,
  S.REGION as KM_WAS_2
from STAGE.I$_NUMBERED S, DW.NUMBERED T
where S.IND_UPDATE = 'U'
  and T.CODE = S.CODE
  and not (decode(T.REGION, S.REGION, 0, 1) = 0);
-- The step itself:
merge into DW.NUMBERED T
using (select * from STAGE.I$_NUMBERED where IND_UPDATE = 'U') S
on (T.CODE = S.CODE)
when matched then update
set REGION = S.REGION,
  LOADED_AT = :KM_RUN_TIME;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from STAGE.I$_NUMBERED S
where S.IND_UPDATE = 'I' and not exists (
  select 1 from DW.NUMBERED T
  where T.CODE = S.CODE
);
-- Then the rows that do not hold what was written:
select T.REGION as KM_IS_2,
  S.REGION as KM_WAS_2
from STAGE.I$_NUMBERED S, DW.NUMBERED T
where S.IND_UPDATE = 'I'
  and T.CODE = S.CODE
  and not (decode(T.REGION, S.REGION, 0, 1) = 0);
-- The step itself:
insert into DW.NUMBERED (
  CODE, REGION, SK, LOADED_AT
)
select S.CODE, S.REGION, DW.ORDER_S.nextval, :KM_RUN_TIME
from STAGE.I$_NUMBERED S
where S.IND_UPDATE = 'I';

-- == Delete previous errors [apply, error-tables, on dw]
delete from STAGE.E$_NUMBERED T
where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID
  and (REGION = 'O''Hare');

-- == Delete errors that were read again [apply, error-tables, on dw]
-- Only if "Look for previous errors" had rows.
delete from STAGE.E$_NUMBERED
where ODI_PK in (
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by CODE) as KM_COPIES
    from (
      select ODI_PK, CODE from STAGE.E$_NUMBERED
      where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and CODE is not null
      union all
      select null,
        CODE from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
      where CODE is not null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
  union all
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by CODE, REGION) as KM_COPIES
    from (
      select ODI_PK, CODE, REGION from STAGE.E$_NUMBERED
      where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and CODE is null
      union all
      select null, CODE,
        REGION from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
      where CODE is null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
);

-- #### If the database refuses a row, the apply phase is tried again in parts
-- After a rollback, the flow table's rows are held in a copy:
drop table STAGE.I$_NUMBERED_C4B26201 purge;
create table STAGE.I$_NUMBERED_C4B26201 as select S.*,
  dense_rank() over (order by S.CODE) as KM_PART
from STAGE.I$_NUMBERED S where 1 = 0;
create index STAGE.I$_NUMBERED_C4B26201_065CAD47 on STAGE.I$_NUMBERED_C4B26201 (KM_PART);
insert into STAGE.I$_NUMBERED_C4B26201 select S.*,
  dense_rank() over (order by S.CODE) as KM_PART
from STAGE.I$_NUMBERED S;
select coalesce(max(KM_PART), 0) from STAGE.I$_NUMBERED_C4B26201;
-- Before each try, one of these:
delete from STAGE.I$_NUMBERED;
delete from STAGE.I$_NUMBERED;
-- The parts to try, with the flow table's columns for KM_FLOW_COLUMNS:
insert into STAGE.I$_NUMBERED (KM_FLOW_COLUMNS)
select KM_FLOW_COLUMNS from STAGE.I$_NUMBERED_C4B26201 where KM_PART between :KM_FIRST
  and :KM_LAST;
-- Each key that is refused alone is rejected:
insert into STAGE.E$_NUMBERED (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  CODE, REGION
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', :KM_RUN_TIME,
  'shop.one-server',
  'DATABASE', 'DB', :KM_REFUSAL,
  S.CODE, S.REGION
from STAGE.I$_NUMBERED S;
delete from STAGE.I$_NUMBERED_C4B26201 where KM_PART between :KM_FIRST
  and :KM_LAST;

-- #### The limits are checked, and the transaction commits
-- The rows in scope, asked when a limit first needs them:
select count(*) from DW.NUMBERED T where (REGION = 'O''Hare');
-- The source's rows, unless a step has counted them:
select count(*) from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0;
-- Before the apply phase, the rows to update, if max_updates is stated:
select count(*) from STAGE.I$_NUMBERED where IND_UPDATE = 'U';
-- Otherwise the new and changed rows:
select count(*) from STAGE.I$_NUMBERED where IND_UPDATE <> 'D';
-- If most rows may change, the values that the source has in each column:
select count(case when REGION is not null then 1 end) as KM_2
from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0;
-- If a column has none, the values that would go:
select count(case when REGION is not null then 1 end) as KM_2
from DW.NUMBERED T
where (REGION = 'O''Hare')
  and exists (select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0 where C0.CODE = T.CODE);
-- If those are too many, the values that would be left:
select count(case when REGION is not null then 1 end) as KM_2
from DW.NUMBERED T
where (REGION = 'O''Hare')
  and not exists (select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0 where C0.CODE = T.CODE)
  and not exists (select 1 from STAGE.I$_NUMBERED D where D.IND_UPDATE = 'D'
      and D.CODE = T.CODE);
-- The rows that earlier runs rejected, and that are still open:
select count(*) from (
  select distinct ODI_SESS_NO, ODI_ROW_ID from STAGE.E$_NUMBERED
  where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
    and ODI_SESS_NO <> :KM_ATTEMPT_ID
) E;
-- The rows of each flag, to hold the steps' counts against:
select IND_UPDATE, count(*) from STAGE.I$_NUMBERED group by IND_UPDATE;

-- == Drop work table [cleanup, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.C$_0NUMBERED purge;

-- == Drop flow table [cleanup, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.I$_NUMBERED purge;
