-- Mapping sales loads dw.sales (postgres)
-- LKM sql-to-sql: partition-exchange does not say "accepts: changes"
-- IKM partition-exchange
-- Reads all rows: sql-to-sql loads every row
-- Its expressions and options have the mark 2a55e9695d49
-- scope: (sold_on >= date '2027-01-01' and sold_on < date '2027-02-01')

-- == Load data [prepare, sql-to-sql, on dw]
-- Read on shop:
select sales.id as id, sales.sold_on as sold_on, sales.amount as amount
from sales sales
where (sold_on >= date '2027-01-01' and sold_on < date '2027-02-01');

-- == Drop leftover old rows [prepare, partition-exchange, on dw]
-- Ignores: not-found
drop table if exists sales_2027_01_old;

-- == Drop leftover new rows [prepare, partition-exchange, on dw]
-- Ignores: not-found
drop table if exists sales_2027_01_new;

-- == Create new table [prepare, partition-exchange, on dw]
create table sales_2027_01_new (like sales including all);

-- == Fill new table [prepare, partition-exchange, on dw]
insert into sales_2027_01_new (id, sold_on, amount)
select S.id, S.sold_on, S.amount from i$_sales S;

-- == Exchange partition [apply, partition-exchange, on dw]
-- Effect: removes rows.
-- COMMITS: after a failure from here on, the target is neither wholly old nor
--   wholly new.
do $$ begin
  alter table sales detach partition sales_2027_01;
  alter table sales_2027_01 rename to sales_2027_01_old;
  alter table sales attach partition sales_2027_01_new for values from ('2027-01-01') to ('2027-02-01');
  alter table sales_2027_01_new rename to sales_2027_01;
end $$;

-- == Drop old rows [cleanup, partition-exchange, on dw]
-- Ignores: not-found
drop table if exists sales_2027_01_old;

-- == Drop new table [cleanup, partition-exchange, on dw]
-- Ignores: not-found
drop table if exists sales_2027_01_new;

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 46cefb232b83   prepare Create check table
-- 04b70d7f7799   prepare Look for publications
-- 88e1dec538ae   prepare Set replica identity
-- f74a4a5599be   prepare Create error table
-- fa75835a371c   prepare Drop old work table
-- 05e0f961fc01   prepare Create work table
-- bdde5b4dc448   prepare Load data
-- 33a132b89f25   prepare Analyze work table
-- a4102ce8ccf0   prepare Drop old flow table
-- 699bdae44193   prepare Create flow table
-- 1551d52c5481   prepare Insert flow into I$ table
-- b11241c5a193   prepare Analyze flow table
-- 47ea0c160b40   prepare Delete previous summary
-- 7cbf013e04a2   prepare Reject values that do not fit
-- 995b3d8e2428   prepare Reject missing values
-- 384c1846e04f   prepare Reject repeated keys (sales_pk)
-- 89b61b56c86b   prepare Reject keys that the target keeps (sales_pk)
-- 5b8f9fbf3a8e   prepare Remove rejected rows
-- 10ffbd31edb6   prepare Summarize errors
-- 33a9bfdbfb5c   prepare Delete superseded errors
-- 7fec0d2bcfc5   prepare Drop leftover old rows
-- f4568a1d0bf5   prepare Drop leftover new rows
-- 8c3815556aa5   prepare Create new table
-- 2082bbce6606   prepare Fill new table
-- 39a61313a1ea   prepare Check delete limit
-- 0aa59f7d9cb2   apply Exchange partition
-- 907c5ffca436   apply Delete previous errors
-- f5ffbc24ac1f The limits are checked, and the transaction commits
-- 6e33d173df83   cleanup Drop work table
-- 4ebe3c40a01c   cleanup Drop flow table
-- 99a72fd9c652   cleanup Drop old rows
-- 0f0d48bd71e0   cleanup Drop new table
