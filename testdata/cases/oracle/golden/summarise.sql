-- Procedure summarise runs on dw (oracle)

-- == Empty the summary [apply, summarise, on dw]
-- COMMITS: after a failure from here on, the target is neither wholly old nor
--   wholly new.
truncate table DW.SUMMARY;

-- == Fill the summary [apply, summarise, on dw]
-- Its rows go to the insert total.
insert into DW.SUMMARY select REGION, count(*) from ODS.ORDERS group by REGION;

-- #### The transaction commits

-- == Log [finish, summarise, on dw]
-- Its rows go to the insert total.
insert into DW.RUN_LOG values (:KM_RUN_ID, #KM_INSERTED, '#{KM_DELETED}', 'for O''Hare_1');

-- == Log the failure [failure, summarise, on dw]
-- Its rows go to the insert total.
insert into DW.RUN_LOG (RUN_ID, NOTE) values (:KM_RUN_ID, :KM_ERROR);
