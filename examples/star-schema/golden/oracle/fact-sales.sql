-- Mapping fact-sales loads dw.FACT_SALES (oracle)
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
  from SHOP.WEB_ORDERS
  union all
  select 'till', ID, CUSTOMER_ID, PAID_ON, TOTAL, CHANGED_AT
  from SHOP.RECEIPTS
) S;

-- == Load data [prepare, sql-to-sql, on dw]
-- Read on dw:
select C1.CHANNEL as CHANNEL, C1.SALE_ID as SALE_ID,
  C1.CUSTOMER_ID as CUSTOMER_ID, C1.SOLD_ON as SOLD_ON, C1.AMOUNT as AMOUNT,
  C1.CHANGED_AT as CHANGED_AT, coalesce(C.CUSTOMER_KEY, -1) as CUSTOMER_KEY
from DW.C$_1FACT_SALES C1
  left join DW.DIM_CUSTOMER C on C.CUSTOMER_ID = C1.CUSTOMER_ID
  and C.VALID_FROM <= C1.SOLD_ON and C1.SOLD_ON < C.VALID_TO;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DW.FACT_SALES (
  CHANNEL VARCHAR(4) not null,
  SALE_ID INTEGER not null,
  CUSTOMER_ID INTEGER,
  SOLD_ON DATE,
  AMOUNT NUMERIC(10,2),
  CHANGED_AT TIMESTAMP(6),
  CUSTOMER_KEY INTEGER,
  primary key (CHANNEL, SALE_ID)
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
merge into DW.FACT_SALES T
using (select * from DW.I$_FACT_SALES where IND_UPDATE = 'U') S
on (T.CHANNEL = S.CHANNEL and T.SALE_ID = S.SALE_ID)
when matched then update
set CUSTOMER_ID = S.CUSTOMER_ID,
  SOLD_ON = S.SOLD_ON,
  AMOUNT = S.AMOUNT,
  CHANGED_AT = S.CHANGED_AT,
  CUSTOMER_KEY = S.CUSTOMER_KEY;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into DW.FACT_SALES (
  CHANNEL, SALE_ID, CUSTOMER_ID, SOLD_ON, AMOUNT, CHANGED_AT, CUSTOMER_KEY
)
select S.CHANNEL, S.SALE_ID, S.CUSTOMER_ID, S.SOLD_ON, S.AMOUNT, S.CHANGED_AT,
  S.CUSTOMER_KEY
from DW.I$_FACT_SALES S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 397ab14a1284 The run stops if a query has wider columns than its model
-- ed9d5d29e524 What km asks about the watermark
-- de349db7a027   prepare Create target table
-- d25043097bbd   prepare Create check table
-- c08781fa331d   prepare Create error table
-- 4ff2b2ddbc57   prepare Read the watermark
-- dcb6bd65507e   prepare Drop old work table (C1)
-- 05a2ad903b11   prepare Create work table (C1)
-- 42209d9e307c   prepare Load data (C1)
-- e2e4a42491aa   prepare Load data (C1)
-- 6dc876b75207   prepare Analyze work table (C1)
-- 4144732d6979   prepare Drop old work table
-- 7a28ccbcb847   prepare Create work table
-- b2277fa55960   prepare Load data
-- a9467daa144c   prepare Analyze work table
-- 44569f537d27   prepare Check target key
-- dceaddc27227   prepare Drop old flow table
-- 5cdc570d51f0   prepare Create flow table
-- a0fd4455fb9c   prepare Insert flow into I$ table
-- 3121ff565e70   prepare Look for doubtful rows
-- 43ed30bb06ff   prepare Withdraw doubtful rows
-- 59e2e084b66d   prepare Insert doubtful rows
-- c29cb8e8fa12   prepare Analyze flow table
-- 04d3a7e13e02   prepare Delete previous summary
-- 41cc3fb66c52   prepare Reject values that do not fit
-- 7dd8d718ffe5   prepare Reject missing values
-- c9074aae5270   prepare Reject repeated keys (FACT_SALES_PK)
-- 49e1b2c445b3   prepare Remove rejected rows
-- 9ae17c4d24d5   prepare Summarize errors
-- a03ec6625adf   prepare Delete superseded errors
-- 547e25cc46f2   prepare Flag rows for update
-- 7d88e4aa2406   prepare Analyze flags
-- c2b99b89990d   prepare Withhold deletes
-- fd0dd9470bcc   prepare Check delete limit
-- 0eff32b0082a   apply Update existing rows
-- 44f2b02b2634   apply Insert new rows
-- 1f92d0a7120f   apply Delete previous errors
-- ceff454c3a06 If the database refuses a row, the apply phase is tried again in parts
-- 1c06e48635d4 The limits are checked, and the transaction commits
-- 9ff8a71cb7a5   cleanup Drop work table (C1)
-- 0e3e0dd0b2bd   cleanup Drop work table
-- 32702b14e85d   cleanup Drop flow table
