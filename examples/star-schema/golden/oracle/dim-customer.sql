-- Mapping dim-customer loads dw.DIM_CUSTOMER (oracle)
-- LKM compare: scd2 needs only the rows that differ
-- IKM scd2
-- Its expressions and options have the mark f824aae7e2bb
-- Sequence CUSTOMER_KEY on dw: star-schema.CUSTOMER_KEY in KM_SEQUENCES, from
--   1001, in steps of 1

-- == Load data (compare) [prepare, compare, on dw]
-- Read on shop:
select CUSTOMERS.CUSTOMER_ID as CUSTOMER_ID, CUSTOMERS.NAME as NAME,
  CUSTOMERS.CITY as CITY, CUSTOMERS.CHANGED_AT as VALID_FROM
from SHOP.CUSTOMERS CUSTOMERS;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DW.DIM_CUSTOMER (
  CUSTOMER_ID INTEGER not null,
  NAME VARCHAR(40),
  CITY VARCHAR(40),
  CUSTOMER_KEY NUMBER(19),
  VALID_FROM TIMESTAMP(6) not null,
  VALID_TO TIMESTAMP(6),
  primary key (CUSTOMER_ID, VALID_FROM)
);

-- == Reopen versions [apply, effective-dates, on dw]
-- Effect: updates.
merge into DW.DIM_CUSTOMER T
using (select CUSTOMER_ID,
    min(VALID_FROM) as VALID_FROM from DW.I$_DIM_CUSTOMER where IND_UPDATE in ('I', 'U') group by CUSTOMER_ID) S
on (T.CUSTOMER_ID = S.CUSTOMER_ID)
when matched then update
set VALID_TO = timestamp '9999-12-31 00:00:00'
where case when (T.VALID_TO is null
  or T.VALID_TO = timestamp '9999-12-31 00:00:00') then 0 else 1 end = 1
  and T.VALID_TO > S.VALID_FROM;

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
merge into DW.DIM_CUSTOMER T
using (select * from DW.I$_DIM_CUSTOMER where IND_UPDATE = 'U') S
on (T.CUSTOMER_ID = S.CUSTOMER_ID)
when matched then update
set NAME = S.NAME,
  CITY = S.CITY
where (T.VALID_TO is null or T.VALID_TO = timestamp '9999-12-31 00:00:00');

-- == Close old versions [apply, scd2, on dw]
-- Effect: updates.
merge into DW.DIM_CUSTOMER T
using (select CUSTOMER_ID,
    min(VALID_FROM) as VALID_FROM from DW.I$_DIM_CUSTOMER where IND_UPDATE in ('I') group by CUSTOMER_ID) S
on (T.CUSTOMER_ID = S.CUSTOMER_ID)
when matched then update
set VALID_TO = S.VALID_FROM
where (T.VALID_TO is null or T.VALID_TO = timestamp '9999-12-31 00:00:00');

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- How many numbers to reserve:
select count(*) from DW.I$_DIM_CUSTOMER S
where S.IND_UPDATE = 'I';
-- With the first of them:
insert into DW.DIM_CUSTOMER (
  CUSTOMER_ID, NAME, CITY, CUSTOMER_KEY, VALID_FROM, VALID_TO
)
select S.CUSTOMER_ID, S.NAME, S.CITY,
  (:CUSTOMER_KEY_NEXTVAL + (row_number() over (order by null) - 1)),
  S.VALID_FROM, coalesce(S.KM_END, timestamp '9999-12-31 00:00:00')
from DW.I$_DIM_CUSTOMER S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 9dcc1941c100   prepare Create target table
-- d25043097bbd   prepare Create check table
-- 60178eaa7804   prepare Create error table
-- d348c9a5b71f   prepare Load data (compare)
-- 8ddeacf2e5d7   prepare Drop old work table
-- 46e16329b4ab   prepare Create work table
-- 71bfcef21d99   prepare Load data
-- 9336923d65a8   prepare Analyze work table
-- 9cdcb8d2f7f3   prepare Check target key
-- b344405d4ed1   prepare Drop old flow table
-- 04c67972a016   prepare Create flow table
-- a78dc4e6431c   prepare Insert flow into I$ table
-- 8569272c49d8   prepare Look for doubtful rows
-- 11335d18c4c9   prepare Look for doubtful rows
-- 78a5a3e78f1e   prepare Withdraw doubtful rows
-- 4aa99299e7a2   prepare Insert doubtful rows
-- 3fe4cdf4d97a   prepare Analyze flow table
-- a0b3c775839f   prepare Leave out past versions
-- a49037d6cfa6   prepare Leave out the current version
-- c8e32e980553   prepare Delete previous summary
-- e3dc971313dc   prepare Reject values that do not fit
-- 607e45cc3106   prepare Reject missing values
-- 759d0c88fd8a   prepare Reject old versions
-- 8d051b1baa6f   prepare Reject repeated keys (DIM_CUSTOMER_PK)
-- 6df7cc5be95a   prepare Remove rejected rows
-- 537cf2863fe4   prepare Summarize errors
-- 31c79ef372de   prepare Delete superseded errors
-- 473ec2727a31   prepare Check the order of versions
-- f97b3f586fb1   prepare Flag rows that add no version
-- f79375c4eae1   prepare Insert periods
-- d17dabb3c59a   prepare Delete the rows of periods
-- f0a86d8c9ab7   prepare Flag periods for insert
-- 286c9a3ec789   prepare Flag rows for update
-- 4d204160eccf   prepare Analyze periods
-- 8bf40a15017a   prepare Leave out unchanged versions
-- 3f2f2a0ebd95   prepare Begin first versions early
-- b4e6190a7765   prepare Analyze flags
-- 6b029fa1103c   prepare Withhold deletes
-- 054001be4bc9   prepare Check delete limit
-- b8a1ba5732b9   apply Reopen versions
-- 8c4844b44660   apply Update existing rows
-- 929fcbd19313   apply Close old versions
-- 924f9c4e45ee   apply Insert new rows
-- 607931bb0443   apply Delete previous errors
-- 29500a640e8d If the database refuses a row, the apply phase is tried again in parts
-- cec60d254bf3 The limits are checked, and the transaction commits
-- b6e305613563   cleanup Drop work table
-- a6c73dda61e1   cleanup Drop flow table
