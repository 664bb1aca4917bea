description: The member that stands in for a customer whom the dimension does not have.
connection: dw
steps:
  - name: Add the unknown member
    sql: |
      insert into {{table "dw.DIM_CUSTOMER"}} (CUSTOMER_KEY, CUSTOMER_ID, NAME, CITY, VALID_FROM)
      select -1, -1, 'Unknown', 'Unknown', :KM_RUN_TIME {{include "no table"}}
      where not exists (select 1 from {{table "dw.DIM_CUSTOMER"}} where CUSTOMER_KEY = -1)
