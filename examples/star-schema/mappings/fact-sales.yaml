description: Each sale of both channels, tied to its customer as that was on the day of the sale.
sources:
  S: {connection: shop, query_file: fact-sales.sql}
  C:
    table: dw.DIM_CUSTOMER
    join: left
    on: C.CUSTOMER_ID = S.CUSTOMER_ID and C.VALID_FROM <= S.SOLD_ON and S.SOLD_ON < C.VALID_TO
target: dw.FACT_SALES
key: [CHANNEL, SALE_ID]
watermark: S.CHANGED_AT
columns:
  CUSTOMER_ID: S.CUSTOMER_ID
  CUSTOMER_KEY: {expr: "coalesce(C.CUSTOMER_KEY, -1)", type: INTEGER}
