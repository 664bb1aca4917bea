source: erp.CUSTOMERS
target: dw.KEYLESS
