-- Procedure unknown-customer runs on dw (oracle)

-- == Add the unknown member [apply, unknown-customer, on dw]
-- Its rows go to the insert total.
insert into DW.DIM_CUSTOMER (CUSTOMER_KEY, CUSTOMER_ID, NAME, CITY, VALID_FROM)
select -1, -1, 'Unknown', 'Unknown', :KM_RUN_TIME from dual
where not exists (select 1 from DW.DIM_CUSTOMER where CUSTOMER_KEY = -1);

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 15cc10afce8a   apply Add the unknown member
-- 63d55adf3610 The transaction commits
