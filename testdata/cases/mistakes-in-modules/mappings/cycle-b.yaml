source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: cycle-b
