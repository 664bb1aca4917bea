source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns:
  ID: ":SEQ_NEXTVAL"
