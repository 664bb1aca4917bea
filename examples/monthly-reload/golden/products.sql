-- Mapping products loads dw.products (postgres)
-- LKM compare: audit-log needs only the rows that differ
-- IKM audit-log
-- Reads only the rows written since the last run, while its marks hold
-- Its expressions and options have the mark 33bf6fbd7cd8

-- == Load data (compare) [prepare, compare, on dw]
-- Only if the run reads all rows.
-- Read on shop:
select products.code as code, products.name as name
from products products;

-- == Create log [prepare, audit-log, on dw]
-- Ignores: exists
create table audit_log (
  RUN_ID varchar(250),
  LOGGED_AT timestamp(0),
  TABLE_NAME varchar(128),
  OPERATION varchar(1),
  ROW_KEY varchar(1000)
);

-- == Synchronize deletions [apply, sync, on dw]
-- Effect: removes rows, said to keep to the scope.
delete from products
where (code) in (
  select code from i$_products
  where IND_UPDATE = 'D'
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
update products as T
set name = S.name
from i$_products S
where S.IND_UPDATE = 'U'
  and T.code = S.code;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into products (
  code, name
)
select S.code, S.name
from i$_products S
where S.IND_UPDATE = 'I';

-- == Log changes [apply, audit-log, on dw]
insert into audit_log (RUN_ID, LOGGED_AT, TABLE_NAME, OPERATION, ROW_KEY)
select :KM_RUN_ID, :KM_RUN_TIME, 'products', S.IND_UPDATE,
  S.code
from i$_products S
where S.IND_UPDATE in ('D', 'I', 'U');

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 764aa924a40b What km asks about the marks
-- 46cefb232b83   prepare Create check table
-- 04b70d7f7799   prepare Look for publications
-- 88e1dec538ae   prepare Set replica identity
-- cd51ce33a4fe   prepare Create error table
-- b831335b56c7   prepare Read the marks
-- 3fd4cd1e8d29   prepare Drop old work table
-- b88f177d79de   prepare Create work table
-- 8d299e2dac87   prepare Load data (compare)
-- 7289125a40a5   prepare Load data
-- 8edbf0ba42b8   prepare Load changed rows
-- 8c8bc3441c75   prepare Compare keys
-- 19c8efc4550d   prepare Compare keys
-- 0427e4a8f55a   prepare Load vanished keys
-- b1082df0a93b   prepare Load missed rows
-- 8f3091c407c7   prepare Analyze work table
-- b747e9ce35f1   prepare Check target key
-- b6bd82dd1917   prepare Drop old flow table
-- c2231b3f41fa   prepare Create flow table
-- 07993942ee4d   prepare Insert flow into I$ table
-- f21157753f06   prepare Look for doubtful rows
-- 296bc9feef7d   prepare Look for doubtful rows
-- 6e6b5c1cfad5   prepare Withdraw doubtful rows
-- bab1bd693c40   prepare Insert doubtful rows
-- 0861a57d4fd6   prepare Insert deleted rows
-- b11ce2b2c435   prepare Analyze flow table
-- 1653cfe9a34d   prepare Delete previous summary
-- a4e088dfd12a   prepare Reject values that do not fit
-- b7f498449e77   prepare Reject missing values
-- 4696578ab607   prepare Reject repeated keys (products_pk)
-- 3765c5786837   prepare Remove rejected rows
-- 4265e21b6a30   prepare Summarize errors
-- 01d58e387334   prepare Delete superseded errors
-- 43f78d8ea743   prepare Flag rows for update
-- 44fe151d691d   prepare Create log
-- 08067f0f557a   prepare Analyze flags
-- 87db7cab27b5   prepare Withhold deletes
-- 785e28feee9f   prepare Check delete limit
-- 993b65007455   apply Synchronize deletions
-- 7ae08d3fe980   apply Update existing rows
-- da4d8d6b30e8   apply Insert new rows
-- 2310473b4a70   apply Log changes
-- 449277dc798a   apply Delete previous errors
-- 580e9470389d If the database refuses a row, the apply phase is tried again in parts
-- aebfdf9a439a The limits are checked, and the transaction commits
-- 4691f91522ec   cleanup Drop work table
-- 342fca0d6943   cleanup Drop flow table
