-- Mapping dim-customer loads dw.dim_customer (sqlite)
-- LKM compare: scd2 needs only the rows that differ
-- IKM scd2
-- Its expressions and options have the mark 16681eb01773
-- Sequence CUSTOMER_KEY on dw: star-schema.CUSTOMER_KEY in KM_SEQUENCES, from
--   1001, in steps of 1

-- == Load data (compare) [prepare, compare, on dw]
-- Read on shop:
select customers.id as customer_id, customers.name as name,
  customers.city as city
from customers customers;

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
update dim_customer as T
set name = S.name,
  city = S.city
from I$_dim_customer S
where S.IND_UPDATE = 'U'
  and T.customer_id = S.customer_id
  and T.is_current = 1;

-- == Close old versions [apply, scd2, on dw]
-- Effect: updates.
update dim_customer as T
set valid_to = :KM_RUN_TIME, is_current = 0
where T.is_current = 1
  and (customer_id) in (
    select customer_id from I$_dim_customer
    where IND_UPDATE = 'I'
  );

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- How many numbers to reserve:
select count(*) from I$_dim_customer S
where S.IND_UPDATE = 'I';
-- With the first of them:
insert into dim_customer (
  customer_key, customer_id, name, city, valid_from, valid_to, is_current
)
select (:CUSTOMER_KEY_NEXTVAL + (row_number() over () - 1)), S.customer_id,
  S.name, S.city, :KM_RUN_TIME, null, 1
from I$_dim_customer S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 402bb0209917   prepare Create check table
-- f19a637f3cb4   prepare Create error table
-- 834234ce058b   prepare Load data (compare)
-- 1edf19770cdb   prepare Drop old work table
-- bb9bea0df786   prepare Create work table
-- f681b6298b84   prepare Load data
-- 3285ecc970b7   prepare Index work table
-- 46a4ecc1ddaa   prepare Check target key
-- be200a143bac   prepare Drop old flow table
-- 6069d870b51d   prepare Create flow table
-- ed89c85f5963   prepare Insert flow into I$ table
-- 37db74d4d1a0   prepare Look for doubtful rows
-- 70130477f2f0   prepare Look for doubtful rows
-- ca9bc1fef627   prepare Withdraw doubtful rows
-- b9a677c7c19f   prepare Insert doubtful rows
-- dbb5a455e7a7   prepare Index flow table
-- 1487c5a011f0   prepare Delete previous summary
-- 8ac1aaf4b538   prepare Reject values that do not fit
-- f5493452336b   prepare Reject missing values
-- 203a17eb1821   prepare Reject repeated keys (UPDATE_KEY)
-- a5ccfed834a4   prepare Remove rejected rows
-- 7786c586410b   prepare Summarize errors
-- 0ba7842d135f   prepare Delete superseded errors
-- d4f7ab69d21e   prepare Flag rows for update
-- e68d6803bbe3   prepare Withhold deletes
-- 7fef725bc21d   prepare Check delete limit
-- 152634ad5fdc   prepare Check the clock
-- 5ac9f6e5c6b0   apply Update existing rows
-- c3884fce4244   apply Close old versions
-- 96f00fbf688b   apply Insert new rows
-- a7fad92c49bd   apply Delete previous errors
-- 0aaf2efa230b If the database refuses a row, the apply phase is tried again in parts
-- 3432e3091aa4 The limits are checked, and the transaction commits
-- 02b5f939f66e   cleanup Drop work table
-- b8f41bd6ab04   cleanup Drop flow table
