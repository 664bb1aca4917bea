-- Mapping sales-by-city loads dw.SALES_BY_CITY (sqlite)
-- LKM compare: sync needs only the rows that differ
-- IKM sync
-- Its expressions and options have the mark fa714d482ef2
-- max_deletes: 100%

-- == Load data (compare) [prepare, compare, on dw]
-- Read on dw:
select D.CALENDAR_MONTH as CALENDAR_MONTH, C.CITY as CITY,
  sum(F.AMOUNT) as AMOUNT
from FACT_SALES F
  inner join DIM_CUSTOMER C on C.CUSTOMER_KEY = F.CUSTOMER_KEY
  inner join DIM_DATE D on D.CALENDAR_DAY = F.SOLD_ON
group by D.CALENDAR_MONTH, C.CITY;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table SALES_BY_CITY (
  CALENDAR_MONTH VARCHAR not null,
  CITY VARCHAR not null,
  AMOUNT NUMERIC(12,2),
  primary key (CALENDAR_MONTH, CITY)
);

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
-- For each row of the source query above:
insert or abort into SALES_BY_CITY (
  CALENDAR_MONTH, CITY, AMOUNT
) values (
  :CALENDAR_MONTH, :CITY, :AMOUNT
);

-- == Synchronize deletions [apply, sync, on dw]
-- Effect: removes rows, said to keep to the scope.
delete from SALES_BY_CITY
where (CALENDAR_MONTH, CITY) in (
  select CALENDAR_MONTH, CITY from I$_SALES_BY_CITY
  where IND_UPDATE = 'D'
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
update SALES_BY_CITY as T
set AMOUNT = S.AMOUNT
from I$_SALES_BY_CITY S
where S.IND_UPDATE = 'U'
  and T.CALENDAR_MONTH = S.CALENDAR_MONTH and T.CITY = S.CITY;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into SALES_BY_CITY (
  CALENDAR_MONTH, CITY, AMOUNT
)
select S.CALENDAR_MONTH, S.CITY, S.AMOUNT
from I$_SALES_BY_CITY S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 5b379b86cbc4   prepare Create target table
-- 402bb0209917   prepare Create check table
-- 62bb5a257d5e   prepare Create error table
-- 91bb9af26e2a An empty target is filled directly
-- d953edde70da   prepare Delete previous summary
-- de00484dbefd   apply Fill empty target
-- 9544fbba3b2d   apply Delete previous errors
-- a9e2154ef971 Otherwise, and after a bad row has rolled that back
-- 2f9cb73be83b   prepare Load data (compare)
-- cb2c29133e7f   prepare Drop old work table
-- 68148158a21c   prepare Create work table
-- f50eee3a9306   prepare Load data
-- 6f5dc8c0922f   prepare Index work table
-- 95e0695cf293   prepare Check target key
-- 60f4954c4766   prepare Drop old flow table
-- 5c55e999485e   prepare Create flow table
-- 2dca3ed9d58a   prepare Insert flow into I$ table
-- a554eb2e7518   prepare Look for doubtful rows
-- 76728bd3dca6   prepare Withdraw doubtful rows
-- cc9384128af5   prepare Insert doubtful rows
-- 6e1ba2320fbc   prepare Index flow table
-- 2d3b4c664f50   prepare Insert deleted rows
-- 59397d5addff   prepare Delete previous summary
-- 8fa4c336d097   prepare Reject values that do not fit
-- 41d54c08a08e   prepare Reject missing values
-- 780de5b5e829   prepare Reject repeated keys (SALES_BY_CITY_PK)
-- 58f81a0fac35   prepare Remove rejected rows
-- 64b1ca9193ec   prepare Summarize errors
-- 65af67044c72   prepare Delete superseded errors
-- 64d20e5f0990   prepare Flag rows for update
-- b982ef620cc0   prepare Withhold deletes
-- 96ff343b1c11   prepare Check delete limit
-- 6ef957e961e4   apply Synchronize deletions
-- b45b529ddc94   apply Update existing rows
-- d26e0e6354b7   apply Insert new rows
-- 039193da70a1   apply Delete previous errors
-- c0e860bdaa2e If the database refuses a row, the apply phase is tried again in parts
-- 0742c4670a81 The limits are checked, and the transaction commits
-- 1b7888f0a967   cleanup Drop work table
-- 07e5fff852c6   cleanup Drop flow table
