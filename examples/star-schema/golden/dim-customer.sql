-- Mapping dim-customer loads dw.DIM_CUSTOMER (sqlite)
-- LKM compare: scd2 needs only the rows that differ
-- IKM scd2
-- Its expressions and options have the mark f824aae7e2bb
-- Sequence CUSTOMER_KEY on dw: star-schema.CUSTOMER_KEY in KM_SEQUENCES, from
--   1001, in steps of 1

-- == Load data (compare) [prepare, compare, on dw]
-- Read on shop:
select CUSTOMERS.CUSTOMER_ID as CUSTOMER_ID, CUSTOMERS.NAME as NAME,
  CUSTOMERS.CITY as CITY, CUSTOMERS.CHANGED_AT as VALID_FROM
from CUSTOMERS CUSTOMERS;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DIM_CUSTOMER (
  CUSTOMER_ID INTEGER not null,
  NAME VARCHAR,
  CITY VARCHAR,
  CUSTOMER_KEY INTEGER,
  VALID_FROM TIMESTAMP(6) not null,
  VALID_TO TIMESTAMP(6),
  primary key (CUSTOMER_ID, VALID_FROM)
);

-- == Reopen versions [apply, effective-dates, on dw]
-- Effect: updates.
update DIM_CUSTOMER as T
set VALID_TO = '9999-12-31 00:00:00'
from (select CUSTOMER_ID,
    min(VALID_FROM) as VALID_FROM from I$_DIM_CUSTOMER where IND_UPDATE in ('I', 'U') group by CUSTOMER_ID) S
where T.CUSTOMER_ID = S.CUSTOMER_ID
  and case when (T.VALID_TO is null or T.VALID_TO = '9999-12-31 00:00:00') then 0 else 1 end = 1
  and T.VALID_TO > S.VALID_FROM;

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
update DIM_CUSTOMER as T
set NAME = S.NAME,
  CITY = S.CITY
from I$_DIM_CUSTOMER S
where S.IND_UPDATE = 'U'
  and T.CUSTOMER_ID = S.CUSTOMER_ID
  and (T.VALID_TO is null or T.VALID_TO = '9999-12-31 00:00:00');

-- == Close old versions [apply, scd2, on dw]
-- Effect: updates.
update DIM_CUSTOMER as T
set VALID_TO = S.VALID_FROM
from (select CUSTOMER_ID,
    min(VALID_FROM) as VALID_FROM from I$_DIM_CUSTOMER where IND_UPDATE in ('I') group by CUSTOMER_ID) S
where T.CUSTOMER_ID = S.CUSTOMER_ID
  and (T.VALID_TO is null or T.VALID_TO = '9999-12-31 00:00:00');

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- How many numbers to reserve:
select count(*) from I$_DIM_CUSTOMER S
where S.IND_UPDATE = 'I';
-- With the first of them:
insert into DIM_CUSTOMER (
  CUSTOMER_ID, NAME, CITY, CUSTOMER_KEY, VALID_FROM, VALID_TO
)
select S.CUSTOMER_ID, S.NAME, S.CITY,
  (:CUSTOMER_KEY_NEXTVAL + (row_number() over () - 1)), S.VALID_FROM,
  coalesce(S.KM_END, '9999-12-31 00:00:00')
from I$_DIM_CUSTOMER S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 2a35179f9535   prepare Create target table
-- 402bb0209917   prepare Create check table
-- 3bdba740b2ad   prepare Create error table
-- f4e225731487   prepare Load data (compare)
-- 2afe01e20742   prepare Drop old work table
-- bdaa562022a3   prepare Create work table
-- 874b129ed731   prepare Load data
-- 391b1f863436   prepare Index work table
-- 73ca7b42eeea   prepare Check target key
-- d8868af47c91   prepare Drop old flow table
-- 0be73e8d5b73   prepare Create flow table
-- 9b38431162e8   prepare Insert flow into I$ table
-- ff0f70513984   prepare Look for doubtful rows
-- 12be48e54eeb   prepare Look for doubtful rows
-- 90547fdfcfe9   prepare Withdraw doubtful rows
-- d7986753a4e4   prepare Insert doubtful rows
-- 36852616a4e5   prepare Index flow table
-- e0205a38c076   prepare Leave out past versions
-- 94eac7a84b39   prepare Leave out the current version
-- 1487c5a011f0   prepare Delete previous summary
-- a8901c5754ed   prepare Reject values that do not fit
-- 47cea05b98df   prepare Reject missing values
-- f1dafa26501d   prepare Reject old versions
-- 9e0cefd9649c   prepare Reject repeated keys (DIM_CUSTOMER_PK)
-- d467e953f5aa   prepare Remove rejected rows
-- e8df43e27c0e   prepare Summarize errors
-- db7dc9cc8f94   prepare Delete superseded errors
-- 7d1d6905678c   prepare Check the order of versions
-- 56b09efd8b1f   prepare Flag rows that add no version
-- 31c94d9461f5   prepare Insert periods
-- 714b1242eb19   prepare Delete the rows of periods
-- 976d997bcc67   prepare Flag periods for insert
-- 971ac29121e3   prepare Flag rows for update
-- a498649156d5   prepare Leave out unchanged versions
-- 016d60bab351   prepare Begin first versions early
-- 124249ac9592   prepare Withhold deletes
-- 55e63fddd0ef   prepare Check delete limit
-- f24a54a02610   apply Reopen versions
-- 6641e473009d   apply Update existing rows
-- a50ef5ee199c   apply Close old versions
-- fbe508785a5e   apply Insert new rows
-- 85c2f0a255c3   apply Delete previous errors
-- 9f7d54e8c94a If the database refuses a row, the apply phase is tried again in parts
-- a9baa04a8293 The limits are checked, and the transaction commits
-- 8f5db0ab0a13   cleanup Drop work table
-- 84e64462416d   cleanup Drop flow table
