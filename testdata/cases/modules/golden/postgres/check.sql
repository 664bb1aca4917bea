-- Mapping check loads dw.CHECKED (postgres)
-- LKM compare: sync needs only the rows that differ
-- IKM sync
-- Reads all rows: no constraint of the source keeps the key unique
-- Its expressions and options have the mark 6a56d5d41c9c

-- == Create check table [prepare, error-tables, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table stage.snp_check_tab (
  CATALOG_NAME varchar(128),
  SCHEMA_NAME varchar(128),
  RESOURCE_NAME varchar(128),
  FULL_RES_NAME varchar(261),
  ERR_TYPE varchar(1),
  ERR_MESS varchar(250),
  CHECK_DATE timestamp(0),
  ORIGIN varchar(250),
  CONS_NAME varchar(128),
  CONS_TYPE varchar(2),
  ERR_COUNT numeric(10,0)
);

-- == Look for publications [prepare, error-tables, on dw]
select 1 from pg_catalog.pg_class
where oid = to_regclass('stage.snp_check_tab') and relreplident = 'd'
  and pg_has_role(relowner, 'usage')
  and exists (select 1 from pg_catalog.pg_publication);

-- == Set replica identity [prepare, error-tables, on dw]
-- Only if "Look for publications" had rows.
alter table stage.snp_check_tab replica identity full;

-- == Create error table [prepare, error-tables, on dw]
-- Ignores: exists
create table stage."e$_CHECKED" (
  ODI_ROW_ID text,
  ODI_ERR_TYPE varchar(1),
  ODI_ERR_MESS varchar(250),
  ODI_CHECK_DATE timestamp(0),
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40),
  "BOSS" INTEGER,
  ODI_ORIGIN varchar(250),
  ODI_CONS_NAME varchar(128),
  ODI_CONS_TYPE varchar(2),
  ODI_PK varchar(32) primary key,
  ODI_SESS_NO varchar(36),
  KM_REASON varchar(250),
  KM_VALUE text
);

-- == Load data (compare) [prepare, compare, on dw]
-- If nothing differs, only the steps that say so are left to run before the
--   commit.
-- A key that only the target has is a difference too.
-- Read on erp:
select "CUSTOMERS"."ID" as "ID", "CUSTOMERS"."NAME" as "NAME",
  "CUSTOMERS"."CITY" as "CITY", "ID" - 1 as "BOSS"
from erp."CUSTOMERS" "CUSTOMERS";
-- Compare with:
select T."ID" as "ID", T."NAME" as "NAME", T."CITY" as "CITY",
  T."BOSS" as "BOSS"
from dw."CHECKED" T;

-- == Drop old work table [prepare, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0CHECKED";

-- == Create work table [prepare, sql-to-sql, on dw]
create unlogged table stage."c$_0CHECKED" (
  KM_VANISHED varchar(1),
  KM_REASON varchar(250),
  KM_VALUE text,
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40),
  "BOSS" INTEGER
) with (autovacuum_enabled = false);

-- == Load data [prepare, compare, on dw]
-- Also if nothing differs.
-- For each difference:
insert into stage."c$_0CHECKED" (
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE, KM_VANISHED
) values (
  :"ID", :"NAME", :"CITY", :"BOSS", :KM_REASON, :KM_VALUE, :KM_VANISHED
);

-- == Analyze work table [prepare, sql-to-sql, on dw]
-- Not for a handful of rows.
analyze stage."c$_0CHECKED" ("ID");

-- == Check target key [prepare, guards, on dw]
-- Only if no constraint keeps the key unique.
-- Any row stops the run: the key is not unique in the target
select "ID"
from dw."CHECKED" T
where "ID" is not null
group by "ID"
having count(*) > 1;

-- == Drop old flow table [prepare, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."i$_CHECKED";

-- == Create flow table [prepare, flow-table, on dw]
create unlogged table stage."i$_CHECKED" (
  IND_UPDATE varchar(1),
  KM_REASON varchar(250),
  KM_VALUE text,
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40),
  "BOSS" INTEGER
) with (autovacuum_enabled = false);

-- == Insert flow into I$ table [prepare, incremental-update, on dw]
insert into stage."i$_CHECKED" (
  "ID", "NAME", "CITY", "BOSS", IND_UPDATE
)
select C0."ID", C0."NAME", C0."CITY", C0."BOSS", 'I'
from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0
where C0."ID" is not null
  and not exists (
    select 1 from dw."CHECKED" T
    where T."ID" = C0."ID"
      and (T."NAME", T."CITY", T."BOSS")
      is not distinct from (C0."NAME", C0."CITY", C0."BOSS")
  );

-- == Look for doubtful rows [prepare, guards, on dw]
select C0."ID"
from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0
group by C0."ID"
having count(*) > 1 or C0."ID" is null
  or count(KM_REASON) > 0;

-- == Withdraw doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
delete from stage."i$_CHECKED"
where ("ID") in (
  select C0."ID"
  from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0
  group by C0."ID"
  having count(*) > 1 or C0."ID" is null
    or count(KM_REASON) > 0
);

-- == Insert doubtful rows [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
insert into stage."i$_CHECKED" (
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE, IND_UPDATE
)
select "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE, 'I'
from (
  select C0.*, count(*) over (partition by C0."ID") as KM_COPIES
  from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0
) S
where KM_COPIES > 1 or "ID" is null
  or KM_REASON is not null;

-- == Insert deleted rows [prepare, sync, on dw]
insert into stage."i$_CHECKED" ("ID", IND_UPDATE)
select T."ID", 'D'
from dw."CHECKED" T
where (T."ID") in (
  select "ID" from stage."c$_0CHECKED"
  where KM_VANISHED is not null
)
  and not exists (
    select 1 from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0
    where C0."ID" = T."ID"
  );

-- == Analyze flow table [prepare, incremental-update, on dw]
-- Not for a handful of rows.
analyze stage."i$_CHECKED" ("ID", "NAME", "CITY", "BOSS", IND_UPDATE);

-- == Delete previous summary [prepare, error-tables, on dw]
-- Also if nothing differs.
delete from stage.snp_check_tab
where ORIGIN = 'shop.check' and ERR_TYPE = 'F';

-- == Reject values that do not fit [prepare, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'TYPE', 'DT', S.KM_REASON,
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where S.KM_REASON is not null;

-- == Reject missing values [prepare, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  N.column1, 'NN', N.column1 || ' is NULL',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S,
  (values ('ID'), ('NAME')) N
where (N.column1 = 'ID' and S."ID" is null
  or N.column1 = 'NAME' and S."NAME" is null)
  and S.KM_REASON is null
  and IND_UPDATE <> 'D';

-- == Reject failed conditions (CHECKED_ID_CK) [prepare, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'CHECKED_ID_CK', 'CK', 'ID > 0 is false',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where not ("ID" > 0)
  and IND_UPDATE <> 'D';

-- == Reject failed conditions (named) [prepare, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'named', 'CK', 'length(NAME) > 1 is false',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where not (length("NAME") > 1)
  and IND_UPDATE <> 'D';

-- == Reject repeated keys (CHECKED_pk) [prepare, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'CHECKED_pk', 'PK', '(ID) is not unique',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where ("ID") in (
  select "ID" from stage."i$_CHECKED" S
  where IND_UPDATE <> 'D'
  group by "ID"
  having count(*) > 1
)
  and IND_UPDATE <> 'D';

-- == Reject repeated keys (CHECKED_NAME_UK) [prepare, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'CHECKED_NAME_UK', 'AK', '(NAME) is not unique',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where ("NAME") in (
  select "NAME" from stage."i$_CHECKED" S
  where IND_UPDATE <> 'D'
  group by "NAME"
  having count(*) > 1
)
  and IND_UPDATE <> 'D';

-- == Reject keys that the target keeps (CHECKED_NAME_UK) [prepare, check, on dw]
-- Repeats until it changes no row.
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'CHECKED_NAME_UK', 'AK', '(NAME) is not unique',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where S.ctid::text not in (
  select ODI_ROW_ID from stage."e$_CHECKED"
  where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
)
  and IND_UPDATE <> 'D'
  and exists (
    select 1 from dw."CHECKED" T
    where T."NAME" = S."NAME"
      and not exists (
        select 1 from stage."i$_CHECKED" P
        where P."ID" = T."ID"
          and P.ctid::text not in (
            select ODI_ROW_ID from stage."e$_CHECKED"
            where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
          )
      )
  );

-- == Reject orphans (CHECKED_CITY_FK) [prepare, check, on dw]
-- Repeats until it changes no row.
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'CHECKED_CITY_FK', 'FK', '(CITY) has no parent in dw.CITIES',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where S."CITY" is not null
  and IND_UPDATE <> 'D'
  and S.ctid::text not in (
    select ODI_ROW_ID from stage."e$_CHECKED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
      and ODI_CONS_NAME = 'CHECKED_CITY_FK'
  )
  and not exists (
    select 1 from dw."CITIES" P
    where P."NAME" = coalesce(S."CITY", S."CITY")
  );

-- == Reject orphans (CHECKED_BOSS_FK) [prepare, check, on dw]
-- Repeats until it changes no row.
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'CHECKED_BOSS_FK', 'FK', '(BOSS) has no parent in dw.CHECKED',
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S
where S."BOSS" is not null
  and IND_UPDATE <> 'D'
  and S.ctid::text not in (
    select ODI_ROW_ID from stage."e$_CHECKED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
      and ODI_CONS_NAME = 'CHECKED_BOSS_FK'
  )
  and not exists (
    select 1 from dw."CHECKED" P
    where P."ID" = coalesce(S."BOSS", S."BOSS")
      and not exists (
        select 1 from stage."i$_CHECKED" D
        where D.IND_UPDATE = 'D' and D."ID" = P."ID"
      )
  )
  and not exists (
    select 1 from stage."i$_CHECKED" P
    where P."ID" = coalesce(S."BOSS", S."BOSS") and P.IND_UPDATE <> 'D'
      and P.ctid::text not in (
        select unnest(array(
          with recursive LOST (ID) as (
            select ODI_ROW_ID from stage."e$_CHECKED"
            where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
            union
            select jsonb_array_elements_text((
              select jsonb_object_agg(ID, CHILDREN) from (
                select P.ctid::text as ID, jsonb_agg(S.ctid::text) as CHILDREN
                from stage."i$_CHECKED" P, stage."i$_CHECKED" S
                where P."ID" = coalesce(S."BOSS", S."BOSS")
                  and S.IND_UPDATE <> 'D'
                  and not exists (
                    select 1 from dw."CHECKED" P
                    where P."ID" = coalesce(S."BOSS", S."BOSS")
                      and not exists (
                        select 1 from stage."i$_CHECKED" D
                        where D.IND_UPDATE = 'D' and D."ID" = P."ID"
                      )
                  )
                group by P.ctid
              ) LINKS
            ) -> LOST.ID)
            from LOST
          )
          select ID from LOST
        ))
      )
  );

-- == Remove rejected rows [prepare, check, on dw]
-- Its rows go to the reject total.
delete from stage."i$_CHECKED" as S
where S.ctid in (
  select ODI_ROW_ID::tid from (
    select ODI_ROW_ID from stage."e$_CHECKED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'F'
  ) E
);

-- == Summarize errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
insert into stage.snp_check_tab (
  SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE,
  ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
)
select 'dw', 'CHECKED', 'dw."CHECKED"',
  ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME,
  ODI_CONS_TYPE, count(*)
from stage."e$_CHECKED"
where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ORIGIN = 'shop.check'
  and ODI_ERR_TYPE = 'F'
group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE;

-- == Delete superseded errors [prepare, error-summary, on dw]
-- Only if the reject total is above 0.
delete from stage."e$_CHECKED"
where ODI_PK in (
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by "ID") as KM_COPIES
    from (
      select ODI_PK, "ID" from stage."e$_CHECKED"
      where ODI_ORIGIN = 'shop.check' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and "ID" is not null
      union all
      select null,
        "ID" from (select * from stage."e$_CHECKED" where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where "ID" is not null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
  union all
  select ODI_PK from (
    select ODI_PK,
      count(case when ODI_PK is null then 1 end) over (partition by "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE) as KM_COPIES
    from (
      select ODI_PK, "ID", "NAME", "CITY", "BOSS", KM_REASON,
        KM_VALUE from stage."e$_CHECKED"
      where ODI_ORIGIN = 'shop.check' and ODI_ERR_TYPE = 'F'
        and ODI_SESS_NO <> :KM_ATTEMPT_ID
        and "ID" is null
      union all
      select null, "ID", "NAME", "CITY", "BOSS", KM_REASON,
        KM_VALUE from (select * from stage."e$_CHECKED" where ODI_SESS_NO = :KM_ATTEMPT_ID) C0
      where "ID" is null
    ) E
  ) E
  where KM_COPIES > 0 and ODI_PK is not null
);

-- == Flag rows for update [prepare, incremental-update, on dw]
update stage."i$_CHECKED" as S
set IND_UPDATE = 'U'
where S.IND_UPDATE = 'I'
  and exists (
    select 1 from dw."CHECKED" T
    where T."ID" = S."ID"
  );

-- == Analyze flags [prepare, guards, on dw]
-- Not for a handful of rows.
analyze stage."i$_CHECKED" (IND_UPDATE);

-- == Withhold deletes [prepare, guards, on dw]
-- Only if "Look for doubtful rows" had rows.
-- Any row warns: deletes are withheld, because a rejected row has no key and
--   could be any of those rows
delete from stage."i$_CHECKED"
where IND_UPDATE = 'D'
  and exists (
    select 1 from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0
    where C0."ID" is null
  );

-- == Check delete limit [prepare, delete-limit, on dw]
-- Stops the run if this is over the delete limit.
select count(*) from stage."i$_CHECKED" where IND_UPDATE = 'D';

-- == Look for rows in the way (CHECKED_NAME_UK, D) [prepare, km, on dw]
-- Only if no trigger or foreign key watches NAME.
-- Only if no other member of the group could read it.
select P."ID"
from stage."i$_CHECKED" S, dw."CHECKED" T, stage."i$_CHECKED" P
where S.IND_UPDATE <> 'D'
  and T."NAME" = S."NAME"
  and not (T."ID" = S."ID")
  and P."ID" = T."ID"
  and P.IND_UPDATE = 'D';

-- == Look for rows in the way (CHECKED_NAME_UK, U) [prepare, km, on dw]
-- Only if no trigger or foreign key watches NAME.
select P."ID"
from stage."i$_CHECKED" S, dw."CHECKED" T, stage."i$_CHECKED" P
where S.IND_UPDATE <> 'D'
  and T."NAME" = S."NAME"
  and not (T."ID" = S."ID")
  and P."ID" = T."ID"
  and P.IND_UPDATE = 'U';

-- == Vacate unique values (CHECKED_NAME_UK, D) [apply, km, on dw]
-- Only if "Look for rows in the way (CHECKED_NAME_UK, D)" had rows.
-- Ignores: duplicate, foreign-key, bad-value
update dw."CHECKED" as V
set "NAME" = substr(md5(random()::text || clock_timestamp()::text), 1, 40)
where ("ID") in (
  select P."ID"
  from stage."i$_CHECKED" S, dw."CHECKED" T, stage."i$_CHECKED" P
  where S.IND_UPDATE <> 'D'
    and T."NAME" = S."NAME"
    and not (T."ID" = S."ID")
    and P."ID" = T."ID"
    and P.IND_UPDATE = 'D'
);

-- == Vacate unique values (CHECKED_NAME_UK, U) [apply, km, on dw]
-- Only if "Look for rows in the way (CHECKED_NAME_UK, U)" had rows.
-- Ignores: duplicate, foreign-key, bad-value
update dw."CHECKED" as V
set "NAME" = substr(md5(random()::text || clock_timestamp()::text), 1, 40)
where ("ID") in (
  select P."ID"
  from stage."i$_CHECKED" S, dw."CHECKED" T, stage."i$_CHECKED" P
  where S.IND_UPDATE <> 'D'
    and T."NAME" = S."NAME"
    and not (T."ID" = S."ID")
    and P."ID" = T."ID"
    and P.IND_UPDATE = 'U'
);

-- == Insert new rows [apply, incremental-update, on dw]
-- Effect: inserts.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from stage."i$_CHECKED" S
where S.IND_UPDATE = 'I' and not exists (
  select 1 from dw."CHECKED" T
  where T."ID" = S."ID"
);
-- Then the rows that do not hold what was written:
select T."NAME" as KM_IS_2, T."CITY" as KM_IS_3, T."BOSS" as KM_IS_4,
  S."NAME" as KM_WAS_2, S."CITY" as KM_WAS_3, S."BOSS" as KM_WAS_4
from stage."i$_CHECKED" S, dw."CHECKED" T
where S.IND_UPDATE = 'I'
  and T."ID" = S."ID"
  and not ((T."NAME", T."CITY", T."BOSS")
    is not distinct from (S."NAME", S."CITY", S."BOSS"));
-- The step itself:
insert into dw."CHECKED" (
  "ID", "NAME", "CITY", "BOSS"
)
select S."ID", S."NAME", S."CITY", S."BOSS"
from stage."i$_CHECKED" S
where S.IND_UPDATE = 'I';

-- == Update existing rows [apply, incremental-update, on dw]
-- Effect: updates.
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from stage."i$_CHECKED" S
where S.IND_UPDATE = 'U' and not exists (
  select 1 from dw."CHECKED" T
  where T."ID" = S."ID"
);
-- Then the rows that do not hold what was written:
select T."NAME" as KM_IS_2, T."CITY" as KM_IS_3, T."BOSS" as KM_IS_4,
  S."NAME" as KM_WAS_2, S."CITY" as KM_WAS_3, S."BOSS" as KM_WAS_4
from stage."i$_CHECKED" S, dw."CHECKED" T
where S.IND_UPDATE = 'U'
  and T."ID" = S."ID"
  and not ((T."NAME", T."CITY", T."BOSS")
    is not distinct from (S."NAME", S."CITY", S."BOSS"));
-- The step itself:
update dw."CHECKED" as T
set "NAME" = S."NAME",
  "CITY" = S."CITY",
  "BOSS" = S."BOSS"
from stage."i$_CHECKED" S
where S.IND_UPDATE = 'U'
  and T."ID" = S."ID";

-- == Synchronize deletions [apply, sync, on dw]
-- Effect: removes rows, said to keep to the scope.
-- First, if a foreign key would cascade, so that no row gains a child unseen:
select count(*) from (
  select * from dw."CHECKED"
  where ("ID") in (
    select "ID" from stage."i$_CHECKED"
    where IND_UPDATE = 'D'
  )
    for update
) D;
-- First, for each foreign key that would cascade, the rows that it would
--   reach:
select count(*) from CHILD_TABLE C
where (CHILD_KEY) in (select PARENT_KEY from (
select * from dw."CHECKED"
where ("ID") in (
  select "ID" from stage."i$_CHECKED"
  where IND_UPDATE = 'D'
)
) D);
-- If its count is not that of the flag, or the target is a view or has a
--   trigger, rule or policy: the keys that it has failed to write:
select count(*) from stage."i$_CHECKED" S
where S.IND_UPDATE = 'D' and exists (
  select 1 from dw."CHECKED" T
  where T."ID" = S."ID"
);
-- The step itself:
delete from dw."CHECKED"
where ("ID") in (
  select "ID" from stage."i$_CHECKED"
  where IND_UPDATE = 'D'
);

-- == Delete previous errors [apply, error-tables, on dw]
-- Also if nothing differs.
delete from stage."e$_CHECKED" as T
where ODI_ORIGIN = 'shop.check' and ODI_ERR_TYPE = 'F'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- == Check vacated rows (CHECKED_NAME_UK, D) [apply, km, on dw]
-- Only if "Vacate unique values (CHECKED_NAME_UK, D)" had rows.
-- Any row stops the run: a row gave up its NAME for another, and the module
--   neither wrote it again nor deleted it
select T."ID"
from stage."i$_CHECKED" S, dw."CHECKED" T
where T."ID" = S."ID"
  and S.IND_UPDATE = 'D';

-- == Check vacated rows (CHECKED_NAME_UK, U) [apply, km, on dw]
-- Only if "Vacate unique values (CHECKED_NAME_UK, U)" had rows.
-- Any row stops the run: a row gave up its NAME for another, and the module
--   neither wrote it again nor deleted it
select T."ID"
from stage."i$_CHECKED" S, dw."CHECKED" T
where T."ID" = S."ID"
  and S.IND_UPDATE = 'U'
  and (T."NAME" <> S."NAME" or T."NAME" is null and S."NAME" is not null);

-- #### If the database refuses a row, the apply phase is tried again in parts
-- After a rollback, the flow table's rows are held in a copy:
drop table if exists stage."i$_CHECKED_76048c17";
create unlogged table stage."i$_CHECKED_76048c17" as select S.*,
  dense_rank() over (order by S."ID") as KM_PART
from stage."i$_CHECKED" S where 1 = 0;
create index "i$_CHECKED_76048c17_f8a61215" on stage."i$_CHECKED_76048c17" (KM_PART);
insert into stage."i$_CHECKED_76048c17" select S.*,
  dense_rank() over (order by S."ID") as KM_PART
from stage."i$_CHECKED" S;
select coalesce(max(KM_PART), 0) from stage."i$_CHECKED_76048c17";
-- Before each try, one of these:
delete from stage."i$_CHECKED";
truncate stage."i$_CHECKED";
-- The parts to try, with the flow table's columns for KM_FLOW_COLUMNS:
insert into stage."i$_CHECKED" (KM_FLOW_COLUMNS)
select KM_FLOW_COLUMNS from stage."i$_CHECKED_76048c17" where KM_PART between :KM_FIRST
  and :KM_LAST;
-- Each key that is refused alone is rejected:
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS", KM_REASON, KM_VALUE
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.ctid::text, 'F', :KM_RUN_TIME, 'shop.check',
  'DATABASE', 'DB', :KM_REFUSAL,
  S."ID", S."NAME", S."CITY", S."BOSS", KM_REASON, KM_VALUE
from stage."i$_CHECKED" S;
delete from stage."i$_CHECKED_76048c17" where KM_PART between :KM_FIRST
  and :KM_LAST;

-- #### The limits are checked, and the transaction commits
-- The rows in scope, asked when a limit first needs them:
select count(*) from dw."CHECKED" T;
-- The source's rows, unless a step has counted them:
select count(*) from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0;
-- Before the apply phase, the rows to update, if max_updates is stated:
select count(*) from stage."i$_CHECKED" where IND_UPDATE = 'U';
-- Otherwise the new and changed rows:
select count(*) from stage."i$_CHECKED" where IND_UPDATE <> 'D';
-- If most rows may change, the values that the source has in each column:
select count(case when "CITY" is not null then 1 end) as KM_3,
  count(case when "BOSS" is not null then 1 end) as KM_4
from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0;
-- If a column has none, the values that would go:
select count(case when "CITY" is not null then 1 end) as KM_3,
  count(case when "BOSS" is not null then 1 end) as KM_4
from dw."CHECKED" T
where exists (select 1 from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0 where C0."ID" = T."ID");
-- If those are too many, the values that would be left:
select count(case when "CITY" is not null then 1 end) as KM_3,
  count(case when "BOSS" is not null then 1 end) as KM_4
from dw."CHECKED" T
where not exists (select 1 from (select * from stage."c$_0CHECKED" where KM_VANISHED is null) C0 where C0."ID" = T."ID")
  and not exists (select 1 from stage."i$_CHECKED" D where D.IND_UPDATE = 'D'
      and D."ID" = T."ID");
-- The rows of each flag, to hold the steps' counts against:
select IND_UPDATE, count(*) from stage."i$_CHECKED" group by IND_UPDATE;

-- == Create check table [finish, error-tables, on dw]
-- Only if the table is missing.
-- Ignores: exists
create table stage.snp_check_tab (
  CATALOG_NAME varchar(128),
  SCHEMA_NAME varchar(128),
  RESOURCE_NAME varchar(128),
  FULL_RES_NAME varchar(261),
  ERR_TYPE varchar(1),
  ERR_MESS varchar(250),
  CHECK_DATE timestamp(0),
  ORIGIN varchar(250),
  CONS_NAME varchar(128),
  CONS_TYPE varchar(2),
  ERR_COUNT numeric(10,0)
);

-- == Look for publications [finish, error-tables, on dw]
select 1 from pg_catalog.pg_class
where oid = to_regclass('stage.snp_check_tab') and relreplident = 'd'
  and pg_has_role(relowner, 'usage')
  and exists (select 1 from pg_catalog.pg_publication);

-- == Set replica identity [finish, error-tables, on dw]
-- Only if "Look for publications" had rows.
alter table stage.snp_check_tab replica identity full;

-- == Create error table [finish, error-tables, on dw]
-- Ignores: exists
create table stage."e$_CHECKED" (
  ODI_ROW_ID text,
  ODI_ERR_TYPE varchar(1),
  ODI_ERR_MESS varchar(250),
  ODI_CHECK_DATE timestamp(0),
  "ID" INTEGER,
  "NAME" VARCHAR(40),
  "CITY" VARCHAR(40),
  "BOSS" INTEGER,
  ODI_ORIGIN varchar(250),
  ODI_CONS_NAME varchar(128),
  ODI_CONS_TYPE varchar(2),
  ODI_PK varchar(32) primary key,
  ODI_SESS_NO varchar(36),
  KM_REASON varchar(250),
  KM_VALUE text
);

-- == Delete previous summary [finish, error-tables, on dw]
delete from stage.snp_check_tab
where ORIGIN = 'shop.check' and ERR_TYPE = 'S';

-- == Delete previous errors [finish, error-tables, on dw]
delete from stage."e$_CHECKED" as T
where ODI_ORIGIN = 'shop.check' and ODI_ERR_TYPE = 'S'
  and ODI_SESS_NO <> :KM_ATTEMPT_ID;

-- == Reject missing values [finish, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  N.column1, 'NN', N.column1 || ' is NULL',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S,
  (values ('ID'), ('NAME')) N
where (N.column1 = 'ID' and S."ID" is null
  or N.column1 = 'NAME' and S."NAME" is null);

-- == Reject failed conditions (CHECKED_ID_CK) [finish, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  'CHECKED_ID_CK', 'CK', 'ID > 0 is false',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S
where not ("ID" > 0);

-- == Reject failed conditions (named) [finish, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  'named', 'CK', 'length(NAME) > 1 is false',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S
where not (length("NAME") > 1);

-- == Reject repeated keys (CHECKED_pk) [finish, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  'CHECKED_pk', 'PK', '(ID) is not unique',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S
where ("ID") in (
  select "ID" from dw."CHECKED" S
  group by "ID"
  having count(*) > 1
);

-- == Reject repeated keys (CHECKED_NAME_UK) [finish, check, on dw]
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  'CHECKED_NAME_UK', 'AK', '(NAME) is not unique',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S
where ("NAME") in (
  select "NAME" from dw."CHECKED" S
  group by "NAME"
  having count(*) > 1
);

-- == Reject orphans (CHECKED_CITY_FK) [finish, check, on dw]
-- Repeats until it changes no row.
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  'CHECKED_CITY_FK', 'FK', '(CITY) has no parent in dw.CITIES',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S
where S."CITY" is not null
  and S.tableoid::text || S.ctid::text not in (
    select ODI_ROW_ID from stage."e$_CHECKED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'S'
      and ODI_CONS_NAME = 'CHECKED_CITY_FK'
  )
  and not exists (
    select 1 from dw."CITIES" P
    where P."NAME" = coalesce(S."CITY", S."CITY")
  );

-- == Reject orphans (CHECKED_BOSS_FK) [finish, check, on dw]
-- Repeats until it changes no row.
insert into stage."e$_CHECKED" (
  ODI_PK, ODI_SESS_NO, ODI_ROW_ID, ODI_ERR_TYPE, ODI_CHECK_DATE, ODI_ORIGIN,
  ODI_CONS_NAME, ODI_CONS_TYPE, ODI_ERR_MESS,
  "ID", "NAME", "CITY", "BOSS"
)
select md5(random()::text || clock_timestamp()::text), :KM_ATTEMPT_ID,
  S.tableoid::text || S.ctid::text, 'S', :KM_RUN_TIME, 'shop.check',
  'CHECKED_BOSS_FK', 'FK', '(BOSS) has no parent in dw.CHECKED',
  S."ID", S."NAME", S."CITY", S."BOSS"
from dw."CHECKED" S
where S."BOSS" is not null
  and S.tableoid::text || S.ctid::text not in (
    select ODI_ROW_ID from stage."e$_CHECKED"
    where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'S'
      and ODI_CONS_NAME = 'CHECKED_BOSS_FK'
  )
  and not exists (
    select 1 from dw."CHECKED" P
    where P."ID" = coalesce(S."BOSS", S."BOSS")
  );

-- == Count bad rows [finish, check, on dw]
-- Its rows go to the reject total.
select count(distinct ODI_ROW_ID) from (
  select ODI_ROW_ID from stage."e$_CHECKED"
  where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ERR_TYPE = 'S'
) E;

-- == Summarize errors [finish, error-summary, on dw]
-- Only if the reject total is above 0.
insert into stage.snp_check_tab (
  SCHEMA_NAME, RESOURCE_NAME, FULL_RES_NAME, ERR_TYPE, ERR_MESS, CHECK_DATE,
  ORIGIN, CONS_NAME, CONS_TYPE, ERR_COUNT
)
select 'dw', 'CHECKED', 'dw."CHECKED"',
  ODI_ERR_TYPE, ODI_ERR_MESS, max(ODI_CHECK_DATE), ODI_ORIGIN, ODI_CONS_NAME,
  ODI_CONS_TYPE, count(*)
from stage."e$_CHECKED"
where ODI_SESS_NO = :KM_ATTEMPT_ID and ODI_ORIGIN = 'shop.check'
  and ODI_ERR_TYPE = 'S'
group by ODI_ERR_TYPE, ODI_ERR_MESS, ODI_ORIGIN, ODI_CONS_NAME, ODI_CONS_TYPE;

-- == Drop work table [cleanup, sql-to-sql, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."c$_0CHECKED";

-- == Drop flow table [cleanup, flow-table, on dw]
-- Only if this run or a killed one has made the table.
-- Ignores: not-found
drop table if exists stage."i$_CHECKED";
