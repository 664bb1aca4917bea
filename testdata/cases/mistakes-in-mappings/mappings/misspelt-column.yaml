source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns:
  NAEM: upper(NAME)
  CITY: CITTY
