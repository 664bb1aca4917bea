-- Mapping dim-date loads dw.DIM_DATE (sqlite)
-- LKM compare: incremental-update needs only the rows that differ
-- IKM incremental-update
-- Its expressions and options have the mark 8e8ed70010aa

-- == Load data (compare) [prepare, compare, on dw]
-- Read on dw:
select Q.CALENDAR_DAY as CALENDAR_DAY, Q.CALENDAR_MONTH as CALENDAR_MONTH
from (
  with recursive DAYS (D) as (select '2027-01-01' union all select date(D, '+1 day') from DAYS where D < '2027-12-31')
  select D as CALENDAR_DAY, substr(D, 1, 7) as CALENDAR_MONTH from DAYS
) Q;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DIM_DATE (
  CALENDAR_DAY DATE not null,
  CALENDAR_MONTH VARCHAR,
  primary key (CALENDAR_DAY)
);

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
-- For each row of the source query above:
insert or abort into DIM_DATE (
  CALENDAR_DAY, CALENDAR_MONTH
) values (
  :CALENDAR_DAY, :CALENDAR_MONTH
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
update DIM_DATE as T
set CALENDAR_MONTH = S.CALENDAR_MONTH
from I$_DIM_DATE S
where S.IND_UPDATE = 'U'
  and T.CALENDAR_DAY = S.CALENDAR_DAY;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into DIM_DATE (
  CALENDAR_DAY, CALENDAR_MONTH
)
select S.CALENDAR_DAY, S.CALENDAR_MONTH
from I$_DIM_DATE S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 77450084bf43 The run stops if a query has wider columns than its model
-- 0b4736cbb64c   prepare Create target table
-- 402bb0209917   prepare Create check table
-- c7156b469994   prepare Create error table
-- 1014670473d0 An empty target is filled directly
-- cdfabd81b124   prepare Delete previous summary
-- 20d3d3fd51c8   apply Fill empty target
-- a9e2154ef971 Otherwise, and after a bad row has rolled that back
-- 938ee3c43b65   prepare Load data (compare)
-- e5cfb8683786   prepare Drop old work table
-- 0c46e46aa793   prepare Create work table
-- 0f2952adb558   prepare Load data
-- 92b346296325   prepare Index work table
-- 7a37b57caf07   prepare Check target key
-- a96bc9acdfd7   prepare Drop old flow table
-- 5e6c0aefbc8b   prepare Create flow table
-- 39e9c6a1a740   prepare Insert flow into I$ table
-- 324f8d546b05   prepare Look for doubtful rows
-- 70a6f1c98ce9   prepare Withdraw doubtful rows
-- 07f7831227d9   prepare Insert doubtful rows
-- 190348287a52   prepare Index flow table
-- 038730f77a85   prepare Delete previous summary
-- 592e7295d1f9   prepare Look for previous errors
-- 8743992647b6   prepare Reject values that do not fit
-- 7ab6f1c923b3   prepare Reject missing values
-- f37714f690da   prepare Reject repeated keys (DIM_DATE_PK)
-- 3ea4e7aeee04   prepare Remove rejected rows
-- 45828a2d3e30   prepare Summarize errors
-- d0a8eb5ba61d   prepare Delete superseded errors
-- bd3b067498da   prepare Flag rows for update
-- 1876f2fa7801   prepare Check spelling of times
-- 2d48b4d32c58   prepare Withhold deletes
-- d58a9d1b555d   prepare Check delete limit
-- 6568f492442d   apply Update existing rows
-- 51ab0fdc2a36   apply Insert new rows
-- 4c8559b3541b   apply Delete errors that were read again
-- 2016ba0bee52 If the database refuses a row, the apply phase is tried again in parts
-- 6659e73fa16a The limits are checked, and the transaction commits
-- 498502556ea6   cleanup Drop work table
-- 7ddb0ab27c71   cleanup Drop flow table
