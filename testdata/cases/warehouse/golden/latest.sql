-- Mapping latest loads dw.LATEST (oracle)
-- LKM compare: incremental-update needs only the rows that differ
-- IKM incremental-update
-- watermark: CHANGED_AT, with an overlap of 0
-- Its expressions and options have the mark 3cbc358a2790
-- Sequence TICKET on dw: select DW.TICKET_S.nextval from dual connect by level
--   <= :KM_COUNT

-- == Load data (compare) [prepare, compare, on dw]
-- Only if the run reads all rows.
-- Read on erp:
select KM_RANKED.KM_1 as ID, KM_RANKED.KM_2 as CITY,
  KM_RANKED.KM_3 as CHANGED_AT, KM_RANKED.KM_4 as KM_SOURCE_DESK
from (
  select CHANGES.ID as KM_1, CHANGES.CITY as KM_2, CHANGES.CHANGED_AT as KM_3,
    CHANGES.DESK as KM_4, row_number() over (
      partition by CHANGES.ID
      order by CHANGED_AT desc nulls last, CHANGES.CITY, CHANGES.CHANGED_AT,
        CHANGES.DESK
    ) as KM_5, CHANGED_AT as KM_6
  from ERP.CHANGES CHANGES
) KM_RANKED
where (KM_RANKED.KM_5 = 1 or KM_RANKED.KM_1 is null);

-- == Create target table [prepare, km, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table DW.LATEST (
  ID NUMBER(9) not null,
  CITY VARCHAR2(40),
  CHANGED_AT DATE,
  TICKET VARCHAR2(30),
  primary key (ID)
);

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
merge into DW.LATEST T
using (select * from DW.I$_LATEST where IND_UPDATE = 'U') S
on (T.ID = S.ID)
when matched then update
set CITY = S.CITY,
  CHANGED_AT = S.CHANGED_AT;

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
insert into DW.LATEST (
  ID, CITY, CHANGED_AT, TICKET
)
select S.ID, S.CITY, S.CHANGED_AT, S.KM_SOURCE_DESK || DW.TICKET_S.nextval
from DW.I$_LATEST S
where S.IND_UPDATE = 'I';

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 85282fddd389 What km asks about the watermark
-- 33cbd04328a6   prepare Create target table
-- d25043097bbd   prepare Create check table
-- 466f2d7b7ff9   prepare Create error table
-- 15c61c4317b1   prepare Read the watermark
-- 8d18cf5e3bac   prepare Load data (compare)
-- beb7371cf433   prepare Drop old work table
-- 0be929d2299c   prepare Create work table
-- e37cd00c0765   prepare Load data
-- 75670032a501   prepare Load data
-- 88e7def3084d   prepare Analyze work table
-- a79d3629d6b5   prepare Check target key
-- d12f06420661   prepare Drop old flow table
-- b712ebd03e19   prepare Create flow table
-- ec6043d34e84   prepare Insert flow into I$ table
-- 9c458870acac   prepare Look for doubtful rows
-- 066419bc09fe   prepare Withdraw doubtful rows
-- f671e67e233d   prepare Insert doubtful rows
-- 1ea7486f0567   prepare Analyze flow table
-- cc892f362d2f   prepare Delete previous summary
-- 13d485a2e304   prepare Reject values that do not fit
-- 017c875e7c3d   prepare Reject missing values
-- 3e5fca285c38   prepare Reject repeated keys (LATEST_PK)
-- e4b9d5a77af5   prepare Remove rejected rows
-- 2724edad437c   prepare Summarize errors
-- 842ec5d4b7fd   prepare Delete superseded errors
-- b70e54f44810   prepare Flag rows for update
-- 8b61aca345ea   prepare Analyze flags
-- a1aea2045d67   prepare Withhold deletes
-- f2e882e1f593   prepare Check delete limit
-- ba7622c932cd   apply Update existing rows
-- 2608b3844cc7   apply Insert new rows
-- 2ba6788eea89   apply Delete previous errors
-- 6f6b447433b2 If the database refuses a row, the apply phase is tried again in parts
-- c28a4a43ec75 The limits are checked, and the transaction commits
-- 7b2298bef932   cleanup Drop work table
-- 777ca4b04599   cleanup Drop flow table
