description: Gives a sale its customer, once that has arrived.
connection: dw
fragments:
  customer of the sale: |
    select C.CUSTOMER_KEY from {{table "dw.DIM_CUSTOMER"}} C
    where C.CUSTOMER_ID = F.CUSTOMER_ID and C.VALID_FROM <= F.SOLD_ON and F.SOLD_ON < C.VALID_TO
steps:
  - name: Replace the unknown member
    sql: |
      update {{table "dw.FACT_SALES"}} {{as}} F
      set CUSTOMER_KEY = ({{include "customer of the sale"}})
      where F.CUSTOMER_KEY = -1 and exists ({{include "customer of the sale"}})
