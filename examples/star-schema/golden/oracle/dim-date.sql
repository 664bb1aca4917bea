-- Mapping dim-date loads dw.DIM_DATE (oracle)
-- LKM compare-in-place: source and target are on one server, and
--   incremental-update needs only the rows that differ
-- IKM incremental-update
-- Its expressions and options have the mark 8e8ed70010aa

-- == Load data [prepare, compare-in-place, on dw]
-- Of these rows, those that differ from the target's:
select Q.CALENDAR_DAY as CALENDAR_DAY, Q.CALENDAR_MONTH as CALENDAR_MONTH
from (
  select D as CALENDAR_DAY, to_char(D, 'YYYY-MM') as CALENDAR_MONTH
  from (select date '2027-01-01' + level - 1 as D from dual connect by level <= 365)
) Q;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DW.DIM_DATE (
  CALENDAR_DAY DATE not null,
  CALENDAR_MONTH VARCHAR(7),
  primary key (CALENDAR_DAY)
);

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
insert into DW.DIM_DATE (
  CALENDAR_DAY, CALENDAR_MONTH
)
select S.CALENDAR_DAY, S.CALENDAR_MONTH
from (
  /* the source query above */
) S;

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
merge into DW.DIM_DATE T
using (select * from DW.I$_DIM_DATE where IND_UPDATE = 'U') S
on (T.CALENDAR_DAY = S.CALENDAR_DAY)
when matched then update
set CALENDAR_MONTH = S.CALENDAR_MONTH;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into DW.DIM_DATE (
  CALENDAR_DAY, CALENDAR_MONTH
)
select S.CALENDAR_DAY, S.CALENDAR_MONTH
from DW.I$_DIM_DATE S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- f86498fd54b2 The run stops if a query has wider columns than its model
-- 4d2c42b465d2   prepare Create target table
-- d25043097bbd   prepare Create check table
-- c21ca62f2753   prepare Create error table
-- 087ce850d6ed An empty target is filled directly
-- eb429ac3f0aa   prepare Delete previous summary
-- 0697e50f000a   apply Fill empty target
-- c0e6850f7ed2   apply Delete previous errors
-- a9e2154ef971 Otherwise, and after a bad row has rolled that back
-- 27cfe01626d5   prepare Drop old work table
-- 1c259beb66c6   prepare Create work table
-- e5efdd5fde9e   prepare Load data
-- 6b110d162c1e   prepare Read the tally
-- d369155164bb   prepare Delete the tally
-- 320b0aba8f2a   prepare Analyze work table
-- da86e20f2fed   prepare Check target key
-- f4a4868a79a0   prepare Drop old flow table
-- 124ffe59be0e   prepare Create flow table
-- 8d14ce85219c   prepare Insert flow into I$ table
-- 978c5c43819e   prepare Look for doubtful rows
-- 633b77201cc6   prepare Withdraw doubtful rows
-- 9d6dce0dc5d0   prepare Insert doubtful rows
-- dd0dd5fc7c98   prepare Analyze flow table
-- eb429ac3f0aa   prepare Delete previous summary
-- 9ff131b69797   prepare Reject missing values
-- 512f313abd13   prepare Reject repeated keys (DIM_DATE_PK)
-- 94e0a86782ef   prepare Remove rejected rows
-- b2c3d7f9d159   prepare Summarize errors
-- ca7adff24364   prepare Delete superseded errors
-- bbf5c6be0764   prepare Flag rows for update
-- a597b822f956   prepare Analyze flags
-- d1f2e044a35e   prepare Withhold deletes
-- 710177db6ba1   prepare Check delete limit
-- 0ed27ed96047   apply Update existing rows
-- 5cbd0eecce69   apply Insert new rows
-- c0e6850f7ed2   apply Delete previous errors
-- 0af80cb9c27c If the database refuses a row, the apply phase is tried again in parts
-- 3d28fdbce608 The limits are checked, and the transaction commits
-- aebbcdf92e78   cleanup Drop work table
-- 34231b1f3192   cleanup Drop flow table
