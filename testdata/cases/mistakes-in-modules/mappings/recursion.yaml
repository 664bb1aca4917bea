source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: recursion
