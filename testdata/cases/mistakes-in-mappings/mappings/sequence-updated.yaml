source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns:
  CITY: {expr: ":SEQ_NEXTVAL", update: true}
