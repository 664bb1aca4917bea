-- Procedure unknown-customer runs on dw (sqlite)

-- == Add the unknown member [apply, unknown-customer, on dw]
-- Its rows go to the insert total.
insert into DIM_CUSTOMER (CUSTOMER_KEY, CUSTOMER_ID, NAME, CITY, VALID_FROM)
select -1, -1, 'Unknown', 'Unknown', :KM_RUN_TIME
where not exists (select 1 from DIM_CUSTOMER where CUSTOMER_KEY = -1);

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- b5e83096bd42   apply Add the unknown member
-- 63d55adf3610 The transaction commits
