source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: no-value
