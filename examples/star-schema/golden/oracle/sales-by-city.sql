-- Mapping sales-by-city loads dw.SALES_BY_CITY (oracle)
-- LKM compare: sync needs only the rows that differ
-- IKM sync
-- Its expressions and options have the mark fa714d482ef2
-- max_deletes: 100%

-- == Load data (compare) [prepare, compare, on dw]
-- Read on dw:
select D.CALENDAR_MONTH as CALENDAR_MONTH, C.CITY as CITY,
  sum(F.AMOUNT) as AMOUNT
from DW.FACT_SALES F
  inner join DW.DIM_CUSTOMER C on C.CUSTOMER_KEY = F.CUSTOMER_KEY
  inner join DW.DIM_DATE D on D.CALENDAR_DAY = F.SOLD_ON
group by D.CALENDAR_MONTH, C.CITY;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DW.SALES_BY_CITY (
  CALENDAR_MONTH VARCHAR(7) not null,
  CITY VARCHAR(40) not null,
  AMOUNT NUMERIC(12,2),
  primary key (CALENDAR_MONTH, CITY)
);

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
-- For each row of the source query above:
insert into DW.SALES_BY_CITY (
  CALENDAR_MONTH, CITY, AMOUNT
) values (
  :CALENDAR_MONTH, :CITY, :AMOUNT
);

-- == Synchronize deletions [apply, sync, on dw]
-- Effect: removes rows, said to keep to the scope.
delete from DW.SALES_BY_CITY
where (CALENDAR_MONTH, CITY) in (
  select CALENDAR_MONTH, CITY from DW.I$_SALES_BY_CITY
  where IND_UPDATE = 'D'
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
merge into DW.SALES_BY_CITY T
using (select * from DW.I$_SALES_BY_CITY where IND_UPDATE = 'U') S
on (T.CALENDAR_MONTH = S.CALENDAR_MONTH and T.CITY = S.CITY)
when matched then update
set AMOUNT = S.AMOUNT;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into DW.SALES_BY_CITY (
  CALENDAR_MONTH, CITY, AMOUNT
)
select S.CALENDAR_MONTH, S.CITY, S.AMOUNT
from DW.I$_SALES_BY_CITY S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- e3f222bcc6da   prepare Create target table
-- d25043097bbd   prepare Create check table
-- cda3ea84ed7c   prepare Create error table
-- 26ff6a0cf522 An empty target is filled directly
-- fa7c4d4bf860   prepare Delete previous summary
-- 2fddfd9cec07   apply Fill empty target
-- 883dd9fe4bc7   apply Delete previous errors
-- a9e2154ef971 Otherwise, and after a bad row has rolled that back
-- f9414e461025   prepare Load data (compare)
-- f52ec069ea86   prepare Drop old work table
-- 84e3e51e6730   prepare Create work table
-- 54e993760b74   prepare Load data
-- a7a4b493d345   prepare Analyze work table
-- bb7e4ddb2a0c   prepare Check target key
-- 4da889d93f9b   prepare Drop old flow table
-- 3e8506799303   prepare Create flow table
-- f1829a4bbbc1   prepare Insert flow into I$ table
-- 1bdaae3f1b53   prepare Look for doubtful rows
-- 00fc515ff261   prepare Withdraw doubtful rows
-- c41cb11491e2   prepare Insert doubtful rows
-- f02308b303ad   prepare Insert deleted rows
-- 1ef432bb529d   prepare Analyze flow table
-- 0c74cd49ccaf   prepare Delete previous summary
-- 414a9cf34e9e   prepare Reject values that do not fit
-- c7cf26580d02   prepare Reject missing values
-- b8b1ede22400   prepare Reject repeated keys (SALES_BY_CITY_PK)
-- c3c75a9ec425   prepare Remove rejected rows
-- 7cd73dc198ab   prepare Summarize errors
-- 00415020d786   prepare Delete superseded errors
-- 2332f2c09956   prepare Flag rows for update
-- bb261b705cf1   prepare Analyze flags
-- 46a89cf9db73   prepare Withhold deletes
-- bb619442bed7   prepare Check delete limit
-- f8f50e1fc83c   apply Synchronize deletions
-- e13f6c6d5bcb   apply Update existing rows
-- df0a75f5a32f   apply Insert new rows
-- ad57a9440114   apply Delete previous errors
-- 85cb34f2c9fe If the database refuses a row, the apply phase is tried again in parts
-- c5a5db5da568 The limits are checked, and the transaction commits
-- 91881509bf8b   cleanup Drop work table
-- 2d19571dcd21   cleanup Drop flow table
