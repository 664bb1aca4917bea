description: The sales of each month and city.
sources:
  F: dw.FACT_SALES
  C: {table: dw.DIM_CUSTOMER, on: C.CUSTOMER_KEY = F.CUSTOMER_KEY}
  D: {table: dw.DIM_DATE, on: D.CALENDAR_DAY = F.SOLD_ON}
target: dw.SALES_BY_CITY
ikm: sync
key: [CALENDAR_MONTH, CITY]
group_by: [D.CALENDAR_MONTH, C.CITY]
columns:
  CALENDAR_MONTH: D.CALENDAR_MONTH
  CITY: C.CITY
  AMOUNT: {expr: sum(F.AMOUNT), type: "NUMERIC(12,2)"}
max_deletes: 100% # it can always be worked out again
