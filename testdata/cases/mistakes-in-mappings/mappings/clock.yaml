source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns:
  CITY: to_char(sysdate)
