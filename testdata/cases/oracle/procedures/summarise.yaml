connection: dw
steps:
  - {name: Empty the summary, commits: true, sql: 'truncate table {{table "dw.SUMMARY"}}'}
  - name: Fill the summary
    sql: insert into {{table "dw.SUMMARY"}} select REGION, count(*) from {{table "beside.ORDERS"}} group by REGION
  - name: Log
    phase: finish
    sql: |
      insert into {{table "dw.RUN_LOG"}} values (:KM_RUN_ID, :KM_INSERTED, '{{getNbDelete}}', 'for #{REGION}_1')
  - name: Log the failure
    phase: failure
    sql: insert into {{table "dw.RUN_LOG"}} (RUN_ID, NOTE) values (:KM_RUN_ID, :KM_ERROR)
