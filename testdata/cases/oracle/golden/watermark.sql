-- Mapping watermark loads dw.EVENTS (oracle)
-- LKM compare-in-place: source and target are on one server, and sync needs
--   only the rows that differ
-- IKM sync
-- watermark: CHANGED_AT, with an overlap of 15m0s
-- Its expressions and options have the mark 33bf6fbd7cd8

-- #### What km asks about the watermark
-- The run starts over if this finds no row:
select 1 from dual where exists (select 1 from DW.EVENTS T );
-- The next mark:
select nullif(regexp_replace(to_char(sys_extract_utc(max(CHANGED_AT)), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_HIGHEST from ODS.EVENTS EVENTS
where CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE);
-- Or, where it starts over:
select nullif(regexp_replace(to_char(sys_extract_utc(max(CHANGED_AT)), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_HIGHEST from ODS.EVENTS EVENTS;
-- Or, if that is in the future:
select nullif(regexp_replace(to_char(sys_extract_utc(max(CHANGED_AT)), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_HIGHEST from ODS.EVENTS EVENTS
where CHANGED_AT <= cast(:KM_WINDOW_END as TIMESTAMP(6) WITH TIME ZONE);
-- All rows, for a max_rejects in percent:
select count(*) from ODS.EVENTS EVENTS;
-- Before the commit, where to find the rejected rows again:
select nullif(regexp_replace(to_char(sys_extract_utc(min(CHANGED_AT)), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_FIRST,
  nullif(regexp_replace(to_char(sys_extract_utc(max(CHANGED_AT)), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
    '^-', 'BC ') || '+00:00', '+00:00') as KM_LAST,
  count(case when CHANGED_AT is null and 1 = 0 then 1 end) as KM_LOST
from STAGE.E$_EVENTS
where ODI_SESS_NO = :KM_ATTEMPT_ID;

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
create table STAGE.E$_EVENTS (
  ODI_ROW_ID VARCHAR2(4000 BYTE),
  ODI_ERR_TYPE VARCHAR2(1 CHAR),
  ODI_ERR_MESS VARCHAR2(250 CHAR),
  ODI_CHECK_DATE DATE,
  ID NUMBER(9),
  CHANGED_AT TIMESTAMP(6) WITH TIME ZONE,
    ODI_ORIGIN VARCHAR2(250 CHAR),
    ODI_CONS_NAME VARCHAR2(128 CHAR),
    ODI_CONS_TYPE VARCHAR2(2 CHAR),
    ODI_PK VARCHAR2(32 CHAR) primary key,
    ODI_SESS_NO VARCHAR2(36 CHAR),
    KM_REASON VARCHAR2(250 CHAR),
    KM_VALUE CLOB
);

-- == Read the watermark [prepare, km, on beside]
-- Where there is no mark to go by, the next one:
select nullif(regexp_replace(to_char(sys_extract_utc(max(CHANGED_AT)), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_HIGHEST from ODS.EVENTS EVENTS;

-- #### An empty target is filled directly
-- It is empty if this finds no row:
select 1 from DW.EVENTS where rownum = 1;

-- == Delete previous summary [prepare, error-tables, on dw]
delete from STAGE.SNP_CHECK_TAB
where ORIGIN = 'shop.watermark' and ERR_TYPE = 'F';

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
insert into DW.EVENTS (
  ID, CHANGED_AT
)
select S.ID, S.CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) S;

-- == Delete previous errors [apply, error-tables, on dw]
delete from STAGE.E$_EVENTS T
where ODI_ORIGIN = 'shop.watermark' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- #### Otherwise, and after a bad row has rolled that back

-- == Drop old work table [prepare, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.C$_0EVENTS purge;

-- == Create work table [prepare, sql-to-sql, on dw]
create table STAGE.C$_0EVENTS (
  KM_VANISHED VARCHAR2(1 CHAR),
  KM_TALLY NUMBER(19),
  ID NUMBER(9),
  CHANGED_AT TIMESTAMP(6) WITH TIME ZONE
) nologging;

-- == Load data [prepare, compare-in-place, on dw]
-- Only if the run reads all rows.
-- Only if no constraint of the source keeps the key unique.
insert /*+ append */ into STAGE.C$_0EVENTS (
  KM_VANISHED, KM_TALLY, ID, CHANGED_AT
)
select null as KM_VANISHED, cast(null as NUMBER(19)) as KM_TALLY, C0.ID as ID,
  C0.CHANGED_AT as CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0
where not exists (
  select 1 from DW.EVENTS T
  where T.ID = C0.ID
    and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
)
union all
select null, null, C0.ID, C0.CHANGED_AT
from (select ID from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0 group by ID having count(*) > 1) R, (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0
where C0.ID = R.ID
  and exists (
    select 1 from DW.EVENTS T
    where T.ID = C0.ID
      and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
  )
union all
select 'Y', null, T.ID, null
from (select ID from DW.EVENTS T where ID is not null) T
  left join (
    select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
    from ODS.EVENTS EVENTS
  ) C0 on T.ID = C0.ID
where C0.ID is null
union all
select 'N', count(*), null, null
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0;

-- == Load data [prepare, compare-in-place, on dw]
-- Only if the run reads all rows.
-- Only if a constraint of the source keeps the key unique.
insert /*+ append */ into STAGE.C$_0EVENTS (
  KM_VANISHED, KM_TALLY, ID, CHANGED_AT
)
select null as KM_VANISHED, cast(null as NUMBER(19)) as KM_TALLY, C0.ID as ID,
  C0.CHANGED_AT as CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0
where not exists (
  select 1 from DW.EVENTS T
  where T.ID = C0.ID
    and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
)
union all
select 'Y', null, T.ID, null
from (select ID from DW.EVENTS T where ID is not null) T
  left join (
    select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
    from ODS.EVENTS EVENTS
  ) C0 on T.ID = C0.ID
where C0.ID is null
union all
select 'N', count(*), null, null
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0;

-- == Load data [prepare, compare-in-place, on dw]
-- Only if the run reads just the changed rows.
-- Only if no constraint of the source keeps the key unique.
insert /*+ append */ into STAGE.C$_0EVENTS (
  KM_VANISHED, KM_TALLY, ID, CHANGED_AT
)
select null as KM_VANISHED, cast(null as NUMBER(19)) as KM_TALLY, C0.ID as ID,
  C0.CHANGED_AT as CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
  where (CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE)
    or CHANGED_AT is null
    or CHANGED_AT >= cast(:KM_RETRY_FIRST as TIMESTAMP(6) WITH TIME ZONE)
    and CHANGED_AT <= cast(:KM_RETRY_LAST as TIMESTAMP(6) WITH TIME ZONE))
) C0
where not exists (
  select 1 from DW.EVENTS T
  where T.ID = C0.ID
    and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
)
union all
select null, null, C0.ID, C0.CHANGED_AT
from (select ID from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
  where (CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE)
    or CHANGED_AT is null
    or CHANGED_AT >= cast(:KM_RETRY_FIRST as TIMESTAMP(6) WITH TIME ZONE)
    and CHANGED_AT <= cast(:KM_RETRY_LAST as TIMESTAMP(6) WITH TIME ZONE))
) C0 group by ID having count(*) > 1) R, (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
  where (CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE)
    or CHANGED_AT is null
    or CHANGED_AT >= cast(:KM_RETRY_FIRST as TIMESTAMP(6) WITH TIME ZONE)
    and CHANGED_AT <= cast(:KM_RETRY_LAST as TIMESTAMP(6) WITH TIME ZONE))
) C0
where C0.ID = R.ID
  and exists (
    select 1 from DW.EVENTS T
    where T.ID = C0.ID
      and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
  )
union all
select null, null, C0.ID, C0.CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
  where (case when CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE)
      or CHANGED_AT is null
      or CHANGED_AT >= cast(:KM_RETRY_FIRST as TIMESTAMP(6) WITH TIME ZONE)
      and CHANGED_AT <= cast(:KM_RETRY_LAST as TIMESTAMP(6) WITH TIME ZONE) then 0 else 1 end = 1)
) C0
where not exists (
  select 1 from DW.EVENTS T
  where T.ID = C0.ID
)
union all
select 'Y', null, T.ID, null
from (select ID from DW.EVENTS T where ID is not null) T
  left join (
    select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
    from ODS.EVENTS EVENTS
  ) C0 on T.ID = C0.ID
where C0.ID is null
union all
select 'N', count(*), null, null
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0;

-- == Load data [prepare, compare-in-place, on dw]
-- Only if the run reads just the changed rows.
-- Only if a constraint of the source keeps the key unique.
insert /*+ append */ into STAGE.C$_0EVENTS (
  KM_VANISHED, KM_TALLY, ID, CHANGED_AT
)
select null as KM_VANISHED, cast(null as NUMBER(19)) as KM_TALLY, C0.ID as ID,
  C0.CHANGED_AT as CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
  where (CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE)
    or CHANGED_AT is null
    or CHANGED_AT >= cast(:KM_RETRY_FIRST as TIMESTAMP(6) WITH TIME ZONE)
    and CHANGED_AT <= cast(:KM_RETRY_LAST as TIMESTAMP(6) WITH TIME ZONE))
) C0
where not exists (
  select 1 from DW.EVENTS T
  where T.ID = C0.ID
    and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
)
union all
select null, null, C0.ID, C0.CHANGED_AT
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
  where (case when CHANGED_AT >= cast(:KM_WINDOW_START as TIMESTAMP(6) WITH TIME ZONE)
      or CHANGED_AT is null
      or CHANGED_AT >= cast(:KM_RETRY_FIRST as TIMESTAMP(6) WITH TIME ZONE)
      and CHANGED_AT <= cast(:KM_RETRY_LAST as TIMESTAMP(6) WITH TIME ZONE) then 0 else 1 end = 1)
) C0
where not exists (
  select 1 from DW.EVENTS T
  where T.ID = C0.ID
)
union all
select 'Y', null, T.ID, null
from (select ID from DW.EVENTS T where ID is not null) T
  left join (
    select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
    from ODS.EVENTS EVENTS
  ) C0 on T.ID = C0.ID
where C0.ID is null
union all
select 'N', count(*), null, null
from (
  select EVENTS.ID as ID, EVENTS.CHANGED_AT as CHANGED_AT
  from ODS.EVENTS EVENTS
) C0;

-- == Read the tally [prepare, compare-in-place, on dw]
-- Only if "Load data" had rows.
select KM_TALLY from STAGE.C$_0EVENTS where KM_TALLY is not null;

-- == Delete the tally [prepare, compare-in-place, on dw]
-- Only if "Load data" had rows.
delete from STAGE.C$_0EVENTS where KM_TALLY is not null;

-- == Analyze work table [prepare, sql-to-sql, on dw]
-- Not for a handful of rows.
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'C$_0EVENTS',
    method_opt => 'for columns size 1 ID'
  );
end;
/

-- == Check target key [prepare, guards, on dw]
-- Only if no constraint keeps the key unique.
-- Any row stops the run: the key is not unique in the target
select ID
from DW.EVENTS T
where ID is not null
group by ID
having count(*) > 1;

-- == Drop old flow table [prepare, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.I$_EVENTS purge;

-- == Create flow table [prepare, flow-table, on dw]
create table STAGE.I$_EVENTS (
  IND_UPDATE VARCHAR2(1 CHAR),
  KM_REASON VARCHAR2(250 CHAR),
  KM_VALUE CLOB,
  ID NUMBER(9),
  CHANGED_AT TIMESTAMP(6) WITH TIME ZONE
) nologging;

-- == Insert flow into I$ table [prepare, incremental-update, on dw]
insert /*+ append */ into STAGE.I$_EVENTS (
  ID, CHANGED_AT, IND_UPDATE
)
select C0.ID, C0.CHANGED_AT, 'I'
from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
where C0.ID is not null
  and not exists (
    select 1 from DW.EVENTS T
    where T.ID = C0.ID
      and decode(T.CHANGED_AT, C0.CHANGED_AT, 0, 1) = 0
  );

-- == Look for doubtful rows [prepare, guards, on dw]
-- Only if no constraint of the source keeps the key unique.
select C0.ID
from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
group by C0.ID
having count(*) > 1 or C0.ID is null;

-- == Look for doubtful rows [prepare, guards, on dw]
-- Only if a constraint of the source keeps the key unique.
select C0.ID
from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
where C0.ID is null;

-- == Withdraw doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
delete from STAGE.I$_EVENTS
where (ID) in (
  select C0.ID
  from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
  group by C0.ID
  having count(*) > 1 or C0.ID is null
);

-- == Insert doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
insert into STAGE.I$_EVENTS (
  ID, CHANGED_AT, IND_UPDATE
)
select ID, CHANGED_AT, 'I'
from (
  select C0.*, count(*) over (partition by C0.ID) as KM_COPIES
  from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
) S
where KM_COPIES > 1 or ID is null;

-- == Insert deleted rows [prepare, sync, on dw]
insert into STAGE.I$_EVENTS (ID, IND_UPDATE)
select T.ID, 'D'
from DW.EVENTS T
where (T.ID) in (
  select ID from STAGE.C$_0EVENTS
  where KM_VANISHED is not null
)
  and not exists (
    select 1 from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
    where C0.ID = T.ID
  );

-- == Analyze flow table [prepare, incremental-update, on dw]
-- Not for a handful of rows.
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'I$_EVENTS',
    method_opt => 'for columns size 1 ID, IND_UPDATE size 8'
  );
end;
/

-- == Delete previous summary [prepare, error-tables, on dw]
delete from STAGE.SNP_CHECK_TAB
where ORIGIN = 'shop.watermark' and ERR_TYPE = 'F';

-- == Reject missing values [prepare, check, on dw]
insert into STAGE.E$_EVENTS (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  ID, CHANGED_AT
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', :KM_RUN_TIME,
  'shop.watermark',
  N.column1, 'NN', N.column1 || ' is NULL',
  S.ID, S.CHANGED_AT
from STAGE.I$_EVENTS S,
  (select 'ID' as column1 from dual) N
where (N.column1 = 'ID' and S.ID is null)
  and IND_UPDATE <> 'D';

-- == Reject repeated keys (EVENTS_PK) [prepare, check, on dw]
insert into STAGE.E$_EVENTS (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  ID, CHANGED_AT
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', :KM_RUN_TIME,
  'shop.watermark',
  'EVENTS_PK', 'PK', '(ID) is not unique',
  S.ID, S.CHANGED_AT
from STAGE.I$_EVENTS S
where (ID) in (
  select ID from STAGE.I$_EVENTS S
  where IND_UPDATE <> 'D'
  group by ID
  having count(*) > 1
)
  and IND_UPDATE <> 'D';

-- == Remove rejected rows [prepare, check, on dw]
-- Its rows go to the reject total.
delete from STAGE.I$_EVENTS S
where S.rowid in (
  select ODI_ROW_ID from STAGE.E$_EVENTS
  where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
);

-- == Summarize errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
insert into STAGE.SNP_CHECK_TAB (
  SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE,
  ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
)
select 'DW', 'EVENTS', 'DW.EVENTS',
  ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME,
  ODI_CONS_TYPE, count(*)
from STAGE.E$_EVENTS
where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ORIGIN = 'shop.watermark'
  and ODI_ERR_TYPE = 'F'
group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE;

-- == Delete superseded errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
delete from STAGE.E$_EVENTS
where ODI_PK in (
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by ID) as KM_COPIES
    from (
      select ODI_PK, ID from STAGE.E$_EVENTS
      where ODI_ORIGIN = 'shop.watermark' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and ID is not null
      union all
      select null,
        ID from (select * from STAGE.E$_EVENTS where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where ID is not null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
  union all
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by ID, CHANGED_AT) as KM_COPIES
    from (
      select ODI_PK, ID, CHANGED_AT from STAGE.E$_EVENTS
      where ODI_ORIGIN = 'shop.watermark' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and ID is null
      union all
      select null, ID,
        CHANGED_AT from (select * from STAGE.E$_EVENTS where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where ID is null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
);

-- == Flag rows for update [prepare, incremental-update, on dw]
update STAGE.I$_EVENTS S
set IND_UPDATE = 'U'
where S.IND_UPDATE = 'I'
  and exists (
    select 1 from DW.EVENTS T
    where T.ID = S.ID
  );

-- == Analyze flags [prepare, guards, on dw]
-- Not for a handful of rows.
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'I$_EVENTS',
    method_opt => 'for columns size 1 IND_UPDATE size 8'
  );
end;
/

-- == Withhold deletes [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
-- Any row warns: deletes are withheld, because a rejected row has no key and
--   could be any of those rows
delete from STAGE.I$_EVENTS
where IND_UPDATE = 'D'
  and exists (
    select 1 from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0
    where C0.ID is null
  );

-- == Check delete limit [prepare, delete-limit, on dw]
-- Stops the run if this is over the delete limit.
select count(*) from STAGE.I$_EVENTS where IND_UPDATE = 'D';

-- == Synchronize deletions [apply, sync, on dw]
-- Effect: removes rows, said to keep to the scope.
-- First, for each foreign key that would cascade, the rows that it would
--   reach:
select count(*) from CHILD_TABLE C
where (CHILD_KEY) in (select PARENT_KEY from (
select * from DW.EVENTS
where (ID) in (
  select ID from STAGE.I$_EVENTS
  where IND_UPDATE = 'D'
)
) D);
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from STAGE.I$_EVENTS S
where S.IND_UPDATE = 'D' and exists (
  select 1 from DW.EVENTS T
  where T.ID = S.ID
);
-- The step itself:
delete from DW.EVENTS
where (ID) in (
  select ID from STAGE.I$_EVENTS
  where IND_UPDATE = 'D'
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from STAGE.I$_EVENTS S
where S.IND_UPDATE = 'U' and not exists (
  select 1 from DW.EVENTS T
  where T.ID = S.ID
);
-- Then the rows that do not hold what was written:
select nullif(regexp_replace(to_char(sys_extract_utc(T.CHANGED_AT), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_IS_2,
  nullif(regexp_replace(to_char(sys_extract_utc(S.CHANGED_AT), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
    '^-', 'BC ') || '+00:00', '+00:00') as KM_WAS_2
from STAGE.I$_EVENTS S, DW.EVENTS T
where S.IND_UPDATE = 'U'
  and T.ID = S.ID
  and not (decode(T.CHANGED_AT, S.CHANGED_AT, 0, 1) = 0);
-- The step itself:
merge into DW.EVENTS T
using (select * from STAGE.I$_EVENTS where IND_UPDATE = 'U') S
on (T.ID = S.ID)
when matched then update
set CHANGED_AT = S.CHANGED_AT;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from STAGE.I$_EVENTS S
where S.IND_UPDATE = 'I' and not exists (
  select 1 from DW.EVENTS T
  where T.ID = S.ID
);
-- Then the rows that do not hold what was written:
select nullif(regexp_replace(to_char(sys_extract_utc(T.CHANGED_AT), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
  '^-', 'BC ') || '+00:00', '+00:00') as KM_IS_2,
  nullif(regexp_replace(to_char(sys_extract_utc(S.CHANGED_AT), 'SYYYY-MM-DD HH24:MI:SS.FF9'),
    '^-', 'BC ') || '+00:00', '+00:00') as KM_WAS_2
from STAGE.I$_EVENTS S, DW.EVENTS T
where S.IND_UPDATE = 'I'
  and T.ID = S.ID
  and not (decode(T.CHANGED_AT, S.CHANGED_AT, 0, 1) = 0);
-- The step itself:
insert into DW.EVENTS (
  ID, CHANGED_AT
)
select S.ID, S.CHANGED_AT
from STAGE.I$_EVENTS S
where S.IND_UPDATE = 'I';

-- == Delete previous errors [apply, error-tables, on dw]
delete from STAGE.E$_EVENTS T
where ODI_ORIGIN = 'shop.watermark' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- #### If the database refuses a row, the apply phase is tried again in parts
-- After a rollback, the flow table's rows are held in a copy:
drop table STAGE.I$_EVENTS_97D7CFFB purge;
create table STAGE.I$_EVENTS_97D7CFFB as select S.*,
  dense_rank() over (order by S.ID) as KM_PART
from STAGE.I$_EVENTS S where 1 = 0;
create index STAGE.I$_EVENTS_97D7CFFB_F3A5F102 on STAGE.I$_EVENTS_97D7CFFB (KM_PART);
insert into STAGE.I$_EVENTS_97D7CFFB select S.*,
  dense_rank() over (order by S.ID) as KM_PART
from STAGE.I$_EVENTS S;
select coalesce(max(KM_PART), 0) from STAGE.I$_EVENTS_97D7CFFB;
-- Before each try, one of these:
delete from STAGE.I$_EVENTS;
delete from STAGE.I$_EVENTS;
-- The parts to try, with the flow table's columns for KM_FLOW_COLUMNS:
insert into STAGE.I$_EVENTS (KM_FLOW_COLUMNS)
select KM_FLOW_COLUMNS from STAGE.I$_EVENTS_97D7CFFB where KM_PART between :KM_FIRST
  and :KM_LAST;
-- Each key that is refused alone is rejected:
insert into STAGE.E$_EVENTS (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  ID, CHANGED_AT
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', :KM_RUN_TIME,
  'shop.watermark',
  'DATABASE', 'DB', :KM_REFUSAL,
  S.ID, S.CHANGED_AT
from STAGE.I$_EVENTS S;
delete from STAGE.I$_EVENTS_97D7CFFB where KM_PART between :KM_FIRST
  and :KM_LAST;

-- #### The limits are checked, and the transaction commits
-- The rows in scope, asked when a limit first needs them:
select count(*) from DW.EVENTS T;
-- The source's rows, unless a step has counted them:
select count(*) from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0;
-- Before the apply phase, the rows to update, if max_updates is stated:
select count(*) from STAGE.I$_EVENTS where IND_UPDATE = 'U';
-- Otherwise the new and changed rows:
select count(*) from STAGE.I$_EVENTS where IND_UPDATE <> 'D';
-- If most rows may change, the values that the source has in each column:
select count(case when CHANGED_AT is not null then 1 end) as KM_2
from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0;
-- If a column has none, the values that would go:
select count(case when CHANGED_AT is not null then 1 end) as KM_2
from DW.EVENTS T
where exists (select 1 from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0 where C0.ID = T.ID);
-- If those are too many, the values that would be left:
select count(case when CHANGED_AT is not null then 1 end) as KM_2
from DW.EVENTS T
where not exists (select 1 from (select * from STAGE.C$_0EVENTS where KM_VANISHED is null) C0 where C0.ID = T.ID)
  and not exists (select 1 from STAGE.I$_EVENTS D where D.IND_UPDATE = 'D'
      and D.ID = T.ID);
-- The rows of each flag, to hold the steps' counts against:
select IND_UPDATE, count(*) from STAGE.I$_EVENTS group by IND_UPDATE;

-- == Drop work table [cleanup, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.C$_0EVENTS purge;

-- == Drop flow table [cleanup, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table STAGE.I$_EVENTS purge;
