-- Mapping one-server loads dw.NUMBERED.
-- Connect as the login of dw. The script takes no lock and writes no history,
-- so run it only while km is not loading the same table.
whenever sqlerror exit failure rollback
whenever oserror exit failure rollback
set define off
set sqlblanklines on
set serveroutput on
set autocommit on

alter session set
  nls_numeric_characters = '.,'
  time_zone = '+00:00'
  nls_date_language = 'AMERICAN'
  nls_calendar = 'GREGORIAN'
  nls_date_format = 'YYYY-MM-DD HH24:MI:SS'
  nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF'
  nls_timestamp_tz_format = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'
  nls_comp = 'BINARY'
  nls_sort = 'BINARY'
  ddl_lock_timeout = 10;
alter session disable parallel dml;
variable KM_RUN_ID varchar2(100)
variable KM_RUN_TIME varchar2(100)
variable KM_ATTEMPT_ID varchar2(100)
variable KM_READ number
variable KM_INSERT number
variable KM_UPDATE number
variable KM_DELETE number
variable KM_REJECT number
variable KM_IN_SCOPE number
variable KM_REPLACED number
variable KM_ROWS_1 number
variable KM_ROWS_2 number
variable KM_ROWS_3 number
variable REGION varchar2(4000)
begin
  :KM_RUN_TIME := to_char(current_timestamp, 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM');
  :KM_ATTEMPT_ID := to_char(systimestamp, 'YYYYMMDDHH24MISSFF4');
  :KM_RUN_ID := 'script-' || :KM_ATTEMPT_ID;
  :KM_READ := 0;
  :KM_INSERT := 0;
  :KM_UPDATE := 0;
  :KM_DELETE := 0;
  :KM_REJECT := 0;
  :KM_IN_SCOPE := 0;
  :KM_REPLACED := 0;
  :KM_ROWS_1 := 0;
  :KM_ROWS_2 := 0;
  :KM_ROWS_3 := 0;
  :REGION := 'O''Hare';
end;
/

-- Create check table (prepare)
declare
  n number := 0;
begin
  begin
    execute immediate 'create table STAGE.SNP_CHECK_TAB (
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
    )';
    n := sql%rowcount;
  exception when others then
    if sqlcode not in (-955, -1408, -1430, -2260, -2261, -2264, -2275) then
      raise;
    end if;
  end;
end;
/

-- Create error table (prepare)
declare
  n number := 0;
begin
  begin
    execute immediate 'create table STAGE.E$_NUMBERED (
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
    )';
    n := sql%rowcount;
  exception when others then
    if sqlcode not in (-955, -1408, -1430, -2260, -2261, -2264, -2275) then
      raise;
    end if;
  end;
end;
/

-- Drop old work table (prepare)
declare
  n number := 0;
begin
  begin
    execute immediate 'drop table STAGE.C$_0NUMBERED purge';
    n := sql%rowcount;
  exception when others then
    if sqlcode not in (-942, -980, -1418, -1432, -1434, -2289, -2443, -4043, -4080, -12003) then
      raise;
    end if;
  end;
end;
/

-- Create work table (prepare)
create table STAGE.C$_0NUMBERED (
  KM_VANISHED VARCHAR2(1 CHAR),
  KM_TALLY NUMBER(19),
  CODE VARCHAR2(10),
  REGION VARCHAR2(20)
) nologging;

-- Load data (prepare)
declare
  n number := 0;
begin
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
  n := sql%rowcount;
  :KM_ROWS_1 := n;
end;
/

-- Read the tally (prepare)
declare
  n number := 0;
begin
  if :KM_ROWS_1 > 0 then
    select (
      select KM_TALLY from STAGE.C$_0NUMBERED where KM_TALLY is not null
    ) into n from dual;
    :KM_READ := :KM_READ + n;
    :KM_READ := :KM_READ + n;
  end if;
end;
/

-- Delete the tally (prepare)
declare
  n number := 0;
begin
  if :KM_ROWS_1 > 0 then
    delete from STAGE.C$_0NUMBERED where KM_TALLY is not null;
    n := sql%rowcount;
  end if;
end;
/

-- Analyze work table (prepare)
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'C$_0NUMBERED',
    method_opt => 'for columns size 1 CODE'
  );
end;
/

-- Check target key (prepare)
declare
  n number := 0;
begin
  select count(*) into n from (
    select CODE
    from DW.NUMBERED T
    where CODE is not null
    group by CODE
    having count(*) > 1
  );
  if n > 0 then
    raise_application_error(-20002, 'the key is not unique in the target');
  end if;
end;
/

-- Drop old flow table (prepare)
declare
  n number := 0;
begin
  begin
    execute immediate 'drop table STAGE.I$_NUMBERED purge';
    n := sql%rowcount;
  exception when others then
    if sqlcode not in (-942, -980, -1418, -1432, -1434, -2289, -2443, -4043, -4080, -12003) then
      raise;
    end if;
  end;
end;
/

-- Create flow table (prepare)
create table STAGE.I$_NUMBERED (
  IND_UPDATE VARCHAR2(1 CHAR),
  KM_REASON VARCHAR2(250 CHAR),
  KM_VALUE CLOB,
  CODE VARCHAR2(10),
  REGION VARCHAR2(20)
) nologging;

-- Insert flow into I$ table (prepare)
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

-- Look for doubtful rows (prepare)
declare
  n number := 0;
begin
  select count(*) into n from (
    select C0.CODE
    from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
    group by C0.CODE
    having count(*) > 1 or C0.CODE is null
  );
  :KM_ROWS_2 := n;
end;
/

-- Withdraw doubtful rows (prepare)
declare
  n number := 0;
begin
  if :KM_ROWS_2 > 0 then
    delete from STAGE.I$_NUMBERED
    where (CODE) in (
      select C0.CODE
      from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
      group by C0.CODE
      having count(*) > 1 or C0.CODE is null
    );
    n := sql%rowcount;
  end if;
end;
/

-- Insert doubtful rows (prepare)
declare
  n number := 0;
begin
  if :KM_ROWS_2 > 0 then
    insert into STAGE.I$_NUMBERED (
      CODE, REGION, IND_UPDATE
    )
    select CODE, REGION, 'I'
    from (
      select C0.*, count(*) over (partition by C0.CODE) as KM_COPIES
      from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
    ) S
    where KM_COPIES > 1 or CODE is null;
    n := sql%rowcount;
  end if;
end;
/

-- Insert deleted rows (prepare)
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

-- Analyze flow table (prepare)
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'I$_NUMBERED',
    method_opt => 'for columns size 1 CODE, IND_UPDATE size 8'
  );
end;
/

-- Delete previous summary (prepare)
delete from STAGE.SNP_CHECK_TAB
where ORIGIN = 'shop.one-server' and ERR_TYPE = 'F';

-- Look for previous errors (prepare)
declare
  n number := 0;
begin
  select count(*) into n from (
    select 1 from dual
    where exists (select 1 from STAGE.E$_NUMBERED where ODI_ORIGIN = 'shop.one-server'
        and ODI_ERR_TYPE = 'F' and ODI_SESS_NO <> :KM_ATTEMPT_ID)
  );
  :KM_ROWS_3 := n;
end;
/

-- Reject missing values (prepare)
insert into STAGE.E$_NUMBERED (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  CODE, REGION
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', to_timestamp_tz(:KM_RUN_TIME, 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM'),
  'shop.one-server',
  N.column1, 'NN', N.column1 || ' is NULL',
  S.CODE, S.REGION
from STAGE.I$_NUMBERED S,
  (select 'CODE' as column1 from dual) N
where (N.column1 = 'CODE' and S.CODE is null)
  and IND_UPDATE <> 'D';

-- Reject repeated keys (UPDATE_KEY) (prepare)
insert into STAGE.E$_NUMBERED (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  CODE, REGION
)
select rawtohex(sys_guid()), :KM_ATTEMPT_ID, S.rowid, 'F', to_timestamp_tz(:KM_RUN_TIME, 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM'),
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

-- Remove rejected rows (prepare)
declare
  n number := 0;
begin
  delete from STAGE.I$_NUMBERED S
  where S.rowid in (
    select ODI_ROW_ID from STAGE.E$_NUMBERED
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
  );
  n := sql%rowcount;
  :KM_REJECT := :KM_REJECT + n;
end;
/

-- Summarize errors (prepare)
declare
  n number := 0;
begin
  if :KM_REJECT > 0 then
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
    n := sql%rowcount;
  end if;
end;
/

-- Delete superseded errors (prepare)
declare
  n number := 0;
begin
  if :KM_REJECT > 0 then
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
    n := sql%rowcount;
  end if;
end;
/

-- Flag rows for update (prepare)
update STAGE.I$_NUMBERED S
set IND_UPDATE = 'U'
where S.IND_UPDATE = 'I'
  and exists (
    select 1 from DW.NUMBERED T
    where T.CODE = S.CODE
  );

-- Analyze flags (prepare)
begin
  dbms_stats.gather_table_stats(
    ownname => 'STAGE',
    tabname => 'I$_NUMBERED',
    method_opt => 'for columns size 1 IND_UPDATE size 8'
  );
end;
/

-- Check scope (prepare)
declare
  n number := 0;
begin
  select count(*) into n from (
    select CODE
    from DW.NUMBERED T
    where case when (REGION = 'O''Hare') then 0 else 1 end = 1
      and (CODE) in (
        select CODE
        from STAGE.I$_NUMBERED
        where IND_UPDATE <> 'D'
      )
  );
  if n > 0 then
    raise_application_error(-20002, 'a key of the source belongs to a target row outside the mapping''s scope');
  end if;
end;
/

-- Spare rows outside the scope (prepare)
delete from STAGE.I$_NUMBERED S
where S.IND_UPDATE = 'D'
  and not exists (
    select 1 from DW.NUMBERED T
    where T.CODE = S.CODE
      and (REGION = 'O''Hare')
  );

-- Withhold deletes (prepare)
declare
  n number := 0;
begin
  if :KM_ROWS_2 > 0 then
    delete from STAGE.I$_NUMBERED
    where IND_UPDATE = 'D'
      and exists (
        select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
        where C0.CODE is null
      );
    n := sql%rowcount;
    if n > 0 then
      dbms_output.put_line('deletes are withheld, because a rejected row has no key and could be any of those rows');
    end if;
  end if;
end;
/

-- Check delete limit (prepare)
declare
  n number := 0;
begin
  select (
    select count(*) from STAGE.I$_NUMBERED where IND_UPDATE = 'D'
  ) into n from dual;
  select (
    select count(*) from DW.NUMBERED T where (REGION = 'O''Hare')
  ) into :KM_IN_SCOPE from dual;
  if n > 0 and :KM_READ = 0 then
    raise_application_error(-20001, 'the run would delete ' || n || ' of ' || :KM_IN_SCOPE || ' rows, because the source is empty; set max_deletes to allow it');
  end if;
  if n > 10 and n * 100 > 20 * :KM_IN_SCOPE then
    raise_application_error(-20001, 'the run would delete ' || n || ' of ' || :KM_IN_SCOPE || ' rows, more than the default limit of 20%; set max_deletes to allow it');
  end if;
end;
/

-- Count, and check the limit on rejected rows
begin
  select (
    select count(*) from DW.NUMBERED T where (REGION = 'O''Hare')
  ) into :KM_IN_SCOPE from dual;
  if :KM_REJECT > 0 and :KM_REJECT * 100 > 1 * :KM_READ then
    raise_application_error(-20001, :KM_REJECT || ' rows were rejected, more than max_rejects of 1%; set max_rejects to allow it');
  end if;
end;
/

-- Check that no column loses all its values
declare
  n number; blanked varchar2(128);
begin
  select (
    select greatest(0,
      case when NEW_VALUES.KM_2 + KEPT_VALUES.KM_2 = 0 then OLD_VALUES.KM_2 else 0 end)
    from (
      select count(case when REGION is not null then 1 end) as KM_2
      from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
    ) NEW_VALUES, (
      select count(case when REGION is not null then 1 end) as KM_2
      from DW.NUMBERED T
      where (REGION = 'O''Hare')
        and exists (select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0 where C0.CODE = T.CODE)
    ) OLD_VALUES, (
      select count(case when REGION is not null then 1 end) as KM_2
      from DW.NUMBERED T
      where (REGION = 'O''Hare')
        and not exists (select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0 where C0.CODE = T.CODE)
        and not exists (select 1 from STAGE.I$_NUMBERED D where D.IND_UPDATE = 'D'
            and D.CODE = T.CODE)
    ) KEPT_VALUES
  ) into n from dual;
  if n > 0 then
    select (
      select case
        when case when NEW_VALUES.KM_2 + KEPT_VALUES.KM_2 = 0 then OLD_VALUES.KM_2 else 0 end = n then 'REGION' end
      from (
        select count(case when REGION is not null then 1 end) as KM_2
        from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0
      ) NEW_VALUES, (
        select count(case when REGION is not null then 1 end) as KM_2
        from DW.NUMBERED T
        where (REGION = 'O''Hare')
          and exists (select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0 where C0.CODE = T.CODE)
      ) OLD_VALUES, (
        select count(case when REGION is not null then 1 end) as KM_2
        from DW.NUMBERED T
        where (REGION = 'O''Hare')
          and not exists (select 1 from (select * from STAGE.C$_0NUMBERED where KM_VANISHED is null) C0 where C0.CODE = T.CODE)
          and not exists (select 1 from STAGE.I$_NUMBERED D where D.IND_UPDATE = 'D'
              and D.CODE = T.CODE)
      ) KEPT_VALUES
    ) into blanked from dual;
    if n > 10 and n * 100 > 50 * :KM_IN_SCOPE then
      raise_application_error(-20001, 'the run would blank ' || n || ' values of column ' || blanked || ', and leave it none; set max_updates to allow it');
    end if;
  end if;
end;
/
set autocommit off

-- Synchronize deletions (apply)
declare
  n number := 0;
begin
  delete from DW.NUMBERED
  where (CODE) in (
    select CODE from STAGE.I$_NUMBERED
    where IND_UPDATE = 'D'
  )
    and (REGION = 'O''Hare');
  n := sql%rowcount;
  :KM_DELETE := :KM_DELETE + n;
end;
/

-- Update existing rows (apply)
declare
  n number := 0;
begin
  merge into DW.NUMBERED T
  using (select * from STAGE.I$_NUMBERED where IND_UPDATE = 'U') S
  on (T.CODE = S.CODE)
  when matched then update
  set REGION = S.REGION,
    LOADED_AT = to_timestamp_tz(:KM_RUN_TIME, 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM');
  n := sql%rowcount;
  :KM_UPDATE := :KM_UPDATE + n;
end;
/

-- Insert new rows (apply)
declare
  n number := 0;
begin
  insert into DW.NUMBERED (
    CODE, REGION, SK, LOADED_AT
  )
  select S.CODE, S.REGION, DW.ORDER_S.nextval, to_timestamp_tz(:KM_RUN_TIME, 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM')
  from STAGE.I$_NUMBERED S
  where S.IND_UPDATE = 'I';
  n := sql%rowcount;
  :KM_INSERT := :KM_INSERT + n;
end;
/

-- Delete previous errors (apply)
delete from STAGE.E$_NUMBERED T
where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID
  and (REGION = 'O''Hare');

-- Delete errors that were read again (apply)
declare
  n number := 0;
begin
  if :KM_ROWS_3 > 0 then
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
    n := sql%rowcount;
  end if;
end;
/

-- Check the limit on deleted rows
declare
  n number;
begin
  n := :KM_DELETE - :KM_REPLACED + greatest(0, :KM_REPLACED - :KM_INSERT);
  if n > 0 and :KM_READ = 0 then
    raise_application_error(-20001, 'the run would delete ' || n || ' of ' || :KM_IN_SCOPE || ' rows, because the source is empty; set max_deletes to allow it');
  end if;
  if n > 10 and n * 100 > 20 * :KM_IN_SCOPE then
    raise_application_error(-20001, 'the run would delete ' || n || ' of ' || :KM_IN_SCOPE || ' rows, more than the default limit of 20%; set max_deletes to allow it');
  end if;
  select count(*) into n from all_constraints C
    join all_constraints P on P.owner = C.r_owner and P.constraint_name = C.r_constraint_name
  where P.owner = 'DW' and P.table_name = 'NUMBERED'
    and C.status = 'ENABLED' and C.delete_rule <> 'NO ACTION';
  if n > 0 and :KM_DELETE > 0 then
    raise_application_error(-20001, 'the deletes may cascade to other rows; set allow_cascade to allow it');
  end if;
end;
/

commit;
set autocommit on

-- Count the rows that earlier runs rejected
declare
  n number;
begin
  select (
    select count(*) from (
      select distinct ODI_SESS_NO, ODI_ROW_ID from STAGE.E$_NUMBERED
      where ODI_ORIGIN = 'shop.one-server' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
    ) E
  ) into n from dual;
  if n > 0 then
    dbms_output.put_line('rows that earlier runs rejected are still in the error table: ' || n);
  end if;
end;
/

-- Drop work table (cleanup)
declare
  n number := 0;
begin
  begin
    execute immediate 'drop table STAGE.C$_0NUMBERED purge';
    n := sql%rowcount;
  exception when others then
    if sqlcode not in (-942, -980, -1418, -1432, -1434, -2289, -2443, -4043, -4080, -12003) then
      raise;
    end if;
  end;
end;
/

-- Drop flow table (cleanup)
declare
  n number := 0;
begin
  begin
    execute immediate 'drop table STAGE.I$_NUMBERED purge';
    n := sql%rowcount;
  exception when others then
    if sqlcode not in (-942, -980, -1418, -1432, -1434, -2289, -2443, -4043, -4080, -12003) then
      raise;
    end if;
  end;
end;
/

print KM_READ KM_INSERT KM_UPDATE KM_DELETE KM_REJECT
