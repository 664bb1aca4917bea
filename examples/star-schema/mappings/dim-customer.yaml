description: A move adds a version of the customer, from the day on which it happened. A corrected name does not.
source: shop.CUSTOMERS
target: dw.DIM_CUSTOMER
ikm: scd2
key: [CUSTOMER_ID]
columns:
  CUSTOMER_KEY: ":CUSTOMER_KEY_NEXTVAL"
  NAME: {scd: overwrite}
  VALID_FROM: {scd: start, expr: CHANGED_AT}
  VALID_TO: {scd: end}
options: {FIRST_START: 1900-01-01, OPEN_END: 9999-12-31}
