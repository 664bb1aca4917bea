source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: doubling
