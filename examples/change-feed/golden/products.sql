-- Mapping products loads feed.products (sqlite)
-- LKM compare: soft-delete needs only the rows that differ
-- IKM soft-delete
-- Its expressions and options have the mark 33bf6fbd7cd8

-- == Load data (compare) [prepare, compare, on feed]
-- Read on erp:
select products.code as code, products.name as name, products.price as price
from products products;

-- == Fill empty target [apply, direct-load, on feed]
-- Effect: inserts.
-- For each row of the source query above:
insert or abort into products (
  code, name, price, change_flag, changed_at
) values (
  :code, :name, :price, :KM_FIXED_4, :KM_FIXED_5
);

-- == Synchronize deletions [apply, soft-delete, on feed]
-- Effect: marks rows as deleted, said to keep to the scope.
update products
set change_flag = 'D', changed_at = :KM_RUN_TIME
where (code) in (
  select code from I$_products
  where IND_UPDATE = 'D'
);

-- == Update existing rows [apply, incremental-update, on feed]
-- Effect: updates.
update products as T
set name = S.name,
  price = S.price,
  change_flag = case when (T.change_flag is null or T.change_flag <> 'D') then 'U' else 'I' end,
  changed_at = :KM_RUN_TIME
from I$_products S
where S.IND_UPDATE = 'U'
  and T.code = S.code;

-- == Insert new rows [apply, incremental-update, on feed]
-- Effect: inserts.
insert into products (
  code, name, price, change_flag, changed_at
)
select S.code, S.name, S.price, 'I', :KM_RUN_TIME
from I$_products S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 508c91fc52ef   prepare Create check table
-- 432c26a43597   prepare Create error table
-- 3839367ccbad An empty target is filled directly
-- 9c26074f645f   prepare Read fixed values
-- cf69f67a9f81   prepare Delete previous summary
-- 9686d03bf850   apply Fill empty target
-- e07ca4c1bcf9   apply Delete previous errors
-- a9e2154ef971 Otherwise, and after a bad row has rolled that back
-- 6752e0086db1   prepare Load data (compare)
-- daf06122fa01   prepare Drop old work table
-- 6809211387b5   prepare Create work table
-- 731a1e5a829d   prepare Load data
-- 32dea53230ff   prepare Index work table
-- fd1c3de25d5a   prepare Check target key
-- c9b7f12a8d73   prepare Drop old flow table
-- dd483923bdb1   prepare Create flow table
-- 16255838046c   prepare Insert flow into I$ table
-- 7f631d6a0686   prepare Look for doubtful rows
-- 2533b8d33546   prepare Look for doubtful rows
-- e53b8ac40c3d   prepare Withdraw doubtful rows
-- b016ba7f7439   prepare Insert doubtful rows
-- bffbd7f513f6   prepare Index flow table
-- b962411e0e51   prepare Insert deleted rows
-- 4b7ede36f91f   prepare Delete previous summary
-- ac3417eee0a5   prepare Reject values that do not fit
-- 46a5e89a6c09   prepare Reject missing values
-- 0507f101d4fd   prepare Reject repeated keys (products_PK)
-- 8c7ae025df8f   prepare Remove rejected rows
-- 63d7fedd13ea   prepare Summarize errors
-- c4bf0997aa01   prepare Delete superseded errors
-- f31b86371916   prepare Flag rows for update
-- ddd32cf9f439   prepare Withhold deletes
-- 53636ac8bc71   prepare Check delete limit
-- 72a17b4c0caf   prepare Check the clock
-- a21b2ad64578   apply Synchronize deletions
-- 8d45f6c190ca   apply Update existing rows
-- 0ebf397abf59   apply Insert new rows
-- 1437c51e522f   apply Delete previous errors
-- c79189502869 If the database refuses a row, the apply phase is tried again in parts
-- bbc0f8d0686d The limits are checked, and the transaction commits
-- 5d7fac42427d   cleanup Drop work table
-- e9b962f87819   cleanup Drop flow table
