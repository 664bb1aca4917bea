-- Mapping fact-sales loads dw.FACT_SALES (sqlite)
-- LKM sql-to-sql: the rows are put together beside the target
-- IKM incremental-update
-- watermark: S.CHANGED_AT, with an overlap of 0
-- Its expressions and options have the mark c4562d9f8047

-- == Load data (C1) [prepare, sql-to-sql, on dw]
-- Only if the run reads all rows.
-- Read on shop:
select S.CUSTOMER_ID as CUSTOMER_ID, S.SOLD_ON as SOLD_ON, S.CHANNEL as CHANNEL,
  S.SALE_ID as SALE_ID, S.AMOUNT as AMOUNT, S.CHANGED_AT as CHANGED_AT
from (
  select 'web' as CHANNEL, ID as SALE_ID, CUSTOMER_ID, ORDERED_ON as SOLD_ON,
    QUANTITY * UNIT_PRICE as AMOUNT, CHANGED_AT
  from WEB_ORDERS
  union all
  select 'till', ID, CUSTOMER_ID, PAID_ON, TOTAL, CHANGED_AT
  from RECEIPTS
) S;

-- == Load data [prepare, sql-to-sql, on dw]
-- Read on dw:
select C1.CHANNEL as CHANNEL, C1.SALE_ID as SALE_ID,
  C1.CUSTOMER_ID as CUSTOMER_ID, C1.SOLD_ON as SOLD_ON, C1.AMOUNT as AMOUNT,
  C1.CHANGED_AT as CHANGED_AT, coalesce(C.CUSTOMER_KEY, -1) as CUSTOMER_KEY,
  C1.KM_REASON as KM_REASON, C1.KM_VALUE as KM_VALUE
from C$_1FACT_SALES C1
  left join DIM_CUSTOMER C on C.CUSTOMER_ID = C1.CUSTOMER_ID
  and C.VALID_FROM <= C1.SOLD_ON and C1.SOLD_ON < C.VALID_TO;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table FACT_SALES (
  CHANNEL VARCHAR not null,
  SALE_ID INTEGER not null,
  CUSTOMER_ID INTEGER,
  SOLD_ON DATE,
  AMOUNT NUMERIC,
  CHANGED_AT TIMESTAMP,
  CUSTOMER_KEY INTEGER,
  primary key (CHANNEL, SALE_ID)
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
update FACT_SALES as T
set CUSTOMER_ID = S.CUSTOMER_ID,
  SOLD_ON = S.SOLD_ON,
  AMOUNT = S.AMOUNT,
  CHANGED_AT = S.CHANGED_AT,
  CUSTOMER_KEY = S.CUSTOMER_KEY
from I$_FACT_SALES S
where S.IND_UPDATE = 'U'
  and T.CHANNEL = S.CHANNEL and T.SALE_ID = S.SALE_ID;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into FACT_SALES (
  CHANNEL, SALE_ID, CUSTOMER_ID, SOLD_ON, AMOUNT, CHANGED_AT, CUSTOMER_KEY
)
select S.CHANNEL, S.SALE_ID, S.CUSTOMER_ID, S.SOLD_ON, S.AMOUNT, S.CHANGED_AT,
  S.CUSTOMER_KEY
from I$_FACT_SALES S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 93c59c34ce45 The run stops if a query has wider columns than its model
-- 41d5a52e730a What km asks about the watermark
-- 1104759e51dc   prepare Create target table
-- 402bb0209917   prepare Create check table
-- 22a67b6d7fa8   prepare Create error table
-- e43b260eff3b   prepare Read the watermark
-- e9906904cef1   prepare Drop old work table (C1)
-- 136e5d3ec135   prepare Create work table (C1)
-- b4aa4340fd57   prepare Load data (C1)
-- 7a4cb6ff9f10   prepare Load data (C1)
-- d4abdd5f8b9a   prepare Drop old work table
-- 00c2da08dfd8   prepare Create work table
-- 92fc3f0d60cd   prepare Load data
-- ba125395b159   prepare Index work table
-- 178fdcecd2bd   prepare Check target key
-- 84f17b61e0fd   prepare Drop old flow table
-- 26269022de10   prepare Create flow table
-- 62af4d76a3ea   prepare Insert flow into I$ table
-- fc7a31b30cb9   prepare Look for doubtful rows
-- 821c9ef1798d   prepare Withdraw doubtful rows
-- ad15794b1e5f   prepare Insert doubtful rows
-- a16ef2e72af2   prepare Index flow table
-- f871375c29c2   prepare Delete previous summary
-- b6c1528e29b7   prepare Reject values that do not fit
-- 23de84b060f7   prepare Reject missing values
-- 73dffa93f1de   prepare Reject repeated keys (FACT_SALES_PK)
-- 3eefc10d8e5e   prepare Remove rejected rows
-- 1a51c5e95df4   prepare Summarize errors
-- d0fc07724243   prepare Delete superseded errors
-- 69f67a7f1980   prepare Flag rows for update
-- a1c36da3b06f   prepare Withhold deletes
-- 5fbb2200d222   prepare Check delete limit
-- 295f4cb63f12   apply Update existing rows
-- 2c95af842492   apply Insert new rows
-- 9f71f208f5a4   apply Delete previous errors
-- bd7f75c6caf3 If the database refuses a row, the apply phase is tried again in parts
-- 6afd7d07a6fa The limits are checked, and the transaction commits
-- 6d6945badc34   cleanup Drop work table (C1)
-- 874470822197   cleanup Drop work table
-- 43f303f45b13   cleanup Drop flow table
