source: erp.CUSTOMERS
target: dw.VERSIONED
ikm: scd2
key: [ID]
columns:
  SK: {expr: ":CUSTOMER_SEQ_NEXTVAL", execute_on: target, update: false}
  NAME: {scd: overwrite}
  VALID_FROM: {scd: start}
  VALID_TO: {scd: end}
  IS_CURRENT: {scd: current}
options: {CLOSE_MISSING: true, OPEN_END: 9999-12-31}
