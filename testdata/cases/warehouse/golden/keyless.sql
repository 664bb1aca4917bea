-- Mapping keyless loads dw.COPY (oracle)
-- LKM sql-to-sql: reload does not say "accepts: changes"
-- IKM reload
-- Its expressions and options have the mark 33bf6fbd7cd8

-- == Load data [prepare, sql-to-sql, on dw]
-- Read on erp:
select CHANGES.ID as ID, CHANGES.CITY as CITY, CHANGES.DESK as DESK,
  CHANGES.CHANGED_AT as CHANGED_AT
from ERP.CHANGES CHANGES;

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DW.COPY (
  ID NUMBER(9),
  CITY VARCHAR2(40),
  DESK CHAR(2),
  CHANGED_AT DATE
);

-- == Fill empty target [apply, direct-load, on dw]
-- Effect: inserts.
-- For each row of the source query above:
insert into DW.COPY (
  ID, CITY, DESK, CHANGED_AT
) values (
  :ID, :CITY, :DESK, :CHANGED_AT
);

-- == Delete all rows [apply, reload, on dw]
-- Only if "Look for differences" had rows.
-- Effect: empties the scope, said to keep to the scope.
delete from DW.COPY;

-- == Insert new rows [apply, reload, on dw]
-- Only if "Look for differences" had rows.
-- Effect: inserts.
insert into DW.COPY (
  ID, CITY, DESK, CHANGED_AT
)
select S.ID, S.CITY, S.DESK, S.CHANGED_AT
from DW.I$_COPY S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- b5b4d2f3bdd1   prepare Create target table
-- d25043097bbd   prepare Create check table
-- 2c850f568c2a   prepare Create error table
-- 545c2850e43f An empty target is filled directly
-- 9ac814cbdc58   prepare Delete previous summary
-- a62c423af0f1   apply Fill empty target
-- a8373fa00373   apply Delete previous errors
-- a9e2154ef971 Otherwise, and after a bad row has rolled that back
-- aac8d5b8a763   prepare Drop old work table
-- bf3bbe50fd8e   prepare Create work table
-- b09614764d90   prepare Load data
-- 23efbee517d4   prepare Analyze work table
-- 70319bbb539e   prepare Drop old flow table
-- a8f3d5949476   prepare Create flow table
-- 4e95ff414a36   prepare Insert flow into I$ table
-- a29e8789beb4   prepare Analyze flow table
-- 9ac814cbdc58   prepare Delete previous summary
-- dac1b27c577b   prepare Reject values that do not fit
-- fa8071e9eb75   prepare Remove rejected rows
-- d6758450a7e8   prepare Summarize errors
-- c33192d07a80   prepare Delete superseded errors
-- 78135e10eb20   prepare Look for differences
-- aca87de2a842   prepare Check delete limit
-- 0d1385400fa5   apply Delete all rows
-- d04db59fbbb6   apply Insert new rows
-- a8373fa00373   apply Delete previous errors
-- ec4f28916031 If the database refuses a row, the apply phase is tried again in parts
-- d75acb34abca The limits are checked, and the transaction commits
-- 5889daee5902   cleanup Drop work table
-- 3faa6320a7f7   cleanup Drop flow table
