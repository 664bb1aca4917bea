source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: two-statements
