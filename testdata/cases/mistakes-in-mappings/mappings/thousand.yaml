source: erp.CUSTOMERS
target: dw.CUSTOMERS
max_deletes: 1.000
