-- Procedure summarise.
-- Connect as the login of dw. The script takes no lock and writes no history,
-- so run it only while km is not loading the same table.
-- It ends at the first error, without the steps of the failure phase.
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
variable KM_WITHHELD varchar2(4000)
variable KM_READ number
variable KM_INSERT number
variable KM_UPDATE number
variable KM_DELETE number
variable KM_REJECT number
variable KM_IN_SCOPE number
variable KM_REPLACED number
variable KM_EXPOSED number
variable KM_OUT number
variable KM_IN number
variable KM_ALLOWED number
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
  :KM_EXPOSED := 0;
  :KM_OUT := 0;
  :KM_IN := 0;
  :KM_ALLOWED := 0;
  :REGION := 'O''Hare';
end;
/
set autocommit off

-- Empty the summary (apply)
truncate table DW.SUMMARY;
commit;

-- Fill the summary (apply)
declare
  n number := 0;
begin
  insert into DW.SUMMARY select REGION, count(*) from ODS.ORDERS group by REGION;
  n := sql%rowcount;
  :KM_INSERT := :KM_INSERT + n;
end;
/

commit;
set autocommit on

-- Log (finish)
declare
  n number := 0;
begin
  insert into DW.RUN_LOG values (:KM_RUN_ID, :KM_INSERT, :KM_DELETE, 'for O''Hare_1');
  n := sql%rowcount;
  :KM_INSERT := :KM_INSERT + n;
end;
/

-- Fail if a limit was passed when it was too late to refuse
begin
  if :KM_WITHHELD is not null then
    raise_application_error(-20001, :KM_WITHHELD || '; the other steps are committed');
  end if;
end;
/

print KM_READ KM_INSERT KM_UPDATE KM_DELETE KM_REJECT
