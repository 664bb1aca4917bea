-- Procedure late-customers runs on dw (oracle)

-- == Replace the unknown member [apply, late-customers, on dw]
-- Its rows go to the update total.
update DW.FACT_SALES F
set CUSTOMER_KEY = (select C.CUSTOMER_KEY from DW.DIM_CUSTOMER C
  where C.CUSTOMER_ID = F.CUSTOMER_ID and C.VALID_FROM <= F.SOLD_ON
    and F.SOLD_ON < C.VALID_TO)
where F.CUSTOMER_KEY = -1
  and exists (select C.CUSTOMER_KEY from DW.DIM_CUSTOMER C
    where C.CUSTOMER_ID = F.CUSTOMER_ID and C.VALID_FROM <= F.SOLD_ON
      and F.SOLD_ON < C.VALID_TO);

-- #### All of the plan, in running order, with a mark of what km render prints for each
-- 0e474d52f907   apply Replace the unknown member
-- 63d55adf3610 The transaction commits
