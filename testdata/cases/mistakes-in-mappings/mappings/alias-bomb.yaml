source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns:
  A: &a {<<: *a}
